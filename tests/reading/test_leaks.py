"""Random tables with a leak planted in them, and honest ones that must be left alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from mlviz.datasets.account import account_of
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.fit_report import finish, report
from mlviz.runs.prepared import PreparedExperiment
from tests.reading.samples import dataset, look, noted, problem

SEEDS = range(12)
NOISE = ["a", "b", "c"]


def noise(rng, n=None):
    """Sorted by class, as files often are, so that whatever follows the rows' order leaks."""
    n = n or int(rng.integers(60, 300))
    frame = pd.DataFrame(rng.normal(size=(n, 3)).round(rng.integers(2, 5)), columns=NOISE)
    return frame.assign(label=np.sort(rng.choice(["cat", "dog", "eel"][: rng.integers(2, 4)], n)))


def text(frame, rng=None):
    frame = frame if rng is None else frame.sample(frac=1, random_state=rng)
    return frame.to_csv(index=False)


def parts(data, seed=0, **settings):
    split = Experiment.on(Upload(data), "lmnn").with_settings({"seed": seed, **settings}).split()
    return split.train.rows, split.validation.rows, split.test.rows


def assert_apart(keys, rows):
    train, validation, test = (set(np.asarray(keys)[part]) for part in rows)
    assert validation and test and not (train & validation or train & test or validation & test)


def days(rng, n):
    return pd.Timestamp("2021-03-01") + pd.to_timedelta(np.sort(rng.integers(400, size=n)), "D")


def seconds(rng, n):
    return 1_600_000_000 + np.sort(rng.integers(10**7, size=n))


SERIALS = {
    "counter": lambda rng, n: rng.integers(1000) + np.arange(n),
    "falling": lambda rng, n: 5000 - np.arange(n),
    "in tens": lambda rng, n: 10 * np.arange(n),
    "rows deleted": lambda rng, n: np.sort(rng.choice(n + n // 3, n, replace=False)),
    "gaps": lambda rng, n: 1000 + np.cumsum(rng.integers(1, 6, size=n)),
    "blocks": lambda rng, n: np.arange(n) + 10_000 * (np.arange(n) // 30),
    "yyyymmdd": lambda rng, n: days(rng, n).strftime("%Y%m%d"),
    "unix": seconds,
    "unix, in ms": lambda rng, n: 1000 * seconds(rng, n) + 7,
    "nominal": lambda rng, n: [f"x{k:x}" for k in rng.permutation(10 * n)[:n]],
}
# The file may be unable to settle these.
DOUBTFUL = {
    "wide gaps": lambda rng, n: np.cumsum(rng.integers(1, 900, size=n)),
    "long serial": lambda rng, n: 40_000_000 + np.cumsum(rng.integers(1, 900, size=n)),
    "sheet dates": lambda rng, n: (days(rng, n) - pd.Timestamp("1899-12-30")).days,
}


@pytest.mark.parametrize("kind", SERIALS | DOUBTFUL)
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_serial_number_is_never_a_feature(kind, shuffled):
    for seed in SEEDS:
        frame = noise(rng := np.random.default_rng(seed))
        frame.insert(int(rng.integers(4)), "q", (SERIALS | DOUBTFUL)[kind](rng, len(frame)))
        reading = look(text(frame, rng if shuffled else None))
        if reading.question and kind in DOUBTFUL:
            assert reading.question.column == "q" and "Set its role" in reading.problem
        else:
            assert reading.dataset.feature_names == NOISE, seed


def test_a_question_can_be_answered_either_way():
    frame = noise(rng := np.random.default_rng(0))
    file = text(frame.assign(q=DOUBTFUL["wide gaps"](rng, len(frame))))
    assert list(look(file).question.answers) == ["number", "ignore"]
    assert dataset(file, roles=(("q", "number"),)).feature_names == [*NOISE, "q"]
    assert dataset(file, roles=(("q", "ignore"),)).feature_names == NOISE


MEASUREMENTS = {
    "distinct": lambda rng, y: rng.normal(200_000 + 90_000 * y, 20_000).round(),
    "skewed": lambda rng, y: rng.lognormal(7 + y, 1).round(),
    "tied": lambda rng, y: rng.normal(50 + 8 * y, 12).round(),
    "in hundreds": lambda rng, y: 100 * rng.normal(500 + 80 * y, 150).round(),
    "counts": lambda rng, y: rng.poisson(2 + 3 * y),
    "even": lambda rng, y: rng.integers(1000, size=len(y)),
    "mostly right": lambda rng, y: (y > 0) ^ (np.arange(len(y)) % 8 == 0),
}


@pytest.mark.parametrize("kind", MEASUREMENTS)
def test_a_measurement_stays(kind):
    for seed in range(30):
        frame = noise(rng := np.random.default_rng(seed))
        frame["q"] = MEASUREMENTS[kind](rng, pd.factorize(frame.label)[0]).astype(int)
        data = dataset(text(frame))
        assert data.feature_names == [*NOISE, "q"] and data.origin.group is None, seed


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_a_clean_public_table_loses_only_its_constant_columns(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    varying = [column for column in frame.columns[:-1] if frame[column].nunique() > 1]
    assert dataset(text(frame)).feature_names == varying


CODINGS = {
    "numbers": lambda rng, y: {"q": rng.permutation(9)[y]},
    "fractions": lambda rng, y: {"q": rng.normal(size=3).round(3)[y]},
    "words": lambda rng, y: {"q": np.array(["chat", "chien", "anguille"])[y]},
    "with gaps": lambda rng, y: {"q": np.where(rng.random(len(y)) < 0.2, np.nan, y)},
    "indicators": lambda rng, y: {f"q{k}": 1 * (y == k) for k in set(y)},
    "indicators but one": lambda rng, y: {f"q{k}": y == k for k in set(y) - {0}},
    "a named indicator": lambda rng, y: {"is_cat": 1 * (y == 0)},
    "finer": lambda rng, y: {"label_detail": 2 * y + rng.integers(2, size=len(y))},
    "an ID": lambda rng, y: {"kind_id": 100 + y},
}


@pytest.mark.parametrize("coding", CODINGS)
def test_the_label_in_another_coding_is_left_out(coding):
    for seed in SEEDS:
        frame = noise(rng := np.random.default_rng(seed))
        frame = frame.assign(**CODINGS[coding](rng, pd.factorize(frame.label)[0]))
        data = dataset(text(frame, rng))
        assert data.feature_names == NOISE and data.together is None, seed


def test_a_column_filled_for_one_class_alone_is_left_out():
    frame = noise(rng := np.random.default_rng(1), 100).assign(label=["left", "stayed"] * 50)
    frame["fee"] = np.where(frame.label == "left", rng.normal(size=100), np.nan)
    assert dataset(text(frame)).feature_names == NOISE


def test_a_trait_of_one_class_among_many_stays():
    frame = noise(np.random.default_rng(0), 100).assign(label=list("vwxyz") * 20)
    assert (
        "feathers" in dataset(text(frame.assign(feathers=1 * (frame.label == "v")))).feature_names
    )


def test_a_subtype_is_asked_about():
    frame = noise(rng := np.random.default_rng(0), 100)
    frame["q"] = frame.label + rng.choice(["-wild", "-tame"], 100)
    assert look(text(frame)).question.column == "q"


@pytest.mark.parametrize("chosen", [None, "is_cat"])
def test_indicators_are_one_label(chosen):
    frame = noise(np.random.default_rng(0), 90).assign(label=["cat", "dog", "eel"] * 30)
    data = dataset(text(pd.get_dummies(frame, prefix="is")), label=chosen)
    assert data.feature_names == NOISE
    assert [data.class_names[y] for y in data.y] == frame.label.tolist()


@pytest.mark.parametrize("extra", ["nothing", "new IDs", "copied IDs", "categories", "documents"])
def test_copies_stay_on_one_side(extra):
    for seed in SEEDS:
        frame = noise(rng := np.random.default_rng(seed))
        if extra == "copied IDs":
            frame["q"] = rng.permutation(len(frame))
        if extra in ("categories", "documents"):
            letters = rng.choice(list("vwxyz"), size=(len(frame), 7))
            frame = pd.DataFrame(letters, columns=list("abcdefg")).assign(label=frame.label)
        if extra == "documents":
            frame = frame[["label"]].assign(text=[" ".join(row) for row in letters])
        originals = rng.integers(len(frame), size=int(len(frame) * rng.uniform(1, 4)))
        frame = frame.iloc[originals]
        if extra == "new IDs":
            frame = frame.assign(q=np.arange(len(frame)))
        data = dataset(text(frame))
        assert "q" not in data.feature_names
        assert_apart(originals, parts(data, seed))


@pytest.mark.parametrize("columns", [1, 3, 6])
def test_repeats_by_chance_are_no_copies(columns):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        y = rng.integers(2, size=500)
        odds = (
            rng.uniform(0.1, 0.6, size=columns) + 0.3 * y[:, None]
        )  # so they depend on each other
        frame = pd.DataFrame(np.where(rng.random(odds.shape) < odds, "u", "v")).add_prefix("q")
        assert dataset(text(frame.assign(twin=frame.q0, label=y))).together is None, seed


SUBJECTS = {
    "patient_id": lambda k: f"P{k:02}",
    "subjectID": lambda k: 7 * k,
    "Participant": lambda k: k + 1,
    "q": lambda k: k + 1,
    "r": lambda k: f"S{k}",
    "s": lambda k: "".join(chr(97 + int(digit)) for digit in str(k)),
}


def visits(rng, name="patient_id", spell=SUBJECTS["patient_id"]):
    people = noise(rng, int(rng.integers(25, 60))).sample(frac=1, random_state=rng)
    who = np.repeat(np.arange(len(people)), rng.integers(2, 7, size=len(people)))
    frame = people.iloc[who].assign(**{name: [spell(k) for k in who]})
    frame[NOISE] += rng.normal(scale=0.05, size=(len(who), 3)).round(3)
    return frame


@pytest.mark.parametrize("name", SUBJECTS)
def test_a_subject_stays_on_one_side(name):
    for seed in SEEDS:
        frame = visits(rng := np.random.default_rng(seed), name, SUBJECTS[name])
        frame = frame.sample(frac=1, random_state=seed) if seed % 2 else frame
        data = dataset(text(frame))
        assert data.feature_names == NOISE and data.origin.group == name, seed
        assert_apart(frame[name], parts(data, seed))
        assert_apart(frame[name], parts(data, seed, max_rows=int(rng.integers(30, 60))))


def test_subjects_who_have_every_class_are_held_out_whole():
    frame = noise(np.random.default_rng(0), 150).assign(speaker=np.arange(150) % 10)
    rows = parts(dataset(text(frame)))
    assert_apart(frame.speaker, rows)
    assert [len(part) for part in rows] == [90, 30, 30]


def test_a_possible_subject_is_named_until_it_is_held_out_whole():
    frame = visits(np.random.default_rng(0), "who", int)
    who = frame.pop("who")
    file = text(frame.assign(name=[f"S{k}_{row}" for row, k in enumerate(who)]))
    as_group = {"roles": (("name", "group"),)}
    assert "errors are too low" in account_of(dataset(file)).held_out
    whole_cell = account_of(dataset(file, **as_group)).held_out
    assert "errors are too low" in whole_cell and "groups no rows" in whole_cell
    part = dataset(file).origin.possible_group.part
    grouped = account_of(dataset(file, **as_group, group_part=part)).held_out
    assert f"form {who.nunique()} groups" in grouped and "too low" not in grouped


@pytest.mark.parametrize(
    ("form", "part"), [("S{}_{}", "S3"), ("run-7-S{}-{}", "S3"), ("S{}t{}", "S3")]
)
def test_the_group_may_be_part_of_a_column(form, part):
    frame = visits(np.random.default_rng(0), "who", int)
    who = frame.pop("who")
    file = text(frame.assign(name=[form.format(k, row) for row, k in enumerate(who)]))
    assert dataset(file).together is None
    assert_apart(who, parts(dataset(file, roles=(("name", "group"),), group_part=part)))
    assert "holds 'Z9'" in problem(file, roles=(("name", "group"),), group_part="Z9")
    assert "Give one the role group" in problem(file, group_part=part)


def test_too_few_groups_are_named_as_the_cause():
    frame = noise(np.random.default_rng(0), 40).assign(site=["x", "y"] * 20)
    with pytest.raises(ValueError, match="Too few values of 'site'"):
        parts(dataset(text(frame), roles=(("site", "group"),)))


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [("part", "train", "test"), ("Set", "Training set", "Test set"), ("is_test", 0, 1),
     ("train", "T", "F"), ("x", "train", "dev")],
)  # fmt: skip
def test_a_column_names_the_test_rows(name, train, test):
    frame, marked = noise(np.random.default_rng(0), 90), np.arange(90) % 3 == 0
    data = dataset(text(frame.assign(**{name: np.where(marked, test, train)})))
    assert data.feature_names == NOISE
    assert sorted(parts(data, 1)[2]) == np.flatnonzero(marked).tolist()
    assert set(parts(data, 1)[1]) != set(parts(data, 2)[1])


def test_a_test_result_is_no_split():
    frame = noise(np.random.default_rng(0), 90).assign(test=np.arange(90) % 2)
    assert dataset(text(frame)).is_test is None
    assert dataset(text(frame), roles=(("test", "split"),)).is_test.sum() == 45


def test_copies_of_the_files_test_rows_do_not_train():
    frame = noise(np.random.default_rng(0), 90).assign(part=["test", "train", "train"] * 30)
    data = dataset(text(pd.concat([frame, frame[frame.part == "test"].assign(part="train")])))
    train, validation, test = parts(data)
    assert len(test) == 30 and max(*train, *validation) < 90 and noted(data, "copies of a test row")


def test_a_split_through_every_subject_is_refused():
    frame = visits(np.random.default_rng(0))
    frame["part"] = np.where(frame.patient_id.duplicated(), "train", "test")
    assert "share a group with a test row" in problem(text(frame))


def test_every_method_copes_with_a_class_that_only_the_test_rows_have(method):
    frame = noise(np.random.default_rng(0), 60).assign(label=["b", "c"] * 27 + ["a"] * 6)
    data = dataset(text(frame.assign(part=["train"] * 44 + ["test"] * 16)))
    experiment = Experiment.on(Upload(data), method.about.id)
    prepared = PreparedExperiment(
        experiment.with_settings({"max_iter": 3} if "max_iter" in experiment.knobs else {})
    )
    try:
        figures = report(prepared, *finish(prepared))
    except ValueError as error:
        assert "domain" in str(error) or "task" in str(error)
    else:
        assert figures["test_error"] >= 6 / 16


def test_the_coarser_of_two_ids_is_the_group():
    frame = visits(np.random.default_rng(0)).reset_index(drop=True)
    frame = pd.concat([frame, frame.assign(a=frame.a + 0.01)]).rename_axis("image_id").reset_index()
    frame.loc[frame.image_id < 3, "label"] = "fox"
    assert dataset(text(frame)).origin.group == "patient_id"


@pytest.mark.parametrize("flaw", ["a gap", "mixed labels"])
def test_a_subject_is_found_despite_flaws(flaw):
    for seed in SEEDS:
        frame = visits(rng := np.random.default_rng(seed), "q", lambda k: 7919.0 * k % 10007)
        frame = pd.concat([frame, frame.assign(a=frame.a + 0.01)], ignore_index=True)
        if flaw == "a gap":
            frame.loc[3, "q"] = np.nan
        else:
            frame.loc[::30, "label"] = "cat"
        assert dataset(text(frame, rng)).origin.group == "q", seed


def test_codes_that_may_be_subjects_are_asked_about_and_bands_are_categories():
    frame = noise(rng := np.random.default_rng(0), 200)
    k = rng.integers(25, size=200)
    assert list(look(text(frame.assign(q=[f"C{i}" for i in k]))).question.answers) == [
        "category",
        "group",
    ]
    assert (
        "q = 0-2"
        in dataset(text(frame.assign(q=[f"{3 * i}-{3 * i + 2}" for i in k]))).feature_names
    )


@pytest.mark.parametrize("form", ["%Y-%m", "%b %Y", "%a %b %d %H:%M:%S %Y", "%A, %d %B %Y"])
def test_dates_in_words_are_left_out(form):
    frame = noise(rng := np.random.default_rng(0))
    assert (
        dataset(text(frame.assign(q=days(rng, len(frame)).strftime(form)))).feature_names == NOISE
    )


def test_a_clock_is_left_out_and_a_duration_stays():
    frame = noise(rng := np.random.default_rng(0), 100)
    frame = frame.assign(t=np.arange(100) / 4, response_time=rng.integers(21_000, 39_000, 100))
    assert dataset(text(frame)).feature_names == [*NOISE, "response_time"]


def test_a_copy_of_the_label_with_slips_is_left_out():
    frame = noise(np.random.default_rng(0), 200).assign(label=["cat", "dog"] * 100)
    assert (
        dataset(text(frame.assign(q=(frame.label == "cat") ^ (frame.index < 4)))).feature_names
        == NOISE
    )


def test_a_grade_from_which_the_label_was_made_is_asked_about():
    frame = noise(rng := np.random.default_rng(0), 100).assign(num=rng.integers(5, size=100))
    assert look(text(frame.assign(label=1 * (frame.num > 0)))).question.column == "num"


def test_copies_are_found_behind_a_random_number():
    frame = noise(rng := np.random.default_rng(0), 60)
    originals = np.tile(np.arange(60), 3)
    data = dataset(text(frame.iloc[originals].assign(ref=rng.choice(10**7, 180, replace=False))))
    assert_apart(originals, parts(data))


def test_traits_that_exclude_each_other_are_not_one_label():
    frame = noise(np.random.default_rng(0), 200)[NOISE]
    data = dataset(
        text(frame.assign(has_vaccine=frame.index % 5 == 0, has_disease=frame.index % 5 == 1))
    )
    assert data.origin.label == "has_disease" and len(data.class_names) == 2
