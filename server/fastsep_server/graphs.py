"""Getting hold of the graph that a call is about: by digest or alias, inline, sent or edited."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from fastsep.core.errors import GraphNotFound, InvalidGraph, InvalidQuery, UnsupportedQuery
from fastsep.core.members import Members
from fastsep.core.names import show
from fastsep.core.structure import Structure
from fastsep.graph.building import finish
from fastsep.graph.kinds import PLAIN
from fastsep.remote.edits import read_edit
from fastsep.remote.parts import Assembly
from fastsep.v1.graph_pb2 import GraphData, GraphRef
from fastsep.v1.service_pb2 import EditGraphResponse, PutGraphRequest, PutGraphResponse
from fastsep_server import jobs, telemetry
from fastsep_server.aliases import Aliases
from fastsep_server.calls import Admission, Call
from fastsep_server.jobs import all_nodes
from fastsep_server.memory import Loaded
from fastsep_server.store import Store, summary_of
from fastsep_server.workers import TINY_GRAPH, Tier, graph_tier

# Only a shorter text is parsed on a thread. With groups, as in `{a b} -> {c d}`, the number of
# edges can grow with the square of the length.
_SHORT_TEXT = 1000
# Lower bounds on memory, by which a graph that cannot fit is refused before it is built.
_LEAST_NODE_BYTES, _LEAST_EDGE_BYTES = 32, 8


@dataclass
class _Load:
    """The reading of a stored graph, which all calls that want it share."""

    task: asyncio.Future[Loaded] = field(init=False)
    callers: int = 0
    is_on_thread: bool = False


class Graphs:
    def __init__(self, admission: Admission, store: Store | None) -> None:
        self.aliases = Aliases(admission.memory)
        self._limits = admission.limits
        self._workers = admission.workers
        self._processes = admission.processes
        self._store = store
        self._memory = admission.memory
        self._loading: dict[str, _Load] = {}

    async def open(
        self, call: Call, ref: GraphRef, or_ensemble: bool = False, resumed: str = ""
    ) -> Loaded:
        """The graph that `ref` names, held until the call ends. For `resumed`, see `Aliases`."""
        source = ref.WhichOneof("source")
        if source == "digest":
            graph = self._memory.find(ref.digest) or await self._from_store(ref.digest)
        elif source == "alias":
            graph = self.aliases.find(ref.alias, resumed)
            call.add_trailer("fastsep-digest", graph.digest)
        elif source == "text":
            self._limits.require("max_text_bytes", len(ref.text.encode()), "bytes of text")
            graph = await self._from_text(call, ref.text)
        elif source == "data":
            await self._add(call, assembly := Assembly(), ref.data)
            graph = await self._from_parts(call, assembly)
        else:
            raise InvalidQuery("the request names no graph: give a digest, alias, text or data")
        if graph.ensemble and not or_ensemble:
            raise UnsupportedQuery(
                "this call takes one graph, not an ensemble; tests, searches and closures take an "
                "ensemble only in a batch"
            )
        return call.enter_context(self._memory.hold(graph, keep=source == "digest"))

    async def prepare(self, call: Call, graph: Loaded) -> None:
        """Build what the kernels read, on a thread for graphs, so that it delays no question."""
        if not graph.is_prepared:
            await call.run(graph_tier(graph.size), graph.prepare)

    async def put(self, call: Call) -> bytes:
        """The PutGraph RPC."""
        unread = [await call.message()]  # in a list, so that `_receive` can free it
        digest = unread[0].digest
        store = None if unread[0].memory_only else self._store
        known = self._memory.find(digest)
        if known and (store is None or store.has(digest)):
            return PutGraphResponse(info=known.info, already_held=True).SerializeToString()
        received = await self._receive(call, unread.pop())
        if digest not in ("", received.digest):
            raise InvalidGraph(f"the graph's digest is {received.digest}, not {show(digest)}")
        graph = await self._keep(call, received, store)
        await self.prepare(call, graph)
        return PutGraphResponse(info=graph.info).SerializeToString()

    async def edit(self, call: Call) -> bytes:
        """The EditGraph RPC."""
        message = await call.message()
        old = await self.open(call, message.graph)
        tier = graph_tier(call.bytes + old.size)
        edit = await call.run(tier, partial(read_edit, message, old.structure))
        new = edit.unchecked
        self._require_room(len(new.names), new.edge_count)
        size = len(new.names) + new.edge_count
        if new.kind in PLAIN or size < TINY_GRAPH:
            edited = await call.run(tier, lambda: Loaded(edit.checked()))
        else:
            edited = await self._build_in_process(call, edit.checked, size)
        if old.has_file_key and message.memory_only:
            await call.run(tier, edited.use_file_key)
        graph = await self._keep(call, edited, None if message.memory_only else self._store)
        return EditGraphResponse(info=graph.info).SerializeToString()

    async def _keep(self, call: Call, new: Loaded, store: Store | None) -> Loaded:
        """Keep a graph in memory for as long as there is room, and write it to `store`."""
        graph = call.enter_context(self._memory.hold(new))
        if store:
            await call.run(graph_tier(call.bytes + graph.size), lambda: store.write(graph))
        telemetry.log("debug", "graph stored", digest=graph.digest, bytes=graph.nbytes)
        return graph

    async def _receive(self, call: Call, request: PutGraphRequest) -> Loaded:
        assembly, pieces, text_bytes, form = Assembly(), [], 0, request.WhichOneof("part")
        while request is not None:
            if form is None or request.WhichOneof("part") != form:
                raise InvalidGraph("the parts of a graph must all hold data, or all hold text")
            if form == "text":
                pieces.append(request.text)
                text_bytes += len(pieces[-1].encode())
                self._limits.require("max_text_bytes", text_bytes, "bytes of text")
            else:
                await self._add(call, assembly, request.data)
            del request
            request = await call.next_message()
        if form == "text":
            return await self._from_text(call, "".join(pieces))
        return await self._from_parts(call, assembly)

    async def _add(self, call: Call, assembly: Assembly, part: GraphData) -> None:
        await call.run(graph_tier(call.bytes), partial(assembly.add, part))
        self._require_room(assembly.all_nodes, assembly.edge_count)
        marked = max(assembly.mark_counts.values(), default=0)
        self._limits.require("max_nodes", marked, "nodes with one mark")

    def _require_room(self, nodes: int, edges: int) -> None:
        self._limits.require_graph(nodes, edges)
        self._memory.require_room(_LEAST_NODE_BYTES * nodes + _LEAST_EDGE_BYTES * edges)

    async def _from_parts(self, call: Call, assembly: Assembly) -> Loaded:
        size = assembly.all_nodes + assembly.edge_count
        if assembly.is_plain or size < TINY_GRAPH:
            return await call.run(graph_tier(call.bytes + size), lambda: Loaded(assembly.content()))
        return await self._build_in_process(call, assembly.content, size)

    async def _from_text(self, call: Call, text: str) -> Loaded:
        def if_tiny() -> Loaded | None:
            builder = jobs.builder_of(text, self._limits)
            is_tiny = len(builder.names) + jobs.edge_count(builder) < TINY_GRAPH
            return Loaded(finish(builder)) if is_tiny else None

        if len(text) < _SHORT_TEXT and (graph := await call.run(Tier.GRAPHS, if_tiny)):
            return graph
        return await self._build_in_process(
            call, partial(jobs.parse, text, self._limits), len(text)
        )

    async def _build_in_process(
        self, call: Call, build: Callable[[], Structure | Members], expected_size: int
    ) -> Loaded:
        structure = await self._processes.run(build, expected_size)
        size = call.bytes + all_nodes(structure) + structure.edge_count
        return await call.run(graph_tier(size), partial(Loaded, structure))

    async def _from_store(self, digest: str) -> Loaded:
        store = self._store
        if store is None or not store.has(digest):
            raise GraphNotFound(f"no graph has the digest or alias {show(digest)}")
        if (load := self._loading.get(digest)) is None:
            load = self._loading[digest] = _Load()
            load.task = asyncio.ensure_future(self._load(store, digest, load))
            load.task.add_done_callback(partial(self._forget, digest, load))
        load.callers += 1
        try:
            return await asyncio.shield(load.task)
        finally:
            load.callers -= 1
            # A thread cannot be stopped, so its graph is kept for callers that come back.
            if not load.callers and not load.is_on_thread:
                self._forget(digest, load)
                load.task.cancel()

    def _forget(self, digest: str, load: _Load, *_: object) -> None:
        if self._loading.get(digest) is load:
            del self._loading[digest]

    async def _load(self, store: Store, digest: str, load: _Load) -> Loaded:
        """Read a stored graph, with the same limits and checks as for an upload."""
        run = self._workers.run
        with store.reading(digest) as path:
            kinds, nodes, edges = await run(Tier.GRAPHS, partial(summary_of, path))
            self._require_room(nodes, edges)
            read, tier = partial(jobs.load, path), graph_tier(nodes + edges)
            if kinds <= set(PLAIN) or nodes + edges < TINY_GRAPH:
                load.is_on_thread = True
                structure = await run(tier, read)
            else:
                structure = await self._processes.run(read, nodes + edges)
            graph = await run(tier, partial(Loaded, structure))
            if graph.digest != digest:
                raise InvalidGraph("the file holds another graph than its name says")
        with self._memory.hold(graph) as held:
            return held
