"""The manual's links hold, and the site shows its pages as GitHub does."""

import re
import shutil
from collections import Counter
from urllib.parse import urljoin

import pytest
from markdown_it import MarkdownIt
from mkdocs.exceptions import Abort

from mlviz.paths import SITE
from mlviz.site.manual import manual_files

PAGES = {path: path.stem for path in sorted((SITE / "docs").glob("*.md"))} | {
    SITE / "README.md": "overview",
    SITE / "CHANGELOG.md": "changelog",
    SITE / "data" / "README.md": "credits",
}


@pytest.fixture(scope="module")
def files():
    """MkDocs checks every link and anchor, and logs those that are broken."""
    return manual_files(strict=True)


def test_pages_use_only_the_manuals_own_files(files):
    for name in (name for name in files if name.endswith(".html")):
        page = files[name].decode()
        loaded = re.findall(r'<(?:link|script|img)[^>]* (?:href|src)="([^"]*)', page)
        linked = re.findall(r'<a [^>]*href="(?!https?:)([^"#]*)', page)
        assert {urljoin(name, url) for url in loaded + linked if url != "../"} <= files.keys()
        assert "../" in linked
    assert not re.search(rb"url\(|@import", files["manual/manual.css"])


@pytest.mark.parametrize("path", PAGES, ids=PAGES.get)
def test_mkdocs_finds_the_lists_tables_and_code_that_github_does(files, path):
    def tags(html):
        return Counter(re.findall(r"<(h\d|li|ol|td|pre|code|strong|em|a|img)[ >]", html))

    shown = files[f"manual/{PAGES[path]}.html"].decode().split("<main>")[1].split("</main>")[0]
    shown = re.sub(r"<details>.*?</details>", "", shown, flags=re.DOTALL)
    assert tags(shown) == tags(MarkdownIt().enable("table").render(path.read_text("utf-8")))


def test_the_contents_list_the_pages_of_the_navigation(files):
    contents, menu = files["manual/index.html"].decode().split("<nav ")
    pages = re.compile(r'href="([\w-]+\.html)"')
    assert {*pages.findall(contents)} - {"search.html"} == {*pages.findall(menu)}


@pytest.mark.parametrize("link", ["docs/no.md", "docs/index.md#no", "examples/no.py", "docs/no/"])
def test_a_broken_link_fails_the_check(tmp_path, caplog, link):
    shutil.copytree(SITE / "docs" / "theme", tmp_path / "docs" / "theme")
    config = (SITE / "mkdocs.yml").read_text("utf-8").partition("\nnav:")[0]
    (tmp_path / "mkdocs.yml").write_text(config, "utf-8")
    (tmp_path / "docs" / "index.md").write_text("# Contents\n\n## Loss + penalty")
    (tmp_path / "CHANGELOG.md").write_text("# Changes\n\n[Good](docs/index.md#loss--penalty)")
    assert "manual/changelog.html" in manual_files(tmp_path, strict=True)
    (tmp_path / "CHANGELOG.md").write_text(f"# Changes\n\n[Bad]({link})")
    with pytest.raises(Abort):
        manual_files(tmp_path, strict=True)
    assert link in caplog.text
