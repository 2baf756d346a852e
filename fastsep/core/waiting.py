"""How a caller waits: the only difference between the blocking client and `fastsep.aio`."""

import functools
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Waiter:
    """Waits by blocking its thread. `fastsep.aio` has one that lets an event loop go on."""

    def call(self, method: Any, request: object, **options: Any) -> Any:
        """The one response of a gRPC method."""
        return method(request, **options)

    def until_ended(self, call: Any) -> None:
        """Wait for the end of a call that has been started, whether it succeeds or fails."""
        call.code()

    def listing(self, start: Callable[[], Any]) -> Any:
        """Start the call of a listing, which stays open for as long as its reader takes."""
        return start()

    def responses(self, call: Iterable[Any]) -> Iterator[Any]:
        """The messages of a call that returns a stream."""
        return iter(call)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def compute(self, work: Callable[[], T]) -> T:
        """The result of work that makes no call, but takes time in proportion to its input."""
        return work()

    def share(self, key: Hashable, work: Callable[[], None]) -> None:
        """Do `work`, or wait for another caller that is doing the work of the same key."""
        work()


WAITER = ContextVar("waiter", default=Waiter())  # noqa: B039 (it has no state)
waiter = WAITER.get


def computed(function: Callable[P, T]) -> Callable[P, T]:
    """Mark a function as work for `Waiter.compute`."""

    @functools.wraps(function)
    def compute(*args: P.args, **kwargs: P.kwargs) -> T:
        return waiter().compute(lambda: function(*args, **kwargs))

    return compute
