"""Builds the manual with MkDocs, which also loads this file as its hooks. See mkdocs.yml."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

from mlviz.paths import SITE

FOLDER = "manual"
PAGE_NAMES = {"README.md": "overview", "data/README.md": "credits"}
SITEMAP = "sitemap.xml"  # left out, as it would need the site's address


def manual_files(root: Path = SITE, *, strict: bool = False) -> dict[str, bytes]:
    """By their paths in the site. A broken link is a warning, or with `strict` an error."""
    with TemporaryDirectory() as folder:
        config = str(root / "mkdocs.yml")
        build(load_config(config, site_dir=folder, hooks=[__file__], strict=strict))
        built = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        return {f"{FOLDER}/{p.relative_to(folder).as_posix()}": p.read_bytes() for p in built}


def _anchor(heading: str, separator: str) -> str:
    """As GitHub spells it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", separator)


def _published_name(source: str) -> str:
    path = Path(source)
    if path.suffix == ".md":
        return f"{PAGE_NAMES.get(source, path.stem.lower())}.html"
    # With .txt, a browser shows an example's source, and neither runs nor downloads it.
    return path.name if path.suffix == ".webp" else f"files/{source.lstrip('.')}.txt"


def on_config(config: MkDocsConfig) -> None:
    config.mdx_configs["toc"] = {"slugify": _anchor}
    config.theme.static_templates.discard(SITEMAP)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """MkDocs reads only docs/, but the pages also link to other files of the repository."""
    root = Path(config.config_file_path).parent
    paths = (path for pattern in config.extra["files"] for path in sorted(root.glob(pattern)))
    sources = [path.relative_to(root).as_posix() for path in paths]
    own = [
        File(source, str(root), config.site_dir, False, dest_uri=_published_name(source))
        for source in sources
    ]
    for file in own:
        if not file.is_documentation_page():
            file.inclusion = InclusionLevel.INCLUDED  # even from a hidden folder
    theme = [file for file in files if file.src_dir != config.docs_dir and file.url != SITEMAP]
    return Files(own + theme)
