"""Words: one bit for each lane, held in an LLVM vector of int64 limbs.

`|`, `&` and `~` on a 512-bit word are one instruction with AVX-512, and LLVM splits them for
narrower machines. A span of words, one for each node, is a bit plane.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from fastsep.kernels.runtime.span import Span, SpanType, address_of, make_span, primitive

Word: TypeAlias = Any

_I64 = ir.IntType(64)


class WordType(types.Type):  # type: ignore[misc]
    """A word, as numba sees it. Its memory must be aligned to its size."""

    def __init__(self, lanes: int) -> None:
        self.lanes, self.limbs = lanes, lanes // 64
        super().__init__(f"Word{lanes}")


@register_model(WordType)
class _WordModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, word: WordType) -> None:
        super().__init__(manager, word, ir.VectorType(_I64, word.limbs))


def _define_binary(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: a if isinstance(a, WordType) else None)
    lower_builtin(operation, WordType, WordType)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args)
    )


_define_binary(operator.or_, "or_")
_define_binary(operator.ior, "or_")
_define_binary(operator.and_, "and_")
_define_binary(operator.iand, "and_")
type_callable(operator.invert)(lambda _: lambda a: a if isinstance(a, WordType) else None)
lower_builtin(operator.invert, WordType)(lambda context, builder, _, args: builder.not_(args[0]))


def _no_lanes(typing: Any, plane: Any) -> Any:
    return plane.element(plane), lambda context, *_: context.get_constant_null(plane.element)


@primitive(_no_lanes)
def no_lanes(plane: Span) -> Word:
    """The word of zeros, at the width of `plane`."""


def _any_lane(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        nonzero = builder.icmp_unsigned("!=", args[0], context.get_constant_null(word))
        return cgutils.is_not_null(builder, builder.bitcast(nonzero, ir.IntType(word.limbs)))

    return types.boolean(word), emit


@primitive(_any_lane)
def any_lane(word: Word) -> bool:  # type: ignore[empty-body]
    """Whether any bit is set."""


def _limbs(typing: Any, plane: Any, index: Any) -> Any:
    result = SpanType(types.int64)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.bitcast(address_of(context, builder, *args), _I64.as_pointer())
        return make_span(context, builder, result, start, _I64(plane.element.limbs))

    return result(plane, types.int64), emit


@primitive(_limbs)
def limbs(plane: Span, index: int) -> Span:  # type: ignore[empty-body]
    """The word `plane[index]` as a span of int64, through which single lanes are reached."""


def _on_bits(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    def generate(typing: Any, bits: Any) -> Any:
        return types.int64(types.int64), lambda context, builder, _, args: emit(builder, args[0])

    return primitive(generate)(lambda bits: bits)


# The index of the lowest and of the highest set bit of a nonzero integer, and how many are set.
lowest_bit = _on_bits(lambda builder, bits: builder.cttz(bits, cgutils.true_bit))
highest_bit = _on_bits(
    lambda builder, bits: builder.xor(builder.ctlz(bits, cgutils.true_bit), _I64(63))
)
bit_count = _on_bits(lambda builder, bits: builder.ctpop(bits))


def _choose(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), emit


@primitive(_choose)
def choose(condition: bool, if_true: int, if_false: int) -> int:  # type: ignore[empty-body]
    """One of two integers, with no branch. LLVM may turn any other way to write this into one."""
