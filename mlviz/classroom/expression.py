"""One line of NumPy, worked out by walking its syntax tree. Nothing is ever given to `eval`.

Every number is a float, so none grows without bound. The size of a result is checked before it is
computed, which keeps each operation short.
"""

import ast
import math
import operator
import re
import threading
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mlviz.clock import thread_seconds
from mlviz.errors import InputError

MAX_CHARACTERS = 200
MAX_DEPTH = 20
MAX_ENTRIES = 10_000  # of any result on the way
MAX_SECONDS = 0.25  # of processor time
LABEL = re.compile(r"^[\w ²^*]*=(?!=)")
TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "×": "*", "·": "*", "²": "**2", "ᵀ": ".T", "\xa0": " "}
)

_parsing = threading.Lock()  # Python 3.11's parser can fail if two threads use it at once


def _check_size(*lengths: float) -> None:
    if math.prod(max(length, 1) for length in lengths) > MAX_ENTRIES:
        raise InputError(f"A result would have more than {MAX_ENTRIES:,} entries.")


def _entrywise(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(a: Any, b: Any) -> Any:
        try:
            shape = np.broadcast_shapes(np.shape(a), np.shape(b))
        except ValueError:
            raise InputError(f"The shapes {np.shape(a)} and {np.shape(b)} do not match.") from None
        _check_size(*shape)
        return function(np.asarray(a, dtype=float), np.asarray(b, dtype=float))

    return checked


def _matmul(a: Any, b: Any) -> Any:
    left, right = np.shape(a), np.shape(b)
    if not (1 <= len(left) <= 2 and 1 <= len(right) <= 2 and left[-1] == right[0]):
        raise InputError(f"The shapes {left} and {right} do not fit a matrix product.")
    _check_size(*left[:-1], *right[1:])
    return np.asarray(a, dtype=float) @ np.asarray(b, dtype=float)


def _diag(a: Any) -> Any:
    _check_size(len(a), len(a) if np.ndim(a) == 1 else 1)
    return np.diag(a)


def _clip(a: Any, min: Any = None, max: Any = None) -> Any:
    a = a if min is None else _entrywise(np.maximum)(a, min)
    return a if max is None else _entrywise(np.minimum)(a, max)


def _where(condition: Any, a: Any, b: Any) -> Any:
    _check_size(*np.broadcast_shapes(*map(np.shape, (condition, a, b))))
    return np.where(condition, a, b)


def _whole(number: Any) -> int | None:
    if number is not None and (np.ndim(number) or not float(number).is_integer()):
        raise InputError("An index or an axis must be a whole number.")
    return None if number is None else int(number)


def _reducing(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, axis=None: function(a, axis=_whole(axis))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda a: np.abs(a),
    "clip": _clip,
    "diag": _diag,
    "dot": _matmul,
    "float": lambda a: np.asarray(a).item(),
    "inner": lambda a, b: _matmul(a, np.transpose(b)),
    "matmul": _matmul,
    "max": _reducing(np.max),
    "maximum": _entrywise(np.maximum),
    "mean": _reducing(np.mean),
    "min": _reducing(np.min),
    "minimum": _entrywise(np.minimum),
    "multiply": _entrywise(np.multiply),
    "norm": lambda a, ord=None, axis=None: np.linalg.norm(a, _whole(ord), _whole(axis)),
    "outer": lambda a, b: _matmul(np.reshape(a, (-1, 1)), np.reshape(b, (1, -1))),
    "power": _entrywise(np.power),
    "sqrt": lambda a: np.sqrt(np.asarray(a, dtype=float)),
    "square": lambda a: np.square(np.asarray(a, dtype=float)),
    "subtract": _entrywise(np.subtract),
    "sum": _reducing(np.sum),
    "trace": lambda a: np.trace(a),
    "transpose": lambda a: np.transpose(a),
    "where": _where,
}
MODULES = ("np", "numpy", "np.linalg", "numpy.linalg", "linalg")
OPERATORS: dict[type, Callable[..., Any]] = {ast.MatMult: _matmul} | {
    kind: _entrywise(function)
    for kind, function in {
        ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
        ast.Div: operator.truediv, ast.Pow: operator.pow, ast.Lt: operator.lt,
        ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Eq: operator.eq,
        ast.NotEq: operator.ne,
    }.items()
}  # fmt: skip


def parse(text: str) -> ast.expr:
    """A leading `name =` or `return` is skipped, since people paste whole lines."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"One line may have at most {MAX_CHARACTERS} characters.")
    try:
        with _parsing, warnings.catch_warnings(action="ignore"):
            body = ast.parse(LABEL.sub("", text).translate(TYPOGRAPHY).strip()).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(
            f"This is not valid Python: {getattr(error, 'msg', 'too deep')}."
        ) from None
    match body:
        case [ast.Expr(tree) | ast.Return(ast.expr() as tree)]:
            if _depth(tree) > MAX_DEPTH:
                raise InputError(f"Operations may be nested at most {MAX_DEPTH} deep.")
            return tree
        case [ast.Assign()]:
            raise InputError("Write one expression, with no assignment. To compare, use ==.")
    raise InputError("Write one expression, such as A @ (x + z).")


def _depth(node: ast.AST) -> int:
    return isinstance(node, ast.expr) + max(map(_depth, ast.iter_child_nodes(node)), default=0)


def evaluate(text: str, names: Mapping[str, Any], seconds: float = MAX_SECONDS) -> Any:
    """A float array, perhaps with no axes. `a.b` looks up b if the name a holds a mapping."""
    walker = _Walker(names, thread_seconds() + seconds)
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return np.asarray(walker.number(parse(text)), dtype=float)
    except InputError:
        raise
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        cause = str(error).rpartition("() ")[2].rstrip(". ")
        raise InputError(f"This cannot be worked out: {cause[:120]}.") from None


class _Walker:
    def __init__(self, names: Mapping[str, Any], deadline: float) -> None:
        self.names, self.deadline = names, deadline

    def number(self, node: ast.expr) -> Any:
        value = self.value(node)
        if value is None or isinstance(value, Mapping):
            raise InputError(f"{ast.unparse(node)} is not a number or an array.")
        return value

    def optional(self, node: ast.expr | None) -> Any:
        absent = node is None or (isinstance(node, ast.Constant) and node.value is None)
        return None if node is None or absent else self.number(node)

    def value(self, node: ast.expr) -> Any:
        if thread_seconds() > self.deadline:
            raise InputError("This takes too long to work out.")
        match node:
            case ast.Constant(int(number) | float(number)):
                return float(number)
            case ast.Name(name):
                return _look_up(name, self.names)
            case ast.Attribute(ast.Name(owner), name) if isinstance(self.names.get(owner), Mapping):
                return _look_up(name, self.names[owner])
            case ast.Attribute(ast.Name("np" | "numpy"), "inf"):
                return math.inf
            case ast.Attribute(array, "T"):
                return np.transpose(self.number(array))
            case ast.Attribute(ast.Name(owner)) if owner not in (*self.names, *MODULES):
                return _look_up(owner, self.names)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return self.number(operand) * (-1.0 if isinstance(sign, ast.USub) else 1.0)
            case ast.BinOp(op=ast.BitXor()):
                raise InputError("In Python a power is written **, not ^.")
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return OPERATORS[type(op)](self.number(left), self.number(right))
            case ast.Compare(left, ops, rest) if all(type(op) in OPERATORS for op in ops):
                values, holds = [self.number(side) for side in (left, *rest)], np.True_
                for comparison, a, b in zip(ops, values, values[1:], strict=False):
                    holds = _entrywise(np.logical_and)(holds, OPERATORS[type(comparison)](a, b))
                return holds
            case ast.List(items):
                entries = [self.number(item) for item in items]
                _check_size(sum(map(np.size, entries)))
                return np.array(entries, dtype=float)
            case ast.Subscript(array, index):
                parts = index.elts if isinstance(index, ast.Tuple) else [index]
                return np.asarray(self.number(array))[tuple(map(self.index, parts))]
            case ast.Call():
                return self.call(node)
        raise InputError(f"{ast.unparse(node)[:60]} is not allowed here.")

    def index(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Slice):
            return slice(*(_whole(self.optional(n)) for n in (node.lower, node.upper, node.step)))
        value = self.optional(node)
        return value if np.ndim(value) and value.dtype == bool else _whole(value)

    def call(self, node: ast.Call) -> Any:
        operands = list(node.args)
        match node.func:
            case ast.Name(name):
                pass
            case ast.Attribute(owner, name):  # np.sum(a), or a.sum()
                operands = operands if ast.unparse(owner) in MODULES else [owner, *operands]
            case _:
                raise InputError("Only functions can be called. A product is written * or @.")
        if name not in FUNCTIONS:
            product = " A product is written * or @." * (name in self.names)
            raise InputError(f"{name} is not among the functions {', '.join(FUNCTIONS)}.{product}")
        if name in ("max", "min") and len(operands) > 1 and isinstance(node.func, ast.Name):
            raise InputError(f"To compare entry by entry, use {name}imum.")
        named = {str(key.arg).removeprefix("a_"): self.optional(key.value) for key in node.keywords}
        first = [self.number(operand) for operand in operands[:1]]
        return FUNCTIONS[name](*first, *map(self.optional, operands[1:]), **named)


def _look_up(name: str, names: Mapping[str, Any]) -> Any:
    if name not in names:
        raise InputError(f"There is no {name} here. Use {', '.join(names)}.")
    return names[name]
