"""The static site's programming tasks, without a browser."""

import inspect
import json

import pytest

from mlviz.programming import TASKS
from mlviz.programming.source import STAND_INS
from mlviz.site import code_worker, stand_ins


def answer(kind, task, code):
    problem, text = code_worker.answer(kind, json.dumps({"task": task, "code": code}))
    assert not problem
    return json.loads(text)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_the_reference_passes_and_plays_and_the_blank_does_neither(task):
    code = f"import numpy as np\n{inspect.getsource(task.reference)}"
    checked = answer("check", task.id, code)
    assert checked["watchable"] and checked["items"][0]["text"].startswith("✓")
    assert len(json.loads(answer("watch", task.id, code)["reply"])["frames"]) > 1
    blank = answer("check", task.id, task.starter)
    assert not blank["watchable"] and blank["line"] == len(task.starter.splitlines())


def test_what_a_student_wrote_is_shown_as_text():
    checked = answer("check", "psd", "\nraise ValueError('<img src=x> **a**')")
    (item,) = checked["items"]
    assert (item["type"], item["look"], checked["line"]) == ("text", "error", 2)
    assert "<img src=x> **a**" in item["text"]


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("\nfrom scipy.linalg import eigh\ndef project_psd(A): return A", 2),
        ("def project_psd(A):\n    import math\n    import scipy.linalg", 3),
    ],
)
def test_a_library_that_the_browser_lacks_is_named_at_its_import(code, line):
    checked = answer("check", "psd", code)
    assert "Python's own modules, but not scipy." in checked["cause"] and checked["line"] == line


def test_every_stand_in_is_hidden_from_students():
    assert {name.partition(".")[0] for name in stand_ins.MODULES} == STAND_INS
