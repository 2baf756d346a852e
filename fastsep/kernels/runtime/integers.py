"""`min`, `max`, `int` and `in` for integers.

numba has these in Python, and compiling any of them loads all that it knows of numpy. These take
their place in kernels, and leave other users of numba alone.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils, imputils
from numba.core.typing import templates

TYPING, LOWERING = templates.Registry(), imputils.Registry("fastsep")

_INT, _BOOL = types.int64, types.boolean
_ROWS = [types.UniTuple(_INT, length) for length in range(2, 9)]


def _define(function: Any, signatures: list[Any], emit: Callable[..., Any]) -> None:
    """It serves arguments of exactly these types, so that nothing is converted."""
    by_arguments = {signature.args: signature for signature in signatures}

    def marker() -> None:
        """What the code is registered under, in the place of `function`."""

    class Template(templates.AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, args: Any, kwargs: Any) -> Any:
            return by_arguments.get(tuple(map(types.unliteral, args)))

        def get_impl_key(self, signature: Any) -> Any:
            return marker

    TYPING.register_global(function, types.Function(Template))
    LOWERING.lower(marker, types.VarArg(types.Any))(
        lambda context, builder, signature, args: emit(builder, *args)
    )


def _extreme(comparison: str, builder: Any, *values: Any) -> Any:
    return functools.reduce(
        lambda a, b: builder.select(builder.icmp_signed(comparison, b, a), b, a), values
    )


def _contains(builder: Any, row: Any, value: Any) -> Any:
    matches = [builder.icmp_signed("==", value, v) for v in cgutils.unpack_tuple(builder, row)]
    return functools.reduce(builder.or_, matches)


_define(min, [_INT(*row) for row in _ROWS], functools.partial(_extreme, "<"))
_define(max, [_INT(*row) for row in _ROWS], functools.partial(_extreme, ">"))
_define(int, [_INT(_INT), _INT(_BOOL)], lambda builder, x: builder.zext(x, cgutils.intp_t))
_define(operator.contains, [_BOOL(row, _INT) for row in _ROWS], _contains)
