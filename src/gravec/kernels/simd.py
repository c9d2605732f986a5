"""Short float32 vectors that live in registers, for use inside kernels.

LLVM lowers them to whatever the CPU has. ``zeros(n)`` makes a vector of ``n`` lanes; ``+ - * /``
and the functions here work lane by lane, also against a scalar. ``load`` and ``store`` address a
contiguous float32 array by its flat offset, with no bounds check.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from gravec.arrays import Array
from gravec.kernels.jit import intrinsic

LANES = 16
# AVX-512's registers hold 32 vectors of ``LANES``. Those of AVX2 and NEON hold 8.
MANY_REGISTERS = bool(binding.get_host_cpu_features().get("avx512f"))
# Adding this to a small float32 rounds it to a whole number, held in the sum's lowest bits.
ROUNDER = 1.5 * 2**23
_F32, _I32 = ir.FloatType(), ir.IntType(32)


def padded(dim: int) -> int:
    """The smallest whole number of vectors, in floats, that holds ``dim``."""
    return -(-dim // LANES) * LANES


def aligned_zeros(rows: int, width: int, dtype: Any = np.float32) -> Array:
    """An array of zeros that starts on a cache line."""
    raw = np.zeros(rows * width + 64, dtype)
    skip = -raw.ctypes.data % 64 // raw.itemsize
    return raw[skip : skip + rows * width].reshape(rows, width)


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"Vector{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_F32, vector.lanes))


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(lanes))(lanes))


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors of the result's length, scalars repeated in every lane."""

    def convert(kind: Any, value: Any) -> Any:
        if isinstance(kind, Vector):
            return value
        scalar = context.cast(builder, value, kind, types.float32)
        one = builder.insert_element(ir.VectorType(_F32, 1)(ir.Undefined), scalar, _I32(0))
        return _shuffle(builder, one, one, [0] * signature.return_type.lanes)

    return [convert(*pair) for pair in zip(signature.args, values, strict=True)]


def _llvm(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    declaration = ir.FunctionType(kind, [kind] * len(vectors))
    full_name = f"llvm.{name}.v{kind.count}f32"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, declaration, full_name), vectors
    )


def _generator(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_as_vectors(context, builder, signature, values))

    return generate


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> tuple[Any, Callable[..., Any]]:
    return next(kind for kind in kinds if isinstance(kind, Vector))(*kinds), _generator(emit)


def _define(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Teach a Python operator of two arguments to take vectors and scalars."""

    @type_callable(function)
    def _(typing: Any) -> Callable[..., Any]:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, Vector)), None)

    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(_generator(emit))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(
        array.data, [context.cast(builder, values[1], signature.args[1], types.intp)]
    )


def _holds(array: Any, dtype: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == dtype and array.layout == "C"


@intrinsic
def zeros(typing: Any, lanes: Any) -> Any:
    """A vector of zeros. ``lanes`` is a constant."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    count = lanes.literal_value
    return Vector(count)(lanes), lambda *_: ir.VectorType(_F32, count)([0.0] * count)


@intrinsic
def load(typing: Any, array: Any, offset: Any, like: Any) -> Any:
    """The floats from ``offset`` on, as many as the vector ``like`` has lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, values[2].type.as_pointer()), align=4)

    return (like(array, offset, like), generate) if _holds(array, types.float32) else None


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector from ``offset`` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=4)

    return (types.void(array, offset, vector), generate) if _holds(array, types.float32) else None


@intrinsic
def load_bytes(typing: Any, array: Any, offset: Any, like: Any) -> Any:
    """``load`` from an int8 array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.VectorType(ir.IntType(8), like.lanes)
        address = builder.bitcast(_address(context, builder, signature, values), kind.as_pointer())
        return builder.sitofp(builder.load(address, align=1), values[2].type)

    return (like(array, offset, like), generate) if _holds(array, types.int8) else None


@intrinsic
def store_bytes(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """``store`` to an int8 array, rounding lanes that lie from -127 to 127."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        shifted = builder.fadd(values[2], values[2].type([ROUNDER] * vector.lanes))
        bits = builder.bitcast(shifted, ir.VectorType(_I32, vector.lanes))
        low = builder.trunc(bits, ir.VectorType(ir.IntType(8), vector.lanes))
        address = _address(context, builder, signature, values)
        builder.store(low, builder.bitcast(address, low.type.as_pointer()), align=1)

    return (types.void(array, offset, vector), generate) if _holds(array, types.int8) else None


def _prefetching(write: bool, array: Any, offset: Any) -> tuple[Any, Callable[..., Any]]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        declaration = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, declaration, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(int(write)), _I32(3), _I32(1)])

    return types.void(array, offset), generate


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start to fetch the cache line of an item of any contiguous array. It cannot fault."""
    return _prefetching(False, array, offset)


@intrinsic
def prefetch_to_write(typing: Any, array: Any, offset: Any) -> Any:
    """``prefetch``, and take the line away from the other cores, as a store would have to."""
    return _prefetching(True, array, offset)


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, fused where the CPU can."""
    return _lanewise(lambda builder, *vectors: _llvm(builder, "fmuladd", *vectors), a, b, c)


@intrinsic
def magnitude(typing: Any, a: Any) -> Any:
    """The absolute value."""
    return _lanewise(lambda builder, vector: _llvm(builder, "fabs", vector), a)


@intrinsic
def root(typing: Any, a: Any) -> Any:
    """The square root."""
    return _lanewise(lambda builder, vector: _llvm(builder, "sqrt", vector), a)


@intrinsic
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """``then if a < b else otherwise``."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _lanewise(emit, a, b, then, otherwise)


@intrinsic
def float_with_bits(typing: Any, a: Any) -> Any:
    """The floats whose bit patterns are the whole numbers in ``a``."""

    def emit(builder: Any, vector: Any) -> Any:
        whole = builder.fptosi(vector, ir.VectorType(_I32, vector.type.count))
        return builder.bitcast(whole, vector.type)

    return _lanewise(emit, a)


def _reduction(combine: Callable[..., Any], vector: Any) -> tuple[Any, Callable[..., Any]]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (value,) = values
        while (half := value.type.count // 2) > 0:
            parts = list(range(half)), list(range(half, 2 * half))
            value = combine(builder, *(_shuffle(builder, value, value, part) for part in parts))
        return builder.extract_element(value, _I32(0))

    return types.float32(vector), generate


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, whose number is a power of two."""
    return _reduction(ir.IRBuilder.fadd, vector)


@intrinsic
def largest(typing: Any, vector: Any) -> Any:
    """The largest lane."""
    return _reduction(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), y, x), vector)


@intrinsic
def totals(typing: Any, vectors: Any) -> Any:
    """A vector whose lanes are the sums of a tuple of as many vectors."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        level = cgutils.unpack_tuple(builder, values[0])
        # Each round adds a lane to the one ``gap`` away and interleaves two vectors in the room
        # gained. Gaps within 128 bits come first, because those shuffles are the cheapest.
        lanes, gap = len(level), 1
        while len(level) > 1:
            own = [i + lanes if i & gap else i for i in range(lanes)]
            partner = [i ^ gap for i in own]
            level = [
                builder.fadd(_shuffle(builder, a, b, own), _shuffle(builder, a, b, partner))
                for a, b in zip(level[::2], level[1::2], strict=True)
            ]
            gap *= 2
        return level[0]

    return vectors.dtype(vectors), generate


@intrinsic
def scalar(typing: Any, array: Any, offset: Any) -> Any:
    """One item of a contiguous array, without the cost of allowing for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values))

    return array.dtype(array, offset), generate


@intrinsic
def choose(typing: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    """``then if condition else otherwise`` for whole numbers, never compiled to a branch."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), generate
