"""From a call of a public function to the backend that answers it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, TypeVar, Union

from fastsep.core.arguments import Rows, batch_request
from fastsep.core.backend import Backend
from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.loading import load
from fastsep.core.query import QUERIES, Query
from fastsep.core.request import Request
from fastsep.core.structure import Structure
from fastsep.graph.graph import Graph

if TYPE_CHECKING:
    import rustworkx

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

GraphLike: TypeAlias = Union[Graph, Backend, "rustworkx.PyDiGraph[Any, Any]"]


class Running(TypedDict, total=False):
    """The keywords that every batch function takes: see `fastsep.batch`."""

    threads: int | None


def backend_of(g: GraphLike) -> Backend:
    """The backend behind the `g` of a public query."""
    if isinstance(g, Graph):
        if g._engine is None:  # it loads numba, which remote clients do without
            g._engine = load("fastsep.engine.engine:Engine")(g.structure)
        return g._engine  # type: ignore[no-any-return]
    return g if isinstance(g, Backend) else backend_of(converted(g))


def structure_of(g: GraphLike) -> Structure:
    """The arrays behind the `g` of a public query, with no engine loaded."""
    return converted(g).structure


def converted(g: GraphLike) -> Graph | Backend:
    """The `g` of a public query, for a caller that asks it more than once."""
    if isinstance(g, Graph | Backend):
        return g
    if isinstance(g, load("rustworkx:PyDiGraph")):
        return Graph.from_rustworkx(g)
    raise InvalidGraph(
        f"expected a fastsep Graph, a remote graph or a rustworkx PyDiGraph, not {type(g).__name__}"
        "; Graph.from_networkx, Graph.from_pgmpy and fastsep.read make a Graph"
    )


def ask(g: GraphLike, query: Query[T], *arguments: Any, **options: Any) -> T:
    """Answer one question by name."""
    return backend_of(g).ask(query, arguments, options)


def ask_rows(
    g: GraphLike, query: Query[Any], running: Running, *columns: Rows | None, **options: Any
) -> Any:
    """Answer a batch."""
    backend, threads = backend_of(g), _threads(query, running)
    request = batch_request(query, backend.names, columns, options)
    backend.require_readable(request)
    return backend.answer(request, threads)


def _threads(query: Query[Any], running: Running) -> int | None:
    if unknown := running.keys() - Running.__optional_keys__:
        raise TypeError(f"{query.name}() got an unexpected keyword argument {min(unknown)!r}")
    threads = running.get("threads")
    if threads is not None and not (isinstance(threads, int) and threads >= 1):
        raise InvalidQuery(f"threads must be a whole number from 1, or None, not {threads!r}")
    return threads


def in_batch(function: F) -> F:
    """Give `batch_NAME` the name that users know it by: `fastsep.batch.NAME`."""
    function.__name__ = function.__qualname__ = function.__name__.removeprefix("batch_")
    function.__module__ = "fastsep.batch"
    return function


def request_of(function: Callable[..., Any], g: Backend, *args: Any, **kwargs: Any) -> Request:
    """The request that a function of `fastsep.batch` would send for these arguments."""
    query, call = QUERIES[function.__name__], inspect.signature(function).bind(g, *args, **kwargs)
    call.apply_defaults()
    _threads(query, call.arguments["running"])
    columns = [call.arguments[name] for name in query.column_names]
    return batch_request(query, g.names, columns, call.arguments)
