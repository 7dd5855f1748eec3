import json
import socket

import numpy as np
import pytest

from mlviz.cli import main
from mlviz.methods import METHODS


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def table(tmp_path):
    rows = np.random.default_rng(0).normal(size=(40, 2))
    lines = [f"{'ab'[i % 2]},{x + 9 * (i % 2)},{y}" for i, (x, y) in enumerate(rows)]
    (tmp_path / "t.csv").write_text("\n".join(["kind,width,height", *lines]))
    return tmp_path / "t.csv"


def test_list(run):
    catalogue = json.loads(run("list", "--json")[1])
    assert {method["id"] for method in catalogue["methods"]} >= {
        "lmnn",
        "itml",
        "mmc",
        "hdsl",
        "sgd",
    }
    assert {"stripes", "iris", "wine", "digits", "dexter"} <= {
        d["id"] for d in catalogue["datasets"]
    }
    assert "breast-cancer" in run("list")[1]


@pytest.mark.parametrize("name", METHODS)
def test_fit_on_the_showcase(run, name):
    status, out, err = run("fit", name, "--json")
    figures = json.loads(out)
    assert (status, err, figures["data"]) == (0, "", METHODS[name].about.showcase)
    assert set(figures) >= {
        "n_samples", "n_features", "classes", "steps", "stop_reason", "objective", "notes",
        "validation_error", "baseline_validation_error", "test_error", "baseline_test_error",
    }  # fmt: skip


def test_settings_and_seed(run):
    arguments = ("fit", "lmnn", "--json", "wine", "--set", "max_iter=4", "--set", "scaling=none")
    first, again, other = (json.loads(run(*arguments, "--seed", seed)[1]) for seed in (1, 1, 2))
    assert first == again and first["objective"] != other["objective"]
    assert (first["steps"], first["stop_reason"], first["n_samples"]) == (4, "iteration limit", 178)
    assert "max_iter" in first["notes"][0]


def test_fit_a_file(run, table):
    figures = json.loads(run("fit", "itml", table, "--label", "Kind", "--json")[1])
    assert (figures["classes"], figures["n_features"], figures["test_error"]) == (["a", "b"], 2, 0)
    assert "validation" in run("fit", "mmc", table, "--label", "kind")[1]


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_result(run, table):
    lines = table.read_text().replace(",", ";").replace(".", ",").splitlines()
    messy = table.with_name("messy.csv")
    messy.write_text("\r\n".join(["Sizes;;", ";;", *lines]), "utf-16", newline="")
    clean, other = (json.loads(run("fit", "itml", f, "--json")[1]) for f in (table, messy))
    assert clean["objective"] == other["objective"] and len(other["notes"]) > len(clean["notes"])


def test_flags_for_a_file(run, table):
    pairs = table.with_name("pairs.csv")
    lines = (f"{i},{j},{'different' if (i + j) % 2 else 'same'}" for i, j in np.ndindex(40, 40))
    pairs.write_text("\n".join(["i,j,mark", *lines]))
    flags = "--label", "", "--column", "Kind=ignore", "--pairs", pairs, "--read", "first_row=0"
    figures = json.loads(run("fit", "itml", table, *flags, "--json")[1])
    assert (figures["classes"], figures["n_features"]) == ([], 2)
    assert (figures["score"], figures["test_error"]) == ("comparison error", 0)
    assert "marks" in run("fit", "itml", table, *flags)[1]
    for flag, text in (("--read", "colour=red"), ("--read", "decimal=x"), ("--column", "kind")):
        status, out, err = run("fit", "itml", table, flag, text)
        assert (status, out, err.count("\n")) == (2, "", 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit pca", "no method 'pca'"),
        ("fit lmnn nowhere.csv", "neither a file nor a dataset"),
        ("fit lmnn . ", "Cannot read"),
        ("fit lmnn wine --set mu=2", "mu must be a number from 0 to 0.95"),
        ("fit lmnn wine --set gamma=2", "no setting 'gamma'"),
        ("fit lmnn wine --set mu", "KNOB=VALUE"),
        ("fit lmnn wine --seed -1", "seed must be"),
        ("fit lmnn wine --label x", "files only"),
        ("fit lmnn wine --read decimal=comma", "files only"),
        ("fit mcml stripes --set n=500000", "--set max_rows="),
        ("fit lmnn dexter", "PCA, or use HDSL"),
        ("fit", "METHOD"),
        ("--port 99999", "--port must be"),
    ],
)
def test_bad_arguments(run, arguments, message):
    status, out, err = run(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b,class\n", "no rows"),
        (b"a,b,class\n1,2,x\n1,2\n", "Line 3"),
        (b"a,b,class\n1.5,2.5,\n2.5,3.5,\n4.5,0.5,\n", "no label"),
        (b"a,b,class\n1,2,x\n3,4,y\n", "at least 3 rows"),
        (b"a,class\n" + b"".join(b"%d,x\n" % i for i in range(9)), "one class"),
        (b"a,class\n" + b"".join(b"%d,%d.5\n" % (i, i) for i in range(9)), "really classes"),
    ],
)
def test_bad_files(run, tmp_path, content, message):
    (tmp_path / "bad.csv").write_bytes(content)
    status, out, err = run("fit", "lmnn", tmp_path / "bad.csv", "--json")
    assert (status, out) == (2, "") and message in err


def test_a_port_in_use(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = run("--port", taken.getsockname()[1], "--no-browser")
    assert status == 2 and "Cannot listen" in err


@pytest.mark.parametrize(("host", "shown"), [("127.0.0.1", "127.0.0.1"), ("::1", "[::1]")])
def test_serving_prints_its_own_address_in_place_of_streamlits_welcome(
    run, monkeypatch, host, shown
):
    options = []
    monkeypatch.setattr("mlviz.ui.common.streamlit_internals.run_command", options.extend)
    monkeypatch.setattr("mlviz.cli.serve._check_address", lambda host, port: None)
    assert f"http://{shown}:8501/m" in run("--host", host, "--base-path", "m")[1]
    assert {"--server.port=8501", "--logger.hideWelcomeMessage=true"} <= set(options)


def test_a_fit_names_the_scaling_that_its_baseline_has_too(run):
    assert "Scaling: standardise" in run("fit", "lmnn", "wine")[1]


def test_beside_x_a_column_y_is_not_the_label(run, tmp_path):
    (tmp_path / "t.csv").write_text(
        "x,y,group\n" + "".join(f"{i},{i % 5},{i % 2}\n" for i in range(30))
    )
    assert json.loads(run("fit", "mmc", tmp_path / "t.csv", "--json")[1])["classes"] == ["0", "1"]
