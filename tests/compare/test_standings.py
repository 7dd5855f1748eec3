import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mlviz.compare.leaderboard import Leaderboard
from mlviz.compare.standings import Standings, p_value
from mlviz.runs.experiment import Experiment

BOARD = Leaderboard(Experiment("iris", "lmnn"), 5, ("lmnn", "itml"))
STEADY = np.array([0.20, 0.22, 0.18, 0.21, 0.19])


def standings(lmnn, itml=STEADY, splits=5, test=0.5):
    """Every baseline has the STEADY errors. A text in place of errors is a failure."""
    rows = []
    for entry, split in BOARD.fits:
        errors = {"LMNN": lmnn, "ITML": itml}.get(entry.name, STEADY)
        if isinstance(errors, str):
            rows.append(entry.row(split, {"failure": errors}))
        elif split < splits:
            measured = {"validation_error": errors[split], "n_validation": 100}
            rows.append(entry.row(split, measured | {"test_error": test * (entry.name == "LMNN")}))
    return Standings(BOARD, rows)


@given(st.integers(0, 1000), st.integers(3, 30))
def test_the_test_is_students_with_the_variance_of_overlapping_splits(seed, n):
    gaps = np.random.default_rng(seed).normal(0.01, 0.02, n)
    plain = stats.ttest_1samp(gaps, 0)
    corrected = plain.statistic / np.sqrt(1 + n * 20 / 60)
    assert p_value(gaps) == pytest.approx(2 * stats.t.sf(abs(corrected), n - 1))
    assert p_value(gaps) == pytest.approx(p_value(-gaps)) and p_value(gaps) >= plain.pvalue


def test_one_row_on_every_split_proves_nothing():
    assert standings(STEADY - 0.01).verdict().outcome == "within noise"


@pytest.mark.parametrize(
    ("lmnn", "itml", "outcome", "marks"),
    [
        (STEADY - 0.1, STEADY, "helps", ["lowest", "worse"]),
        (STEADY + 0.1, STEADY + 0.1, "hurts", ["lowest", "lowest"]),
        ([0.1, 0.32, 0.08, 0.26, 0.19], STEADY, "within noise", ["lowest", "within noise"]),
    ],
)
def test_the_verdict_follows_the_validation_errors_alone(lmnn, itml, outcome, marks):
    for test in (0.0, 0.9):
        found = standings(lmnn, itml, test=test)
        assert found.verdict().outcome == outcome
        assert list(found.marks(found.learned).values()) == marks


def test_only_splits_that_everyone_has_finished_count():
    measured = {"validation_error": 0.1, "n_validation": 100}
    rows = [entry.row(split, measured) for entry, split in BOARD.fits]
    for done in range(len(rows) + 1):
        found = Standings(BOARD, rows[:done])
        assert found.splits == done // len(BOARD.entries)
        assert {len(s.rows) for s in found.all.values()} <= {found.splits, max(found.splits, 1)}


def test_a_few_splits_give_no_verdict_and_a_part_of_them_says_so():
    assert standings(STEADY - 0.1, splits=2).verdict().outcome == "unknown"
    assert standings(STEADY - 0.1, splits=4).verdict().words.startswith("After 4 of 5 splits")


def test_a_failure_leaves_the_others_standing():
    found = standings("It broke.", STEADY - 0.1)
    assert (found.best_learned.entry.name, found.splits) == ("ITML", 5)
    assert found.learned[0].failure == "It broke."
    assert "Nothing could be learned" in standings("No.", "No.").verdict().words


def test_an_entry_opened_in_mid_run_names_the_planned_splits():
    partial = standings(STEADY, splits=3)
    words = partial.first_split(partial.learned[0])[1]
    assert "split 1 of 5" in words and "the 3 finished so far" in words


@pytest.mark.parametrize(
    ("shift", "mark"), [(-0.15, "worse"), (0, "within noise"), (0.3, "better")]
)
def test_baselines_are_marked_against_the_best_learned_entry(shift, mark):
    marks = standings(STEADY + shift, STEADY + shift).baseline_marks()
    assert list(marks.values()) == [mark] * 7
