# The manual, which `mlviz site` publishes. Preview it with `mkdocs serve`.
# Every path is from the repository's root, so that a link works both on GitHub and on the site.
site_name: mlviz manual
site_dir: build/manual
use_directory_urls: false
hooks: [mlviz/site/manual.py]

theme:
  name: null
  custom_dir: docs/theme
  include_search_page: true

extra:
  # What the pages may link to. The wheel must hold each: see pyproject.toml.
  files:
    - README.md
    - CHANGELOG.md
    - docs/*.md
    - docs/*.conf
    - docs/*.webp
    - data/README.md
    - data/exercises/*.toml
    - examples/deck/index.html
    - examples/page.qmd
    - examples/show.ipynb
    - .github/workflows/pages.yml

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Contents: docs/index.md
  - Overview and installing: README.md
  - For students:
      - Terms: docs/terms.md
      - The Playground: docs/playground.md
      - Drawing points and pairs: docs/drawing.md
      - Scores and baselines: docs/scores.md
      - Large n and High p: docs/studies.md
      - Programming tasks: docs/programming.md
  - For teachers:
      - Teacher's guide: docs/teaching.md
      - Your own course: docs/course.md
      - Writing lessons: docs/lessons.md
      - Marks: docs/marks.md
      - Figures for slides: docs/figures.md
      - A static site: docs/site.md
      - Hosting: docs/hosting.md
  - For practitioners:
      - Embeddings: docs/embeddings.md
      - Reading files: docs/files.md
      - Columns and held-out rows: docs/columns.md
      - Compare: docs/compare.md
      - Export: docs/export.md
      - Python: docs/python.md
      - Command line: docs/cli.md
  - Reference:
      - Methods: docs/methods.md
      - How they were checked: docs/checks.md
      - Datasets and knobs: docs/knobs.md
      - Downloads: docs/downloads.md
      - Performance: docs/performance.md
      - Published experiments: docs/reproduction.md
      - Data credits: data/README.md
      - Changelog: CHANGELOG.md
  - For developers:
      - Architecture: docs/architecture.md
      - Add your own method: docs/own-method.md
