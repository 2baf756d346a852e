"""The asyncio client, and its graphs."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Generator
from functools import partial
from typing import Any, ParamSpec, Self, overload

from fastsep.aio import bridge
from fastsep.aio.functions import in_turn
from fastsep.core.structure import Kind
from fastsep.graph.graph import Edges
from fastsep.queries.asking import EnsembleLike, GraphLike
from fastsep.remote.client import Client
from fastsep.remote.connect import connect as _connect
from fastsep.remote.ensemble import RemoteEnsemble
from fastsep.remote.graph import RemoteGraph

P = ParamSpec("P")


class AsyncGraph(RemoteGraph):
    """A remote graph whose `edit` is awaited."""

    async def edit(  # type: ignore[override]
        self,
        add: Edges = (),
        remove: Edges = (),
        *,
        kind: Kind | None = None,
        store: bool | None = None,
    ) -> AsyncGraph:
        """`Graph.edit`, on the server. See `RemoteGraph.edit`."""
        edited = await in_turn(
            self.client, partial(super().edit, add, remove, kind=kind, store=store)
        )
        return AsyncGraph(self.client, edited.graph, edited.digest, edited.store)


class AsyncClient:
    """Make one with `fastsep.aio.connect`. Any tasks may share it, in any event loops."""

    def __init__(self, client: Client) -> None:
        self._client = client

    @overload
    async def put(self, g: EnsembleLike, *, store: bool = True) -> RemoteEnsemble: ...
    @overload
    async def put(self, g: GraphLike, *, store: bool = True) -> AsyncGraph: ...
    async def put(self, g: Any, *, store: bool = True) -> Any:
        """Send a graph or an ensemble. The result stands for it in every query."""
        return await self._handle(partial(self._client.put, g, store=store))

    async def get(self, name: str) -> AsyncGraph | Any:
        """A graph that the server has, by its alias or its digest; or a `RemoteEnsemble`."""
        return await self._handle(partial(self._client.get, name))

    async def aliases(self) -> dict[str, str]:
        """The digest of each preloaded graph, by alias."""
        return await in_turn(self._client, self._client.aliases)

    async def close(self) -> None:
        """End all calls. This client's graphs can no longer be asked."""
        self._client.close()

    async def _handle(self, fetch: Callable[[], object]) -> Any:
        got = await in_turn(self._client, fetch)
        if type(got) is RemoteGraph:
            return AsyncGraph(got.client, got.graph, got.digest, got.store)
        return got

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"<AsyncClient of {self._client.endpoint}>"


class Connecting:
    """What `connect` returns, for `async with` or for `await`."""

    def __init__(self, start: Callable[[], Client]) -> None:
        self._start = start

    def __await__(self) -> Generator[Any, None, AsyncClient]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncClient:
        self._client = AsyncClient(await bridge.run(self._start))
        return self._client

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()


def _with_arguments_of(blocking: Callable[P, Client]) -> Callable[P, Connecting]:
    def connect(*args: P.args, **kwargs: P.kwargs) -> Connecting:
        """A client of `fastsep serve` for asyncio. The arguments are those of `fastsep.connect`.

        ```python
        async with fs.aio.connect("localhost:50051") as client:
            remote = await client.put(fs.Graph([("A", "B"), ("B", "C")]))
            assert await fs.aio.is_separated(remote, "A", "C", given="B")
        ```
        """
        return Connecting(partial(blocking, *args, **kwargs))

    signature = inspect.signature(blocking).replace(return_annotation=Connecting)
    vars(connect)["__signature__"] = signature  # for `help`
    return connect


connect = _with_arguments_of(_connect)
