"""The decorators: `kernel` for what Python calls, and `step` for what kernels call."""

import functools
import inspect
import logging
import sys
from collections.abc import Callable, Iterable
from typing import Any, Generic, ParamSpec, TypeVar

from numba import types
from numba.extending import lower_builtin, type_callable

from fastsep.core.loading import LOADING
from fastsep.kernels.runtime import cache, machine
from fastsep.kernels.runtime.bundle import Bundle
from fastsep.kernels.runtime.positions import Positions
from fastsep.kernels.runtime.translation import module_of, translate

P = ParamSpec("P")
R = TypeVar("R")
Classes = tuple[type, ...]

_has_warned = False


def _declare(declaration: Callable[..., Any], choose: Callable[[Any], Callable[..., Any]]) -> None:
    """Let kernels call `declaration`. `choose` gives the code, from the types of the arguments."""

    @functools.wraps(declaration)
    def signature_for(*args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(declaration).bind(*args, **kwargs).args
        # As plain types, or a step would be translated anew for every constant that it is given.
        return translate(choose(given), tuple(map(types.unliteral, given)), True).signature

    def emit_call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        callee = translate(choose(signature.args), signature.args, True)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, args)

    type_callable(declaration)(lambda _: signature_for)
    lower_builtin(declaration, types.VarArg(types.Any))(emit_call)


def step(function: Callable[P, R]) -> Callable[P, R]:
    """A part of a kernel. It is inlined, so naming a step costs nothing at run time."""
    _declare(function, lambda _: function)
    return function


def either(*steps: Callable[..., Any]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Declare a step that is one of several, by the class of its first argument, a named tuple."""
    by_class = {next(iter(each.__annotations__.values())): each for each in steps}

    def declare(declaration: Callable[P, R]) -> Callable[P, R]:
        _declare(declaration, lambda arguments: by_class[arguments[0].instance_class])
        return declaration

    return declare


class Kernel(Generic[P, R]):
    """A function of bundles and integers that runs without the GIL, compiled at its first call."""

    def __init__(self, function: Callable[P, R], name: str | None = None) -> None:
        # Machine code is stored by this name, so kernels from one factory must differ in it.
        self.name = function.__qualname__ = name or function.__name__
        self.function = function
        # True while another process is about to compile it. Callers should then use another kernel
        # if they can.
        self.is_deferred = False
        self._entries: dict[Classes, Callable[P, R]] = {}

    def entry(self, *classes: type) -> Callable[P, R]:
        """The machine code for arguments of exactly these classes, which it does not check."""
        if classes not in self._entries:
            with LOADING:
                if classes not in self._entries:
                    self.load(classes, self.stored(classes) or self._compile_now(classes))
        return self._entries[classes]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.entry(*map(type, args))(*args, **kwargs)

    def is_loaded(self, classes: Classes) -> bool:
        """Whether `entry` has nothing left to do."""
        return classes in self._entries

    def stored(self, classes: Classes, level: str = machine.LEVEL) -> bytes | None:
        """The machine code in the cache, if there is any."""
        return cache.read(cache.path_of(self.name, _signature(classes), level))

    def load(self, classes: Classes, code: bytes) -> None:
        """Use machine code for this processor, from `stored` or `compile`."""
        with LOADING:
            if classes not in self._entries:
                self._entries[classes] = machine.function_of(code, self.name)

    def compile(self, classes: Classes, levels: Iterable[str] = ()) -> tuple[bytes, OSError | None]:
        """Fill the cache, for this processor and for other `levels`.

        Gives this processor's code, and what kept any from being stored.
        """
        signature, module, codes, failure = _signature(classes), None, [], None
        paths = {
            each: cache.path_of(self.name, signature, each) for each in (machine.LEVEL, *levels)
        }
        with LOADING, cache.turn(paths[machine.LEVEL]):
            for level, path in paths.items():
                if (code := cache.read(path)) is None:
                    module = module or module_of(self.function, signature)
                    code = machine.object_code(module, level)
                    try:
                        cache.write(path, code)
                    except OSError as error:
                        failure = error
                codes.append(code)
        return codes[0], failure

    def _compile_now(self, classes: Classes) -> bytes:
        if not _has_warned and sys.stderr is not None and sys.stderr.isatty():
            print(f"fastsep: compiling {self.name} (once)", file=sys.stderr)
        code, failure = self.compile(classes)
        if failure:
            warn_once(failure)
        return code


kernel = Kernel


def warn_once(failure: OSError) -> None:
    """Say that the cache cannot be written, unless this process has said so."""
    global _has_warned
    if not _has_warned:
        _has_warned = True
        logging.getLogger("fastsep").warning(
            "fastsep cannot keep its compiled code in %s (%s), so every process compiles it anew. "
            "Set NUMBA_CACHE_DIR to a folder that it can write, or one that is already filled.",
            cache.folder().parent,
            failure.strerror,
        )


def _signature(classes: Classes) -> tuple[Any, ...]:
    return tuple(map(_numba_type, classes))


def _numba_type(cls: type) -> Any:
    if cls is int:
        return types.int64
    if issubclass(cls, Bundle | Positions):
        return cls.numba_type
    raise TypeError(f"a kernel takes bundles, ints and positions, not {cls.__name__}")
