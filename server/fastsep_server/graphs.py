"""Getting hold of the graph that a call is about: by digest, by alias, inline or uploaded."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from fastsep.core.errors import GraphNotFound, InvalidGraph, InvalidQuery
from fastsep.core.names import show
from fastsep.formats import read
from fastsep.graph import Structure
from fastsep.remote.parts import Assembly
from fastsep.v1.graph_pb2 import GraphData, GraphRef
from fastsep.v1.service_pb2 import PutGraphRequest, PutGraphResponse
from fastsep_server import jobs, telemetry
from fastsep_server.calls import Call
from fastsep_server.memory import Loaded, Memory, edge_count
from fastsep_server.settings import CannotStart, Limits
from fastsep_server.store import Store
from fastsep_server.workers import TINY_GRAPH, Tier, Workers, graph_tier

# Groups, as in `{a b} -> {c d}`, make edges by the square of a text's length.
_SHORT_TEXT = 1000
# No node takes less memory than this, which is enough to refuse a hopeless graph unbuilt.
_LEAST_NODE_BYTES = 32


def read_files(files: Sequence[Path]) -> dict[str, Structure]:
    """The graphs to preload, each under its file's name without the format's extension."""
    structures = {}
    for path in files:
        alias = Path(path.name.removesuffix(".gz")).stem
        if alias in structures:
            raise CannotStart(f"two of the files would both have the alias {show(alias)}")
        structures[alias] = read(path).structure
    return structures


class Graphs:
    def __init__(self, limits: Limits, workers: Workers, store: Store | None) -> None:
        self.aliases: dict[str, Loaded] = {}
        self._limits = limits
        self._workers = workers
        self._store = store
        self._memory = Memory(limits)
        self._preloaded = ExitStack()
        self._loading: dict[str, asyncio.Future[Loaded]] = {}

    def preload(self, alias: str, structure: Structure) -> None:
        """Hold a graph for good."""
        self._limits.require_graph(len(structure.names), edge_count(structure))
        self.aliases[alias] = self._preloaded.enter_context(self._memory.hold(Loaded(structure)))

    async def open(self, call: Call, ref: GraphRef) -> Loaded:
        """The graph that `ref` names, held until the call ends."""
        source = ref.WhichOneof("source")
        if source == "digest":
            graph = self._memory.find(ref.digest) or await self._from_store(ref.digest)
        elif source == "alias":
            if ref.alias not in self.aliases:
                known = ", ".join(map(show, sorted(self.aliases))) or "none"
                raise GraphNotFound(f"no graph has the alias {show(ref.alias)}; there are: {known}")
            graph = self.aliases[ref.alias]
        elif source == "text":
            self._limits.require("max_text_bytes", len(ref.text.encode()), "bytes of text")
            graph = await self._from_text(call, ref.text)
        elif source == "data":
            await self._add(call, assembly := Assembly(), ref.data)
            graph = await self._from_parts(call, assembly)
        else:
            raise InvalidQuery("the request names no graph: give a digest, alias, text or data")
        return call.enter_context(self._memory.hold(graph, keep=source == "digest"))

    async def prepare(self, call: Call, graph: Loaded) -> None:
        """Make a graph ready for the kernels, so that no thread for questions has to."""
        if not graph.is_prepared:
            await call.run(graph_tier(graph.size), graph.prepare)

    async def put(self, call: Call) -> bytes:
        """The PutGraph RPC."""
        first = await call.message()
        known, store = self._memory.find(first.digest), self._store
        if known and (store is None or store.has(known.digest)):
            return PutGraphResponse(info=known.info, already_held=True).SerializeToString()
        received = await self._receive(call, first)
        if first.digest not in ("", received.digest):
            raise InvalidGraph(f"the graph's digest is {received.digest}, not {show(first.digest)}")
        graph = call.enter_context(self._memory.hold(received))
        if store:
            await call.run(graph_tier(call.bytes + graph.size), lambda: store.write(graph))
        await self.prepare(call, graph)
        telemetry.log("debug", "graph stored", digest=graph.digest, bytes=graph.nbytes)
        return PutGraphResponse(info=graph.info).SerializeToString()

    async def _receive(self, call: Call, first: PutGraphRequest) -> Loaded:
        assembly, pieces, text_bytes, form = Assembly(), [], 0, first.WhichOneof("part")
        request = first
        while request is not None:
            if form is None or request.WhichOneof("part") != form:
                raise InvalidGraph("the parts of a graph must all hold data, or all hold text")
            if form == "text":
                pieces.append(request.text)
                text_bytes += len(pieces[-1].encode())
                self._limits.require("max_text_bytes", text_bytes, "bytes of text")
            else:
                await self._add(call, assembly, request.data)
            request = await call.next_message()
        if form == "text":
            return await self._from_text(call, "".join(pieces))
        return await self._from_parts(call, assembly)

    async def _add(self, call: Call, assembly: Assembly, part: GraphData) -> None:
        await call.run(graph_tier(call.bytes), partial(assembly.add, part))
        self._limits.require_graph(assembly.node_count, assembly.edge_count)
        self._memory.require_room(_LEAST_NODE_BYTES * assembly.node_count)

    async def _from_parts(self, call: Call, assembly: Assembly) -> Loaded:
        size = assembly.node_count + assembly.edge_count
        if assembly.is_plain or size < TINY_GRAPH:
            return await call.run(graph_tier(call.bytes + size), lambda: Loaded(assembly.finish()))
        return await self._build_apart(call, assembly.finish)

    async def _from_text(self, call: Call, text: str) -> Loaded:
        def if_tiny() -> Loaded | None:
            draft = jobs.draft_of(text, self._limits)
            is_tiny = len(draft.names) + jobs.edge_count(draft) < TINY_GRAPH
            return Loaded(draft.finish(None)) if is_tiny else None

        if len(text) < _SHORT_TEXT and (graph := await call.run(Tier.GRAPHS, if_tiny)):
            return graph
        return await self._build_apart(call, partial(jobs.parse, text, self._limits))

    async def _build_apart(self, call: Call, build: Callable[[], Structure]) -> Loaded:
        structure = await call.run_apart(build)
        size = call.bytes + len(structure.names) + edge_count(structure)
        return await call.run(graph_tier(size), partial(Loaded, structure))

    async def _from_store(self, digest: str) -> Loaded:
        store = self._store
        if store is None or not store.has(digest):
            raise GraphNotFound(f"no graph has the digest or alias {show(digest)}")
        # All calls share one load, which goes on if some give up: they may well come back.
        if digest not in self._loading:
            self._loading[digest] = asyncio.ensure_future(self._load(store, digest))
        return await asyncio.shield(self._loading[digest])

    async def _load(self, store: Store, digest: str) -> Loaded:
        try:
            graph = await self._workers.run(Tier.HEAVY_GRAPHS, lambda: store.read(digest))
        finally:
            del self._loading[digest]
        with self._memory.hold(graph) as held:
            return held
