"""Writing a site never harms a file that it did not write."""

import json

import pytest

from mlviz.errors import InputError
from mlviz.site import folder

FIRST = {"app-1/a/x.js": b"1", "app-1/y.js": b"2", "index.html": b"first"}
SECOND = {"app-2/x.js": b"3", "index.html": b"second"}


def contents(path):
    files = (file for file in path.rglob("*") if file.is_file() and file.name != folder.MANIFEST)
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in files}


def test_a_second_build_removes_only_what_is_still_its_own(tmp_path):
    (tmp_path / "CNAME").write_bytes(b"mine")
    folder.write(tmp_path, FIRST)
    (tmp_path / "app-1" / "y.js").write_bytes(b"edited")
    folder.write(tmp_path, SECOND)
    assert contents(tmp_path) == SECOND | {"CNAME": b"mine", "app-1/y.js": b"edited"}
    assert not (tmp_path / "app-1" / "a").exists()


@pytest.mark.parametrize("built_before", [False, True])
def test_someone_elses_page_stops_the_build(tmp_path, built_before):
    if built_before:
        folder.write(tmp_path, FIRST)
    (tmp_path / "index.html").write_bytes(b"my course")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"index\.html.* would be overwritten"):
        folder.write(tmp_path, SECOND)
    assert contents(tmp_path) == before


def test_a_manifest_or_a_link_reaches_nothing_outside(tmp_path):
    site, outside = tmp_path / "site", tmp_path / "outside"
    folder.write(site, FIRST)
    outside.mkdir()
    (outside / "x.js").write_bytes(b"1")
    (site / "linked").symlink_to(outside)
    written = json.loads((site / folder.MANIFEST).read_bytes())
    names = ("../outside/x.js", str(outside / "x.js"), "linked/x.js")
    written |= dict.fromkeys(names, written["app-1/a/x.js"])
    (site / folder.MANIFEST).write_text(json.dumps(written))
    folder.write(site, SECOND)
    with pytest.raises(InputError):
        folder.write(site, {"linked/new.js": b""})
    assert contents(outside) == {"x.js": b"1"}


def test_an_interrupted_build_can_be_repeated(tmp_path, monkeypatch):
    folder.write(tmp_path, FIRST)
    write_whole = folder.write_whole

    def interrupted(name, data):
        write_whole(name, data)
        if name.endswith("index.html"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folder, "write_whole", interrupted)
        folder.write(tmp_path, SECOND)
    folder.write(tmp_path, {"index.html": b"third"})
    assert contents(tmp_path) == {"index.html": b"third"}
