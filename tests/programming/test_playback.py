import base64
import json
import subprocess
import sys

import numpy as np
import pytest

import mlviz
from mlviz.paths import SITE
from mlviz.programming import TASKS
from mlviz.programming.playback import Playback
from mlviz.programming.source import function_from_source
from mlviz.site.bundle import NOT_IN_A_BROWSER
from tests.support.solutions import LOOPS

every_task = pytest.mark.parametrize("task", TASKS)


def values(history):
    return np.array([iterate.value for iterate in history.iterates])


def cells(frame, panel):
    z = frame["panels"][panel]["traces"][0]["z"]
    return np.frombuffer(base64.b64decode(z["bdata"]), "<f4")


@every_task
def test_a_right_solution_learns_as_the_reference_does(task):
    playback = Playback(task, function_from_source(task, LOOPS[task]))
    theirs, right = values(playback.student), values(playback.reference)
    assert (playback.message, playback.student.first_wrong) == ("", None)
    assert max(theirs[-1], right[-1]) < 0.7 * right[0]
    if task != "frank-wolfe":  # which breaks its ties in another way
        np.testing.assert_allclose(theirs, right)
    reply = json.loads(playback.reply())
    assert [frame["step"] for frame in reply["frames"]] == [*range(reply["status"]["latest"] + 1)]
    assert all(f["panels"].keys() == reply["stage"]["panels"].keys() for f in reply["frames"])
    assert len(playback.reply()) < 500_000


def test_each_frame_is_what_the_students_function_returned_and_playing_never_calls_it():
    returned = []

    def mine(M, G, scale, k):
        returned.append(np.random.default_rng(k).normal(size=M.shape))
        return returned[-1]

    frames = json.loads(Playback("frank-wolfe", mine).reply())["frames"]
    for frame, M in zip(frames[1:], returned, strict=True):
        np.testing.assert_allclose(cells(frame, "pinned-matrix"), M.ravel() / abs(M).max(), 1e-6)
        assert [side["heading"] for side in frame["sides"]] == ["Your function", "The reference"]


def test_a_wrong_sign_climbs_and_a_lost_factor_lags():
    reference = TASKS["lmnn"].reference
    uphill, slow = (Playback("lmnn", lambda *a, c=c: c * reference(*a)) for c in (-1, 0.5))
    right = values(slow.reference)
    assert values(uphill.student)[-1] > right[0] > values(slow.student)[-1] > 3 * right[-1]
    assert uphill.progress().notes == ["Your function's first wrong answer is at step 1."]


@every_task
def test_the_usual_mistakes_play_and_are_seen(task):
    unseen = []
    for mistake in TASKS[task].mistakes:
        playback = Playback(task, mistake.function)
        json.loads(playback.reply())
        if playback.student.first_wrong is None and not playback.message:
            unseen.append(mistake.hint)
    # In these runs every step is symmetric, and every row is an anchor.
    assert len(unseen) == (task in ("psd", "infonce")), unseen


@every_task
@pytest.mark.parametrize("factor", [0, -1, 1e-300, 1e4, 1e300, np.nan])
def test_any_numbers_can_be_played(task, factor):
    def mine(*arguments):
        right = TASKS[task].reference(*arguments)
        return tuple(factor * p for p in right) if isinstance(right, tuple) else factor * right

    assert not mlviz.check(task, mine, quiet=True)
    playback = Playback(task, mine)
    assert len(json.loads(playback.reply())["frames"]) == len(playback.reference.iterates)


@pytest.mark.parametrize(
    ("line", "message", "heading"),
    [
        ("return M[99]", "raised IndexError", "failed"),
        ("return np.log(-1 - abs(M))", "returned NaN", "failed"),
        ("return M[0]", "should have shape (8, 8)", "failed"),
        ("return 1e12 * M", "diverged", "diverged"),
    ],
)
def test_a_run_that_goes_wrong_keeps_its_frames_and_names_the_line(line, message, heading):
    source = LOOPS["frank-wolfe"].replace(
        "    lowest, e", f"    if k == 7:\n        {line}\n    lowest, e"
    )
    playback = Playback("frank-wolfe", function_from_source("frank-wolfe", source))
    assert "stopped at step 8" in playback.message and message in playback.message
    assert playback.message.endswith(f"Line 5, in frank_wolfe_step: {line}")
    frames = json.loads(playback.reply())["frames"]
    assert frames[7]["sides"][0]["heading"] == "Your function"
    assert f"{heading} at step 8" in frames[8]["sides"][0]["heading"]
    assert (cells(frames[7], "pinned-matrix") == cells(frames[-1], "pinned-matrix")).all()
    assert (cells(frames[7], "matrix") != cells(frames[-1], "matrix")).any()


def test_watch_saves_one_file_in_which_the_students_text_stays_text(tmp_path):
    def mine(A):
        raise ValueError("</script><b>")

    player = mlviz.watch("psd", mine)
    player.save(tmp_path / "run.html")
    page = (tmp_path / "run.html").read_text("utf-8")
    assert "</script><b>" in player.message
    assert "</script><b>" not in page and "\\u003c/script>\\u003cb>" in page


def test_it_all_runs_with_what_a_browser_has():
    absent = ["pandas", "IPython", "plotly", *(f"mlviz.{name}" for name in NOT_IN_A_BROWSER)]
    script = f"""
import sys
sys.modules.update(dict.fromkeys({absent}))
from mlviz.programming import TASKS
from mlviz.programming.checking import check
assert not {{"scipy", "numba", "sklearn"}} & set(sys.modules)
from mlviz.site import stand_ins
stand_ins.install()
from mlviz.programming.playback import Playback
from mlviz.programming.source import function_from_source
for task, source in {LOOPS}.items():
    function = function_from_source(task, source)
    assert check(task, function) and Playback(task, function).reply()
"""
    subprocess.run([sys.executable, "-c", script], cwd=SITE, check=True, capture_output=True)
