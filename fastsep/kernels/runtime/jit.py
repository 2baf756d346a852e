"""The two decorators: `kernel` for what Python calls, and `step` for what kernels call."""

from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numba
from numba import types

from fastsep.core.loading import LOADING
from fastsep.kernels.runtime.bundle import Bundle
from fastsep.kernels.runtime.cache import KernelCache

P = ParamSpec("P")
R = TypeVar("R")

# Not `parallel=True`, which aborts when called from two threads: threads are the engine's job.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def step(function: Callable[P, R]) -> Callable[P, R]:
    """A part of a kernel. It is inlined, so naming a step costs nothing at run time."""
    dispatcher = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    template = dispatcher.get_call_template
    # Otherwise numba compiles a step anew for every constant that is passed to it.
    dispatcher.get_call_template = lambda args, kws: template(
        tuple(map(types.unliteral, args)), kws
    )
    return cast(Callable[P, R], dispatcher)


class Kernel(Generic[P, R]):
    """A function of bundles and integers that runs without the GIL, compiled at its first call."""

    def __init__(self, function: Callable[P, R], name: str | None = None) -> None:
        # Machine code is linked by this name, so kernels from one factory must differ in it.
        function.__qualname__ = name or function.__name__
        self._dispatcher = numba.njit(**_OPTIONS)(function)
        self._dispatcher._cache = KernelCache(function.__qualname__)
        self._entries: dict[tuple[type, ...], Callable[P, R]] = {}

    def entry(self, *classes: type) -> Callable[P, R]:
        """The machine code for arguments of exactly these classes, which it does not check."""
        if classes not in self._entries:
            signature = tuple(map(_numba_type, classes))
            with LOADING:
                self._entries[classes] = self._dispatcher.compile(signature)
        return self._entries[classes]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.entry(*map(type, args))(*args, **kwargs)


kernel = Kernel


def _numba_type(cls: type) -> Any:
    if cls is int:
        return types.int64
    if issubclass(cls, Bundle):
        return cls.numba_type
    raise TypeError(f"a kernel takes bundles and ints, not {cls.__name__}")
