"""Explicit vector operations for the Numba kernels.

Numba will not vectorise a loop that reads and writes eight bit planes, or one that adds under a bit mask.
These intrinsics emit LLVM vector instructions directly, and LLVM lowers them to what the processor has
(AVX-512, AVX2 or NEON). Indices are flat element offsets into contiguous arrays, and are not checked.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WORDS = 8
BITS = 64 * WORDS
# The words in a lane, which is what training works on: 256 bits, or 512 with AVX-512, with the same result.
# Eight planes of lanes must fit in the registers.
LANE = WORDS if "+avx512f" in (config.CPU_FEATURES or codegen.get_host_cpu_features()) else WORDS // 2

_WORD = ir.IntType(64)
_BITS = ir.VectorType(_WORD, WORDS)
_LANE = ir.VectorType(_WORD, LANE)
_FLOATS = ir.VectorType(ir.FloatType(), 64)
_BYTES = ir.VectorType(ir.IntType(8), 64)
_MASK = ir.VectorType(ir.IntType(1), 64)


class _Vector(types.Type):
    """The Numba type of an LLVM vector."""


bits_type, lane_type, floats_type = _Vector("512 bits"), _Vector("a lane"), _Vector("64 floats")
_VECTORS = {bits_type: _BITS, lane_type: _LANE, floats_type: _FLOATS}


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    """The data model that tells Numba which LLVM vector stands for a `_Vector`."""

    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTORS[kind])


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    """Emit a pointer, typed as `vector`, to element args[1] of the array args[0]."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


def _splat(builder: Any, value: Any, vector: Any) -> Any:
    """Emit a vector that has `value` in every element."""
    first = builder.insert_element(ir.Constant(vector, None), value, ir.Constant(ir.IntType(32), 0))
    zero_indices = ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)
    return builder.shuffle_vector(first, first, zero_indices)


def _loader(kind: Any) -> Any:
    """Return an intrinsic that loads a vector of this `kind` from an array at a flat index."""

    @intrinsic
    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_address(context, builder, signature, args, _VECTORS[kind]), align=1)

        return kind(array, types.intp), emit

    return load


load_bits, load_lane, load_floats = _loader(bits_type), _loader(lane_type), _loader(floats_type)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write the vector `value` into `array` at a flat index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args, args[2].type), align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, value), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any, count: Any) -> Any:
    """Ask for `count` elements of `array` from a flat index to be brought into the cache, without waiting."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start, number = _address(context, builder, signature, args, ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [start.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        size = builder.mul(args[2], _WORD(array.dtype.bitwidth // 8))
        with cgutils.for_range_slice(builder, _WORD(0), size, _WORD(64)) as (byte, _):
            # To read, to keep in every level of the cache, and as data.
            builder.call(function, [builder.gep(start, [byte]), number(0), number(3), number(1)])
        return context.get_dummy_value()

    return types.void(array, types.intp, types.intp), emit


@intrinsic
def nonzero_bytes(_: Any, array: Any, index: Any) -> Any:
    """Return a word with a bit set for each of the 64 bytes at a flat index that is not 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        found = builder.load(_address(context, builder, signature, args, _BYTES), align=1)
        return builder.bitcast(cgutils.is_not_null(builder, found), _WORD)

    return types.uint64(array, types.intp), emit


@intrinsic
def no_bits(_: Any) -> Any:
    return bits_type(), lambda *_: ir.Constant(_BITS, None)


@intrinsic
def empty_lane(_: Any) -> Any:
    return lane_type(), lambda *_: ir.Constant(_LANE, None)


@intrinsic
def no_floats(_: Any) -> Any:
    return floats_type(), lambda *_: ir.Constant(_FLOATS, None)


@intrinsic
def any_bit(_: Any, bits: Any) -> Any:

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = builder.bitcast(args[0], ir.IntType(64 * args[0].type.count))
        return cgutils.is_not_null(builder, whole)

    return types.boolean(bits), emit


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def add_where(_: Any, sums: Any, mask: Any, addend: Any) -> Any:
    """Return `sums` with `addend` (one float or 64) added to the floats whose bit is set in `mask`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[2] if addend == floats_type else _splat(builder, args[2], _FLOATS)
        return builder.select(builder.bitcast(args[1], _MASK), builder.fadd(args[0], vector), args[0])

    return floats_type(sums, types.uint64, addend if addend == floats_type else types.float32), emit


@intrinsic
def between(_: Any, floats: Any, low: Any, high: Any) -> Any:
    """Return a word with a bit set for each float in [low, high]. NaN is in no range."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.fcmp_ordered(">=", args[0], _splat(builder, args[1], _FLOATS))
        below = builder.fcmp_ordered("<=", args[0], _splat(builder, args[2], _FLOATS))
        return builder.bitcast(builder.and_(above, below), _WORD)

    return types.uint64(floats, types.float32, types.float32), emit


def _define_operator(symbol: Any, instruction: str) -> None:
    """Let kernels use the operator `symbol` on bit vectors, as the LLVM `instruction`."""

    @type_callable(symbol)
    def _(_: Any) -> Any:
        return lambda left, right=None: (
            left if left in (bits_type, lane_type) and right in (left, None) else None
        )

    for kind in (bits_type, lane_type):
        operands = [kind] if symbol is operator.invert else [kind, kind]
        lower_builtin(symbol, *operands)(
            lambda context, builder, _, args: getattr(builder, instruction)(*args)
        )


_define_operator(operator.and_, "and_")
_define_operator(operator.or_, "or_")
_define_operator(operator.xor, "xor")
_define_operator(operator.invert, "not_")
