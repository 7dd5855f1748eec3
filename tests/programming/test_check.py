import functools
import json
import os
import re
import subprocess
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import mlviz
from mlviz.paths import PACKAGE, SITE
from mlviz.programming import TASKS
from mlviz.programming.source import SourceError, function_from_source
from tests.support.solutions import LOOPS

every_task = pytest.mark.parametrize("task", TASKS)


def checked(task, source, seed=0):
    return mlviz.check(task, function_from_source(task, source), seed=seed, quiet=True)


def edited(task, old, new):
    assert old in LOOPS[task]
    return LOOPS[task].replace(old, new)


@every_task
@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32))
def test_loops_lists_other_ties_and_changed_arguments_pass(task, seed):
    result = checked(task, LOOPS[task], seed)
    assert result, str(result)


@every_task
@pytest.mark.parametrize("seed", range(5))
def test_float32_passes(task, seed):
    def single(*arguments):
        floats = [getattr(a, "dtype", None) == np.float64 for a in arguments]
        rounded = [a.astype("f4") if f else a for a, f in zip(arguments, floats, strict=True)]
        return TASKS[task].reference(*rounded)

    result = mlviz.check(task, single, seed=seed, quiet=True)
    assert result, str(result)


@pytest.mark.parametrize(
    ("task", "source"),
    [
        (
            "mahalanobis",
            "import numpy as np\ndef mahalanobis(X, Z, L):\n    A, B = X @ L.T, Z @ L.T\n"
            "    D = np.einsum('ia,ia->i', A, A)[:, None] + (B * B).sum(1) - 2 * A @ B.T\n"
            "    return np.sqrt(D.clip(0))",
        ),
        (
            "psd",
            "import numpy as np\ndef project_psd(A):\n    S = (A + A.T) / 2\n"
            "    _, s, V = np.linalg.svd(S)\n    return (S + V.T @ np.diag(s) @ V) / 2 + 0j",
        ),
        ("lmnn", edited("lmnn", ">= 0", "> 0")),
        (  # half of a term at its kink
            "lmnn",
            edited(
                "lmnn",
                "G += mu *",
                "G += mu * np.heaviside(margin + (L@v)@(L@v) - (L@u)@(L@u), .5) *",
            ),
        ),
        ("frank-wolfe", edited("frank-wolfe", "<= lowest", "< lowest")),
    ],
)
def test_other_right_solutions_pass(task, source):
    result = checked(task, source)
    assert result, str(result)


@pytest.mark.parametrize(
    ("task", "old", "new", "hint"),
    [
        ("mahalanobis", " ** 0.5", "", "squared"),
        ("mahalanobis", "L.T @ L", "L @ L.T", "L is transposed"),
        ("mahalanobis", "L.T @ L", "L @ L", ""),
        ("mahalanobis", "for z in Z] for x in X", "for z in X] for x in X", ""),
        ("mahalanobis", "for z in Z] for x in X", "for x in X] for z in Z", "Transpose"),
        ("psd", "    A += A.T.copy()\n    A /= 2\n", "", "not made symmetric"),
        ("psd", "    A /= 2\n", "", "factor"),
        ("psd", "vectors.T", "vectors", "transposed"),
        ("psd", "value > 0", "value < 0", "sign"),
        ("psd", "value > 0", "value > 0.01", "however small"),
        ("lmnn", "return G", "return -G", "The sign of your gradient"),
        ("lmnn", " * 2 *", " *", "factor is lost"),
        ("lmnn", "return G", "return G / 3", "= 0.3333"),
        ("lmnn", "return G", "return G / len(X)", ""),
        ("lmnn", "return G", "return G.T", "Transpose"),
        ("lmnn", "return G", "return G.clip(-1000, 1000)", ""),
        ("lmnn", "L @ ", "L.T @ ", "L is transposed"),
        ("lmnn", "margin + ", "", "margin is missing"),
        ("lmnn", "margin + ", "1 + ", "fixed at 1"),
        ("lmnn", "np.zeros(L.shape)", "np.zeros((len(L), len(L)))", ""),
        ("lmnn", "y[l] != y[i] and", "l != i and l != j and", "Classmates"),
        ("itml", "gamma / (gamma + 1)", "0.5", "only at γ = 1"),
        ("itml", "min(dual, ", "(", "not limited"),
        ("itml", "M @ v @ v.T @ M", "v @ v.T", "along M @ v"),
        ("itml", "dual - alpha", "dual + alpha", "new dual"),
        ("frank-wolfe", "np.sum(B * G)", "-np.sum(B * G)", "highest score"),
        ("frank-wolfe", "(1, -1)", "(1,)", "Only σ = +1"),
        ("frank-wolfe", "scale * ", "", "the scale"),
        ("frank-wolfe", "range(a + 1, ", "range(a, ", "two different"),
        ("frank-wolfe", "(k + 2)", "(k + 1)", "off by one"),
        ("infonce", "wanted) / temperature", "wanted)", "1 / temperature"),
        ("infonce", "            G[a] += slope * Z[i]\n", "", "both an anchor and"),
        ("infonce", "len(anchors)", "n", "not over all rows"),
        ("infonce", "loss -=", "loss +=", "The sign of your loss"),
        ("infonce", "np.logaddexp.reduce(logits)", "np.log(np.exp(logits).sum())", "overflows"),
    ],
)
def test_a_slip_in_a_right_solution_fails_and_is_named(task, old, new, hint):
    for seed in range(2):
        result = checked(task, edited(task, old, new), seed)
        assert not result
        assert hint in result.failure.hint if hint else not result.failure.hint, str(result)


@every_task
def test_each_listed_mistake_fails_and_is_told_from_the_others(task):
    for mistake in TASKS[task].mistakes:
        result = mlviz.check(task, mistake.function, seed=3, quiet=True)
        assert not result and result.failure.hint == mistake.hint


def test_the_report_holds_the_smallest_failing_case_and_it_can_be_pasted():
    sizes = []

    def wrong_from_three(A):
        sizes.append(len(A))
        print("size", len(A))
        return TASKS["psd"].reference(A) + (len(A) >= 3)

    result = mlviz.check("psd", wrong_from_three, quiet=True)
    assert (result.n_cases, result.n_failed) == (len(sizes), sum(size >= 3 for size in sizes))
    *blocks, printed = [text for _, text in result.blocks()]
    case, yours, right = ({"np": np} for _ in blocks)
    for text, names in zip(blocks, (case, yours, right), strict=True):
        exec(text, names)
    assert case["A"].shape == (3, 3) and printed == "size 3"
    np.testing.assert_allclose(right["projection"], TASKS["psd"].reference(case["A"]), atol=1e-6)
    np.testing.assert_allclose(yours["projection"], right["projection"] + 1, atol=2e-6)


@pytest.mark.parametrize(
    ("body", "message", "line"),
    [
        ("B = A\n    return B[7, 7]", "raised IndexError", 4),
        ("B = np.linalg.inv(0 * A)\n    return B", "raised LinAlgError", 3),
        ("return helper(A)\ndef helper(A):\n    return A.nothing", "AttributeError", 5),
        ("B = np.sqrt(-abs(A))\n    return B", "NaN in its projection. NumPy reported", 3),
        ("B = np.exp(9999 * abs(A))\n    return B", "infinity", 3),
        ("if len(A):\n        return A * np.nan\n    return A", "NaN", 4),
        ("if len(A):\n        return A[0]\n    return A", "shape (1, 1), not shape (1,)", 4),
        ("B = A", "returned None", 3),
        ("return [[1, 2], [3]]", "one array of numbers", 3),
        ("return A.astype(str)", "one array of numbers", 3),
        ("return A + 1j", "real, not complex", 3),
        ("raise SystemExit", "SystemExit", 3),
        ("return project_psd(A)", "RecursionError", 3),
    ],
)
def test_a_fault_names_the_students_line(body, message, line):
    source = f"import numpy as np\ndef project_psd(A):\n    {body}\n"
    fault = checked("psd", source).failure.fault
    assert message in fault.message
    assert fault.line[:2] == (line, source.splitlines()[line - 1].strip())
    assert sys.getprofile() is None


def test_a_wrong_signature_and_a_wrong_count_of_results():
    assert "call project_psd(A)" in str(checked("psd", "def project_psd(A, p): pass"))
    result = mlviz.check("itml", lambda M, *_: M, quiet=True)
    assert "3 things (M, slack, dual), not 1" in result.failure.fault.message


def test_lines_are_found_behind_a_decorator_a_partial_and_an_object():
    def fails(A, power=1):
        return A.missing

    class Solver:
        def __call__(self, A):
            return A.missing

    for function in (np.errstate(all="ignore")(fails), functools.partial(fails, power=2), Solver()):
        line = mlviz.check("psd", function, quiet=True).failure.fault.line
        assert line.text == "return A.missing"


@every_task
def test_the_starter_is_not_written_yet(task):
    result = checked(task, TASKS[task].starter)
    assert result.n_failed == result.n_cases and not result.failure.hint
    assert "not written yet" in str(result) and "Line 7" in str(result)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("source", "message", "line"),
    [
        ("\ufeffx = 1\ndef project_psd(A)\n    pass", "SyntaxError", (2, "def project_psd(A)")),
        ("def project_psd(A):\nreturn A", "IndentationError", (2, "return A")),
        ("# é\x0c\u2028\nimport no_such_module", "ModuleNotFound", (2, "import no_such_module")),
        ("project_psd = 3", "must define the function project_psd(A)", None),
        ("#" * 100_001, "longer than", None),
    ],
    ids=["syntax", "indent", "import", "absent", "long"],
)
def test_source_that_gives_no_function(source, message, line, newline):
    with pytest.raises(SourceError) as raised:
        function_from_source("psd", source.replace("\n", newline))
    fault = raised.value.fault
    assert message in fault.message and (fault.line and fault.line[:2]) == line


def test_the_students_text_stays_text():
    text = "````` <img src=x> [a](b) $x$"
    result = checked(
        "psd", f"def project_psd(A):\n    print('```\\n# {text}')\n    assert 0, '{text}'"
    )
    tokens = MarkdownIt().parse(result.markdown())
    assert sum(token.content.count(text) for token in tokens if token.type == "fence") == 3
    assert not any("img" in token.content for token in tokens if token.type != "fence")
    assert text in json.loads(json.dumps(result.as_json()))["message"]


def test_prints_and_warnings_stay_out_of_a_pass(capsys):
    def noisy(A):
        print("x" * 10_000, file=sys.stderr)
        np.log(np.zeros(1))
        return TASKS["psd"].reference(A)

    with warnings.catch_warnings(action="error"):
        assert mlviz.check("project_psd", noisy)
    assert tuple(capsys.readouterr()) == ("✓ The PSD projection: all 29 cases pass.\n", "")


def test_wrong_arguments_are_explained_and_text_is_never_run():
    with pytest.raises(mlviz.InputError, match="must name a task: 'mahalanobis', 'psd'"):
        mlviz.check("PSD", abs)
    with pytest.raises(mlviz.InputError, match="your function itself"):
        mlviz.check("psd", LOOPS["psd"])


def test_a_script_sees_the_report_even_in_an_old_encoding(tmp_path):
    script = "import mlviz\ndef mine(A):\n    return A[0]\nassert mlviz.check('psd', mine)\n"
    (tmp_path / "mine.py").write_text(script)
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [sys.executable, tmp_path / "mine.py"], capture_output=True, env=environment, check=False
    )
    assert b"Line 3, in mine: return A[0]" in done.stdout and b"AssertionError" in done.stderr


def test_the_manual_shows_the_real_report(tmp_path, monkeypatch, capsys):
    page = (SITE / "docs" / "programming.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert f"```text\n{capsys.readouterr().out}```" in page
    assert (tmp_path / "mine.html").exists()


def test_no_other_file_executes_text():
    call = re.compile(r"(?<![\w.])(exec|eval)\(")
    users = [path for path in PACKAGE.rglob("*.py") if call.search(path.read_text("utf-8"))]
    teachers_method = PACKAGE / "methods" / "own_file.py"  # a file named on the command line
    assert sorted(users) == [teachers_method, PACKAGE / "programming" / "source.py"]
