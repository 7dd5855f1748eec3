"""`mlviz site` says what is missing, before it records anything."""

import subprocess
from pathlib import Path

import pytest

from mlviz.classroom.assignment import LAB
from mlviz.cli import main
from mlviz.errors import InputError
from mlviz.site import runtime
from mlviz.site.course import Course
from tests.support.own_method import own_method_source


@pytest.fixture
def refusal(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("MLVIZ_DATA_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("MLVIZ_ASSIGNMENT", "")  # so that what the command sets is undone

    def refusal(*arguments):
        assert main(["site", str(tmp_path / "site"), *map(str, arguments)]) == 2
        (message,) = capsys.readouterr().err.splitlines()
        assert not list((tmp_path / "cache").glob("*/*"))
        return message

    return refusal


def test_without_npm(refusal, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Install Node.js" in refusal()


def test_without_a_network(refusal, monkeypatch):
    def offline(command, **_):
        raise subprocess.CalledProcessError(1, command, stderr=b"npm error code ENOTFOUND\nmore")

    monkeypatch.setattr(runtime.shutil, "which", str)
    monkeypatch.setattr(runtime.subprocess, "run", offline)
    assert all(words in refusal() for words in ("ENOTFOUND", "Check the network", "--runtime"))


def test_a_package_with_another_hash_is_not_kept(refusal, monkeypatch):
    def forged(command, cwd, **_):
        for package in runtime.PACKAGES:
            Path(cwd, package.file_name).write_bytes(b"other")

    monkeypatch.setattr(runtime.shutil, "which", str)
    monkeypatch.setattr(runtime.subprocess, "run", forged)
    assert "another hash" in refusal()


def test_a_named_runtime_is_checked_too(refusal, tmp_path):
    (tmp_path / runtime.PYODIDE.file_name).write_bytes(b"other")
    assert f"not as pinned: {runtime.PYODIDE.file_name}" in refusal("--runtime", tmp_path)


def test_wrong_folders(refusal, tmp_path):
    assert "not a folder with lessons" in refusal("--lessons", tmp_path)
    (tmp_path / "site").write_text("a file")
    assert "Cannot use" in refusal()


def test_an_assignment_of_which_nothing_can_run(refusal, tmp_path):
    (file := tmp_path / "a.toml").write_text('version=1\nid="a"\n[[exercises]]\nid="stopping"')
    assert "stopping: It uses HDSL" in refusal("--assignment", file)


def test_only_one_exercise_of_the_lab_needs_the_app():
    assert list(Course(str(LAB)).obstacles) == ["stopping"]


def test_an_own_method_must_do_with_what_a_browser_has(tmp_path):
    (file := tmp_path / "own.py").write_text(own_method_source(), "utf-8")
    Course(own_method=str(file)).check()
    file.write_text(f"{own_method_source()}\nimport pandas", "utf-8")
    with pytest.raises(InputError, match="No module named 'pandas'"):
        Course(own_method=str(file)).check()
