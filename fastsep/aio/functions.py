"""The asyncio form of a public query: a coroutine function, or one that makes an `AsyncListing`."""

import asyncio
import functools
import inspect
from collections.abc import Callable, Iterator
from types import GenericAlias
from typing import Any, TypeVar, get_args, get_origin
from weakref import WeakValueDictionary

from fastsep.aio import bridge
from fastsep.aio.listing import AsyncListing
from fastsep.core.errors import InvalidGraph
from fastsep.queries.asking import EnsembleLike, GraphLike
from fastsep.remote.chunks import IN_FLIGHT
from fastsep.remote.connection import Connection
from fastsep.remote.ensemble import RemoteEnsemble
from fastsep.remote.graph import RemoteGraph

T = TypeVar("T")

# The first argument must be on a server. A function that is not listed here takes both.
_ON_A_SERVER: dict[object, object] = {GraphLike: RemoteGraph, EnsembleLike: RemoteEnsemble}

# By event loop and client, while any task holds or awaits one.
_turns = WeakValueDictionary[object, asyncio.Semaphore]()


async def in_turn(client: Connection, work: Callable[[], T]) -> T:
    """Run a client's work. Tasks past what a server takes wait here, and are not refused there."""
    key = asyncio.get_running_loop(), client
    if (turns := _turns.get(key)) is None:
        turns = _turns[key] = asyncio.Semaphore(max(1, client.limits["max-calls"] // IN_FLIGHT))
    async with turns:
        return await bridge.run(work)


def asyncio_form(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function of `fastsep.aio` or `fastsep.aio.batch` for a blocking query."""
    signature = inspect.signature(function, eval_str=True)
    graph_parameter = next(iter(signature.parameters))

    def client_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Connection:
        return _client_of(args[0] if args else kwargs.get(graph_parameter))

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await in_turn(client_of(args, kwargs), lambda: function(*args, **kwargs))

    def listed(*args: Any, **kwargs: Any) -> AsyncListing[Any]:
        return AsyncListing(client_of(args, kwargs), lambda: function(*args, **kwargs))

    form: Callable[..., Any] = listed if _is_lazy(signature) else awaited
    functools.update_wrapper(form, function, updated=())
    is_batch = function.__module__ == "fastsep.batch"
    original = f"{'fastsep.batch' if is_batch else 'fastsep'}.{function.__name__}"
    summary = (function.__doc__ or "").partition("\n")[0]
    use = "Read it with `async for`" if form is listed else "Await it"
    form.__module__ = "fastsep.aio.batch" if is_batch else "fastsep.aio"
    form.__doc__ = f"{summary}\n\nThis is `{original}` for asyncio, on a remote graph. {use}."
    vars(form)["__signature__"] = asyncio_signature(signature)
    return form


def asyncio_signature(blocking: inspect.Signature) -> inspect.Signature:
    """The signature of a query's asyncio form."""
    graph, *others = blocking.parameters.values()
    graph = graph.replace(
        annotation=_ON_A_SERVER.get(graph.annotation, RemoteGraph | RemoteEnsemble)
    )
    returned = blocking.return_annotation
    if _is_lazy(blocking):
        returned = GenericAlias(AsyncListing, get_args(returned))
    return inspect.Signature([graph, *others], return_annotation=returned)


def _is_lazy(signature: inspect.Signature) -> bool:
    return get_origin(signature.return_annotation) is Iterator


def _client_of(g: object) -> Connection:
    if not isinstance(g, RemoteGraph | RemoteEnsemble):
        raise InvalidGraph(
            f"fastsep.aio asks a graph on a server, not {type(g).__name__}; `await client.put(g)` "
            "sends one, and asyncio.to_thread can run fastsep's own functions on a local one"
        )
    return g.client
