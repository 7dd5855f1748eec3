"""Short vectors for numba's kernels, on which the processor works with single instructions.

numba turns only long loops into such instructions, and a row of 20 features is too short for it.
Here `load(A, i, a, 8)` is the vector A[i, a:a + 8], and +, − and * work on all its entries at once.
LLVM, numba's compiler, cuts a vector into whatever pieces the processor has.

This is plumbing: the kernels' twins say the same in NumPy. It needs numba, and checks no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]  # it comes with numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

FUSED = ("reassoc", "contract")  # as in mlviz.jit


class Vector(types.Type):
    """To numba, the type of `count` floats that are held in registers."""

    def __init__(self, entry: Any, count: int) -> None:
        self.entry, self.count = entry, count
        super().__init__(f"Vector({entry}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        entry = manager.lookup(vector.entry).get_value_type()
        super().__init__(manager, vector, ir.VectorType(entry, vector.count))


def _read(context: Any, builder: Any, kind: Any, array: Any, *index: Any) -> Any:
    return builder.load(_pointer(context, builder, kind, array, *index))


def _pointer(context: Any, builder: Any, kind: Any, array: Any, *index: Any) -> Any:
    array = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, array, index)


def _address(context: Any, builder: Any, kind: Any, start: Any, count: int) -> Any:
    """Of the vector A[i, a:a + count], where `start` holds A, i and a."""
    vector = context.get_value_type(Vector(kind.dtype, count))
    return builder.bitcast(_pointer(context, builder, kind, *start), vector.as_pointer())


def _eight_indices(context: Any, builder: Any, kind: Any, rows: Any, place: Any) -> list[Any]:
    places = (builder.add(place, place.type(n)) for n in range(8))
    found = (_read(context, builder, kind, rows, each) for each in places)
    return [context.cast(builder, row, kind.dtype, types.intp) for row in found]


@intrinsic(prefer_literal=True)
def load(_: Any, A: Any, i: Any, a: Any, count: Any) -> Any:
    """A[i, a:a + count], for a C-contiguous A and a constant count."""
    if A.layout != "C" or not isinstance(count, types.IntegerLiteral):
        return None
    vector = Vector(A.dtype, count.literal_value)

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(_address(context, builder, A, given[:3], vector.count), align=1)

    return vector(A, types.intp, types.intp, count), build


@intrinsic
def store(_: Any, A: Any, i: Any, a: Any, vector: Any) -> Any:
    """A[i, a:a + count] = vector."""
    if A.layout != "C" or A.dtype != vector.entry:
        return None

    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[3], _address(context, builder, A, given[:3], vector.count), align=1)

    return types.none(A, types.intp, types.intp, vector), build


@intrinsic(prefer_literal=True)
def full(_: Any, value: Any, count: Any) -> Any:
    """A vector of `count` copies of a float."""
    if not isinstance(value, types.Float) or not isinstance(count, types.IntegerLiteral):
        return None
    vector = Vector(value, count.literal_value)

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        blank = context.get_value_type(vector)(None)
        first = builder.insert_element(blank, given[0], ir.IntType(32)(0))
        zeros = ir.VectorType(ir.IntType(32), vector.count)(None)
        return builder.shuffle_vector(first, blank, zeros)

    return vector(value, count), build


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the entries."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        entry = context.get_value_type(vector.entry)
        name = f"llvm.vector.reduce.fadd.v{vector.count}f{vector.entry.bitwidth}"
        kind = ir.FunctionType(entry, [entry, given[0].type])
        add = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add, [entry(-0.0), given[0]], fastmath=FUSED)

    return vector.entry(vector), build


@intrinsic
def pick(_: Any, values: Any, rows: Any, place: Any) -> Any:
    """values[rows[place:place + 8]]."""
    vector = Vector(values.dtype, 8)

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        result = context.get_value_type(vector)(None)
        for n, row in enumerate(_eight_indices(context, builder, rows, *given[1:])):
            value = _read(context, builder, values, given[0], row)
            result = builder.insert_element(result, value, ir.IntType(32)(n))
        return result

    return vector(values, rows, types.intp), build


@intrinsic
def dot_rows(_: Any, B: Any, i: Any, A: Any, rows: Any, place: Any) -> Any:
    """A[rows[place:place + 8]] @ B[i], for C-contiguous arrays whose width is a multiple of 8."""
    if A.layout != "C" or B.layout != "C" or A.dtype != B.dtype:
        return None
    vector = Vector(A.dtype, 8)

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        def piece(kind: Any, array: Any, row: Any, a: Any) -> Any:
            return builder.load(_address(context, builder, kind, (array, row, a), 8), align=1)

        zeros, whole = context.get_value_type(vector)(None), given[1].type
        others = _eight_indices(context, builder, rows, *given[3:])
        sums = [cgutils.alloca_once_value(builder, zeros) for _ in others]
        width = builder.extract_value(context.make_array(A)(context, builder, given[2]).shape, 1)
        with cgutils.for_range_slice(builder, whole(0), width, whole(8)) as (a, _):
            own = piece(B, given[0], given[1], a)
            for row, so_far in zip(others, sums, strict=True):
                product = builder.fmul(own, piece(A, given[2], row, a), flags=FUSED)
                builder.store(builder.fadd(builder.load(so_far), product, flags=FUSED), so_far)
        return _totals(builder, [builder.load(each) for each in sums])

    return vector(B, types.intp, A, rows, types.intp), build


def _totals(builder: Any, vectors: list[Any]) -> Any:
    """The sums of 8 vectors as one vector. Each round adds neighbours, and joins two vectors."""
    even, odd = (ir.VectorType(ir.IntType(32), 8)(list(range(n, 16, 2))) for n in (0, 1))
    while len(vectors) > 1:
        vectors = [
            builder.fadd(builder.shuffle_vector(u, v, even), builder.shuffle_vector(u, v, odd))
            for u, v in zip(vectors[::2], vectors[1::2], strict=True)
        ]
    return vectors[0]


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest 1 among 64 bits."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.cttz(given[0], cgutils.false_bit)

    return types.int64(types.int64), build


def _entrywise(make: Callable[..., Any], result: Any = None) -> Any:
    """A function of two vectors of one type. It gives a third, unless `result` is another type."""

    @intrinsic
    def function(_: Any, u: Any, v: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            return make(builder, *given)

        return ((result or u)(u, v), build) if isinstance(u, Vector) and u == v else None

    return function


def _comparison(sign: str) -> Any:
    """For two vectors of 64: an integer whose bit b says whether `u[b] sign v[b]`."""
    return _entrywise(
        lambda builder, u, v: builder.bitcast(builder.fcmp_ordered(sign, u, v), ir.IntType(64)),
        types.int64,
    )


def _choice(sign: str) -> Any:
    return _entrywise(lambda builder, u, v: builder.select(builder.fcmp_ordered(sign, u, v), v, u))


def _arithmetic(symbol: Any, instruction: str) -> None:
    """Give an operator, such as +, its meaning for two vectors."""

    @type_callable(symbol)
    def result_type(_: Any) -> Any:
        return lambda u, v: u if isinstance(u, Vector) and u == v else None

    @lower_builtin(symbol, Vector, Vector)
    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return getattr(builder, instruction)(*given, flags=FUSED)


below, differs = _comparison("<"), _comparison("!=")
maximum, minimum = _choice("<"), _choice(">")  # a NaN in the first vector stays
_arithmetic(operator.add, "fadd")
_arithmetic(operator.iadd, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
