import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlviz.classroom.expression import FUNCTIONS, MAX_ENTRIES, evaluate
from mlviz.errors import InputError

rng = np.random.default_rng(0)
A, B, x = rng.normal(size=(3, 3)), rng.normal(size=(3, 3)), rng.normal(size=3)
NAMES = {"A": A, "B": B, "x": x, "long": np.ones(101), "run": {"error": 0.25}}
UNARY = {"-{}": np.negative, "{}.T": np.transpose, "np.abs({})": np.abs, "{}**2": np.square}
BINARY = {
    "{} + {}": np.add, "{} - {}": np.subtract, "{} * {}": np.multiply, "{} @ {}": np.matmul,
    "maximum({}, {})": np.maximum, "{}.dot({})": np.dot,
}  # fmt: skip


def applied(operations, *operands):
    def apply(form, *given):
        texts, values = zip(*given, strict=True)
        return f"({form.format(*texts)})", operations[form](*values)

    return st.builds(apply, st.sampled_from(list(operations)), *operands)


TEXT_AND_VALUE = st.recursive(
    st.sampled_from([("A", A), ("B", B)]),
    lambda inner: applied(UNARY, inner) | applied(BINARY, inner, inner),
    max_leaves=5,
)
ANY_EXPRESSION = st.recursive(
    st.sampled_from([*NAMES, "0", "2", "-1", "1e308", "None", "np", "'a'", "[]"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from([
            *UNARY, *BINARY, "({})**({})", "({})/({})", "({})[{}]", "({})[{}:, None]", "[{}, {}]",
            "({}) < ({})", "({}).error", "({})({})", "({}).sum(axis={})", "where({0}, {1}, {0})",
            *(name + operands for name in FUNCTIONS for operands in ("({})", "({}, {})")),
        ]),
        inner, inner,
    ),
    max_leaves=6,
)  # fmt: skip


@given(TEXT_AND_VALUE)
def test_it_agrees_with_numpy(case):
    np.testing.assert_allclose(evaluate(case[0], NAMES), case[1])


@settings(max_examples=600)
@given(ANY_EXPRESSION | st.text(max_size=20) | st.text("Ax()[].,:*@-1 ", max_size=12))
def test_anything_gives_a_bounded_array_or_a_message_and_changes_nothing(text):
    before = A.copy(), B.copy(), x.copy()
    try:
        result = evaluate(text, NAMES)
        assert result.dtype == float and result.size <= MAX_ENTRIES
    except InputError as error:
        assert str(error).endswith(".")
    assert all(map(np.array_equal, before, (A, B, x)))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" d2 = np.linalg.norm(A @ x)² ", ((A @ x) ** 2).sum()),
        ("return Aᵀ − B", A.T - B),
        ("A[:, x > 0] * x[x > 0][None, :]", A[:, x > 0] * x[x > 0]),
        ("x.clip(min=0) + np.clip(x, a_min=None, a_max=0)", x),
        ("A.sum(axis=1)[-1]", A[2].sum()),
        ("0.2 < run.error <= 0.25", 1),
        ("d² = float(linalg.norm(np.clip(x, 0, np.inf)))", np.linalg.norm(x.clip(0))),
        ("9**9**9**9", np.inf),
    ],
)
def test_ways_that_people_write(text, value):
    assert evaluate(text, NAMES) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("open('f')", "not among the functions"),
        ("A.__class__", "not allowed"),
        ("A.fill(0)", "not among the functions"),
        ("[i for i in x]", "not allowed"),
        ("import os", "one expression"),
        ("A; B", "one expression"),
        ("sqrt(A, B)", "positional argument"),
        ("y + 1", "Use A, B, x"),
        ("x^2", r"\*\*"),
        ("A(x)", r"\* or @"),
        ("max(x, 0)", "use maximum"),
        ("A @ long", r"\(3, 3\) and \(101,\)"),
        ("x + " * 50 + "x", "200 characters"),
        ("-" * 30 + "x", "20 deep"),
        ("outer(long, long)", "10,000 entries"),
        ("long[:, None] + long", "10,000 entries"),
        ("diag(long)", "10,000 entries"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(text, NAMES)


def test_the_time_is_limited():
    with pytest.raises(InputError, match="too long"):
        evaluate("A + B", NAMES, seconds=-1)
