import io
import json
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import mlviz
from mlviz.arrays import dense
from mlviz.cli import main
from mlviz.export import container, curves
from mlviz.export.matrices import matrix_of
from mlviz.export.saved import is_saved_run, read_run
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.run import Run
from tests.export.cases import SHOWCASES, Taken, drawing, iris, marked, table, tasks, upload, wide

pytestmark = pytest.mark.filterwarnings("error:Computed again")
SAMPLES = Path(__file__).parent / "samples"  # written by their versions, and never to be made again
HEADER = "mlviz-run.json"
CASES = SHOWCASES | {
    "gaps and tasks": upload(tasks(), "mt-lmnn", seed=4),
    "marks": upload(marked(), "itml"),
    "sparse": upload(wide(5000), "hdsl"),
    "drawing": Experiment.on(drawing(marks=True), "nca"),
}


@cache
def sample(name):
    return (SAMPLES / f"v1-{name}.mlviz").read_bytes()


def edited(name, header=(), **arrays):
    """`header` maps paths such as "upload.file" to values. An array of None is removed."""
    with zipfile.ZipFile(io.BytesIO(sample(name))) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    root = json.loads(members[HEADER])
    for path, value in dict(header).items():
        *outer, key = path.split(".")
        (root[outer[0]] if outer else root)[key] = value
    members[HEADER] = json.dumps(root)
    for key, A in arrays.items():
        if isinstance(A, np.ndarray):
            np.save(stream := io.BytesIO(), A)
            A = stream.getvalue()
        members[f"{key.replace('_', '.')}.npy"] = A
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for member, data in sorted(members.items()):
            if data is not None:
                archive.writestr(member, data)
    return file.getvalue()


@pytest.mark.parametrize("case", CASES)
def test_a_saved_run_returns_to_its_step(case):
    taken = Taken(CASES[case])
    saved, metric, split = read_run(taken["run"]), taken.step.metric, taken.run.split
    assert saved.experiment.settings == CASES[case].settings
    assert saved.differs(taken.step) == ""
    assert "step 0" in saved.differs(taken.run.step(0))
    X = split.train.X[:20]
    np.testing.assert_allclose(saved.estimator.metric_.table(X, X), metric.table(X, X), atol=1e-9)
    raw = CASES[case].dataset().X[split.train.rows[:20]]
    if taken.offers["transformed"].make:
        np.testing.assert_allclose(saved.transform(raw), metric.embed(X), atol=1e-9)
    else:
        with pytest.raises(mlviz.InputError, match="neighbors"):
            saved.transform(raw)


def test_every_setting_is_written_and_no_folder():
    experiment = Experiment.on(Upload(table(), "/home/ann/a.csv", "C:\\ann\\b.csv"), "lmnn")
    text = zipfile.ZipFile(io.BytesIO(Taken(experiment)["run"])).read(HEADER)
    assert json.loads(text)["settings"].keys() == experiment.knobs.keys()
    assert b"ann" not in text


def test_another_result_is_pointed_out():
    saved = read_run(edited("listed", {"settings.mu": 0.2}))
    with pytest.warns(mlviz.DataNote, match="its objective is"):
        assert saved.estimator.n_iter_ == saved.step
    taken = Taken(iris())
    saved = read_run(taken["run"])
    assert "another M" in replace(saved, M=1.001 * saved.M).differs(taken.step)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.mlviz")), ids=lambda path: path.stem)
def test_every_version_opens_whole(path, monkeypatch):
    """The truth is the file itself, as zipfile and NumPy read it."""
    saved, stored = mlviz.load_run(path), np.load(path)
    header = json.loads(stored[HEADER])
    assert saved.step == header["step"]
    assert saved.settings.items() >= header["settings"].items()
    assert list(saved.curves) == header["curves"]
    np.testing.assert_array_equal(np.transpose(list(saved.curves.values())), stored["curves"])
    found = {"M": saved.M, "L": saved.L}
    if "upload" in header:
        dataset = saved.experiment.dataset()
        found |= {"X": dataset.X, "y": dataset.y, "groups": dataset.groups and dataset.groups.of}
        found |= dataset.marks._asdict() if dataset.marks else {}
        found |= {"together": dataset.together, "is_test": dataset.is_test}
        ids = json.dumps({name: texts.tolist() for name, texts in dataset.origin.ids})
        found |= {"file_rows": dataset.origin.rows, "ids": np.frombuffer(ids.encode(), np.uint8)}
        texts = json.dumps(dataset.texts, ensure_ascii=False).encode()
        found |= {"texts": np.frombuffer(texts, np.uint8), "thumbnails": dataset.thumbnails}
        assert dataset.is_embedding == header["upload"].get("is_embedding", False)
    for member in set(stored) - {HEADER, "curves"}:
        name, _, part = member.partition(".")
        np.testing.assert_array_equal(getattr(found[name], part or "real"), stored[member])
    monkeypatch.delattr(Experiment, "estimator")  # none of this needs the solver
    assert np.isfinite(saved.transform(saved.data.X[:3])).all()


# v1-listed is from an LMNN solver that was never released, and took other steps.
@pytest.mark.parametrize(
    "path", sorted({*SAMPLES.glob("*.mlviz")} - {SAMPLES / "v1-listed.mlviz"}), ids=lambda p: p.stem
)
def test_every_version_replays_to_its_matrix(path):
    """Among them are copies and a train/test column, which version 1 split at random."""
    saved = mlviz.load_run(path)
    np.testing.assert_allclose(
        dense(matrix_of(saved.estimator.metric_)), dense(saved.M), atol=1e-6 * abs(saved.M).max()
    )


def test_what_is_held_out_survives_saving():
    saved = read_run((SAMPLES / "v2-subjects.mlviz").read_bytes())
    taken = Taken(saved.experiment)
    dataset = read_run(taken["run"]).experiment.dataset()
    assert dataset.origin[:5] == ("label", ["a", "b"], "patient", 1, "the column 'part' says")
    header, *rows = taken.rows("transformed")
    assert header[:4] == ["row", "role", "label", "patient"]
    assert [row[0] for row in rows[:3]] == ["0", "2", "3"]  # the second had a gap
    assert [row[3] for row in rows if row[1] == "test"] == [f"P{k // 3}" for k in range(48, 60)]
    assert b"load_run" in taken["script"]
    assert read_run(sample("copies")).experiment.dataset().origin.label == "label"


def test_version_1_keeps_its_meaning():
    listed = read_run(sample("listed"))
    assert (listed.settings["data"], listed.settings["mu"], listed.step) == ("iris", 0.7, 5)
    first = [[-3.4322448, 1.8417966, 2.3094695, 0.1690128]]
    np.testing.assert_allclose(listed.transform(load_iris().data[0]), first, atol=1e-6)
    own = read_run(sample("gaps")).experiment.own
    assert (own.file_name, own.choices.label) == ("größe.csv", "kind")
    assert own.choices.roles == (("site", "task"),)
    assert (own.dataset.feature_names, own.dataset.class_names) == (list("abc"), ["no", "yes"])
    assert own.dataset.groups[1:] == (["north", "south"], None, None)
    assert read_run(sample("marks")).experiment.own.pairs_name == "pairs.csv"
    names = read_run(sample("sparse")).data.columns
    assert (len(names), names[0], names[-1]) == (5000, "first", "feature 5000")
    points, marks = (own := read_run(sample("drawing")).experiment.own).points, own.marks
    assert (len(points), points[0], marks[2]) == (
        24,
        (3051, 2410, 1, False),
        ("dissimilar", (2, 3)),
    )


def claiming(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "header", "arrays", "words"),
    [
        ("listed", {"version": 4, "method": None}, {}, "saved by a later version"),
        ("listed", {"method": "new"}, {}, "no method 'new'"),
        ("listed", {"data": "../x"}, {}, "no dataset"),
        ("listed", {"settings.mu": 7}, {}, "mu must be"),
        ("listed", {"settings.own": 1}, {}, "no setting 'own'"),
        ("listed", {"step": -1}, {}, "step is out of range"),
        ("listed", {}, {"M": np.array([{}])}, "M has the wrong type"),
        ("listed", {}, {"M": claiming((10**6, 10**6))}, "M has the wrong size"),
        ("listed", {}, {"L": np.eye(3)}, "L does not match"),
        ("listed", {}, {"curves": None}, "curves.npy is missing"),
        ("gaps", {}, {"y": np.full(60, 2)}, "y holds a number out of range"),
        ("gaps", {}, {"X": np.full((60, 3), np.inf)}, "infinity"),
        ("gaps", {}, {"groups": np.zeros(3, int)}, "groups do not match"),
        ("gaps", {"upload.feature_names": ["a"]}, {}, "names do not match"),
        ("marks", {}, {"similar": np.array([[0, 60]])}, "out of range"),
        ("sparse", {}, {"X_indices": np.full(80, 5000)}, "out of range"),
        ("sparse", {}, {"X_indptr": np.r_[0, 80, np.zeros(39, int)]}, "out of order"),
        ("drawing", {"drawing": "1.A"}, {}, "drawing is damaged"),
    ],
)
def test_damage_is_named(name, header, arrays, words):
    with pytest.raises(mlviz.InputError, match=words):
        read_run(edited(name, header, **arrays))


def test_the_unpacked_size_is_bounded(monkeypatch):
    monkeypatch.setattr(container, "MAX_UNPACKED", 1000)
    for action in (lambda: read_run(sample("gaps")), lambda: Taken(iris())["run"]):
        with pytest.raises(mlviz.InputError, match="the limit is 1 kB"):
            action()


def test_other_files_are_told_apart():
    np.savez(other := io.BytesIO(), X=np.eye(3))
    assert not any(map(is_saved_run, [b"", b"PK", b"a,b\n1,2", other.getvalue()]))
    assert is_saved_run(sample("listed")[:99]) and is_saved_run(edited("listed"))


NAMES = st.sampled_from(["listed", "gaps", "marks", "sparse", "drawing"])


@settings(max_examples=200)
@given(NAMES, st.floats(0, 1), st.binary(max_size=4), st.sampled_from([0, 1, 4, 10**6]))
def test_damaged_bytes_are_refused_or_change_nothing(name, where, put, cut):
    data, at = sample(name), int(where * len(sample(name)))
    with suppress(mlviz.InputError):
        saved, whole = read_run(data[:at] + put + data[at + cut :]), read_run(data)
        assert saved.settings == whole.settings
        assert abs(saved.M - whole.M).max() == 0


@pytest.mark.parametrize("value", [None, True, -1, 1.5, "\ud800", [], [1, 2], ["a"], {"a": 1}])
def test_any_header_that_is_accepted_can_be_run(value):
    root = json.loads(zipfile.ZipFile(io.BytesIO(sample("gaps"))).read(HEADER))
    for path in [
        *root,
        *(f"{key}.{inner}" for key in ("upload", "settings") for inner in root[key]),
    ]:
        with suppress(mlviz.InputError):
            Run(read_run(edited("gaps", {path: value})).experiment)


@pytest.mark.parametrize("max_rows", [10, 5000])
def test_the_command_saves_its_result(tmp_path, capsys, monkeypatch, max_rows):
    monkeypatch.setattr(curves, "MAX_ROWS", max_rows)
    out = tmp_path / "run.mlviz"
    assert main(["fit", "lmnn", "iris", "--set", "max_iter=30", "--json", "--out", str(out)]) == 0
    figures, saved = json.loads(capsys.readouterr().out), mlviz.load_run(out)
    for name in ("objective", "validation_error"):
        assert saved.curves[name][-1] == figures[name]
    assert (saved.curves["iteration"][0], saved.step) == (0, figures["steps"])
    assert np.isnan(saved.curves["train_error"]).all() == (max_rows == 10)
    assert saved.differs(Run(saved.experiment).step(saved.step)) == ""
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize("out", ["t.csv", "./t.csv", "link", ".", "", "new/", "no/run.mlviz"])
def test_the_command_checks_the_place_first(tmp_path, capsys, monkeypatch, out):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(Experiment, "split")
    text = "x,y,kind\n" + "".join(f"{i / 3},{i % 5 / 2},{'ab'[i % 2]}\n" for i in range(20))
    Path("t.csv").write_text(text)
    Path("link").hardlink_to("t.csv")
    assert main(["fit", "lmnn", "t.csv", "--out", out]) == 2
    assert repr(out) in capsys.readouterr().err
    assert Path("t.csv").read_text() == text


def test_a_failed_write_leaves_the_old_file(tmp_path, capsys, monkeypatch):
    def disk_full(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (out := tmp_path / "run.mlviz").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", disk_full)
    assert main(["fit", "whitening", "iris", "--out", str(out)]) == 2
    assert "No space left" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
