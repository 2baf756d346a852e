"""The asyncio form of a public function: a coroutine function, or one that makes a `Listing`."""

import asyncio
import functools
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, Literal, ParamSpec, Protocol, TypeVar, cast, overload
from weakref import WeakValueDictionary

from fastsep.aio import bridge
from fastsep.aio.listing import Listing
from fastsep.core.errors import InvalidGraph
from fastsep.core.sets import PartialAnswers
from fastsep.queries.functions import BatchFunction
from fastsep.remote.chunks import IN_FLIGHT
from fastsep.remote.connection import Connection
from fastsep.remote.ensemble import RemoteEnsemble
from fastsep.remote.graph import RemoteGraph

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

# By event loop and client, while any task holds or awaits one.
_turns = WeakValueDictionary[object, asyncio.Semaphore]()


async def in_turn(client: Connection, work: Callable[[], T]) -> T:
    """Run a client's work. Tasks past what a server takes wait here, and are not refused there."""
    key = asyncio.get_running_loop(), client
    if (turns := _turns.get(key)) is None:
        turns = _turns[key] = asyncio.Semaphore(max(1, client.limits["max-calls"] // IN_FLIGHT))
    async with turns:
        return await bridge.run(work)


def awaited(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The asyncio form of a query with one answer."""

    async def ask(*args: P.args, **kwargs: P.kwargs) -> T:
        return await in_turn(_client_of(args, kwargs), lambda: function(*args, **kwargs))

    return _named_after(function, ask)


def listed(function: Callable[P, Iterator[T]]) -> Callable[P, Listing[T]]:
    """The asyncio form of a lazy listing."""

    def ask(*args: P.args, **kwargs: P.kwargs) -> Listing[T]:
        return Listing(_client_of(args, kwargs), lambda: function(*args, **kwargs))

    return _named_after(function, ask)


class AsyncBatchFunction(Protocol[T_co]):
    """A function of `fastsep.aio.batch`."""

    @overload
    async def __call__(
        self,
        g: RemoteGraph | RemoteEnsemble,
        *columns: Any,
        keep_going: Literal[True],
        **keywords: Any,
    ) -> PartialAnswers: ...
    @overload
    async def __call__(
        self, g: RemoteGraph | RemoteEnsemble, *columns: Any, **keywords: Any
    ) -> T_co: ...


def awaited_batch(function: BatchFunction[T]) -> AsyncBatchFunction[T]:
    """`awaited`, for type checkers, which would keep only the first overload."""
    return cast(AsyncBatchFunction[T], awaited(function))


def listed_batch(function: BatchFunction[Iterator[T]]) -> Callable[..., Listing[T]]:
    """`listed`, likewise."""
    return listed(cast(Callable[..., Iterator[T]], function))


def _named_after(function: Callable[..., Any], twin: Callable[P, T]) -> Callable[P, T]:
    functools.update_wrapper(twin, function, updated=())
    twin.__module__ = "fastsep.aio.batch" if twin.__module__ == "fastsep.batch" else "fastsep.aio"
    summary = (function.__doc__ or "").partition("\n")[0]
    original = twin.__module__.replace(".aio", "")
    twin.__doc__ = (
        f"{summary}\n\nIt is `{original}.{twin.__name__}` for asyncio, on a remote graph."
    )
    return twin


def _client_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Connection:
    g = args[0] if args else kwargs.get("g", kwargs.get("truth"))
    if not isinstance(g, RemoteGraph | RemoteEnsemble):
        raise InvalidGraph(
            f"fastsep.aio asks a graph on a server, not {type(g).__name__}; `await client.put(g)` "
            "sends one, and asyncio.to_thread can run fastsep's own functions on a local one"
        )
    return g.client
