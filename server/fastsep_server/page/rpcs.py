"""The RPCs of page.proto. Each is a library function, run where its cost belongs."""

from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np

from fastsep.answers.formula import METHODS
from fastsep.backend.base import Backend
from fastsep.backend.request import Request
from fastsep.core.control import Control
from fastsep.core.errors import UnsupportedQuery
from fastsep.core.finding import best_first, containing
from fastsep.core.names import Name, Names
from fastsep.drawing.dot import dot_of
from fastsep.drawing.graphviz import rendered
from fastsep.drawing.layout import laid_out
from fastsep.drawing.picture import NO_GRAPHVIZ, format_of
from fastsep.drawing.view import View, view_of
from fastsep.effects.diff import all_names
from fastsep.effects.pairs import observed_nodes
from fastsep.effects.table import page_of
from fastsep.remote.rpcs import Rpc
from fastsep.v1 import page_pb2
from fastsep_server.calls import Admission, Call
from fastsep_server.graphs import Graphs
from fastsep_server.memory import Loaded
from fastsep_server.page import jobs, messages
from fastsep_server.workers import Tier, graph_tier, listing_tier

T = TypeVar("T")

_MOST_MATCHES = 20


class PageRpcs:
    def __init__(self, admission: Admission, graphs: Graphs) -> None:
        self._admission = admission
        self._limits = admission.limits
        self._processes = admission.processes
        self._graphs = graphs
        self._has_graphviz = find_spec("pygraphviz") is not None

    def bodies(self) -> dict[Rpc, Callable[[Call], Awaitable[bytes]]]:
        return {
            Rpc("GetView"): self._get_view,
            Rpc("DrawPicture"): self._draw_picture,
            Rpc("FindNodes"): self._find_nodes,
            Rpc("ReadGraph"): self._read_graph,
            Rpc("WriteGraph"): self._write_graph,
            Rpc("GetEffects"): self._get_effects,
            Rpc("GetDiff"): self._get_diff,
        }

    async def _get_view(self, call: Call) -> bytes:
        message, graph = await self._begin(call)
        view = await self._view(call, graph, message.focus)
        layout = await self._run_graphviz(view, partial(laid_out, view.sketch))
        return messages.view_response(graph.info, view, layout).SerializeToString()

    async def _draw_picture(self, call: Call) -> bytes:
        message, graph = await self._begin(call)
        format = format_of("", message.format)
        view = await self._view(call, graph, message.focus)
        source = dot_of(view.sketch, caption=not message.bare, key=not message.bare)
        content = source.encode()
        if format not in ("dot", "gv"):
            content = await self._run_graphviz(view, partial(rendered, source, format))
        return page_pb2.DrawPictureResponse(content=content).SerializeToString()

    async def _view(self, call: Call, graph: Loaded, focus: page_pb2.Focus) -> View:
        names = graph.structure.names
        question: list[list[Name] | None] = [None] * 3
        if not focus.use_marks:
            question = [_read(names, nodes) for nodes in (focus.x, focus.y, focus.given)]
        x, y, given = question
        # Without a question no kernel runs, so a graph shows while a new server still compiles.
        if (x and y) or (focus.use_marks and len(graph.structure.marks["outcome"])):
            await self._prepare(call, graph)
        g, expanded = _Stoppable(graph, call.control), _read(names, focus.expanded)
        work = partial(view_of, g, x, y, given, focus.show, expanded)
        return await call.run(listing_tier(graph.size), work)

    async def _run_graphviz(self, view: View, work: Callable[[], T]) -> T:
        """Graphviz gets a process, as it cannot be stopped and would hold the interpreter lock."""
        if not self._has_graphviz:
            raise UnsupportedQuery(f"on the server, {NO_GRAPHVIZ}")
        return await self._processes.run(work, len(view.sketch.nodes) + len(view.sketch.edges))

    async def _find_nodes(self, call: Call) -> bytes:
        message, graph = await self._begin(call)
        names = graph.structure.names
        found = await call.run(graph_tier(graph.size), partial(best_first, names, message.text))
        first = [names.nodes[v] for v in found[:_MOST_MATCHES]]
        labels = [names.labels.get(name, "") for name in first]
        nodes = messages.texts(first)
        response = page_pb2.FindNodesResponse(nodes=nodes, labels=labels, count=len(found))
        return response.SerializeToString()

    async def _read_graph(self, call: Call) -> bytes:
        message = await call.message()
        content, header = message.content, message.header if message.HasField("header") else None
        self._limits.require("max_text_bytes", len(content), "bytes in the file")
        options = message.file_name, message.kind or None, header, self._limits
        structure = await self._processes.run(partial(jobs.read, content, *options), len(content))
        size = len(structure.names) + structure.edge_count
        graph = await call.run(graph_tier(size), partial(Loaded, structure))
        await call.run(graph_tier(size), graph.use_file_key)
        graph = call.enter_context(self._admission.memory.hold(graph))
        return page_pb2.ReadGraphResponse(info=graph.info).SerializeToString()

    async def _write_graph(self, call: Call) -> bytes:
        message, graph = await self._begin(call)
        call.control.admit(graph.size)
        marks = {}
        if message.HasField("focus") and not message.focus.use_marks:
            focus = message.focus
            typed = {"exposure": focus.x, "outcome": focus.y, "adjusted": focus.given}
            marks = {mark: _read(graph.structure.names, nodes) for mark, nodes in typed.items()}
        work = partial(jobs.write, graph.structure, message.format, marks)
        text = await self._processes.run(work, graph.size)
        return page_pb2.WriteGraphResponse(text=text).SerializeToString()

    async def _get_effects(self, call: Call) -> bytes:
        message, graph = await self._begin(call)
        await self._prepare(call, graph)
        g, structure = _Stoppable(graph, call.control), graph.structure

        def respond() -> bytes:
            x = y = observed_nodes(structure)
            if message.x_text:
                x = x[np.isin(x, containing(structure.names, message.x_text))]
            if message.y_text:
                y = y[np.isin(y, containing(structure.names, message.y_text))]
            methods, limit = message.methods or METHODS, message.limit or None
            rows, stop = page_of(g, x, y, methods, message.start, limit)
            response = page_pb2.GetEffectsResponse(next=stop, pair_count=len(x) * len(y))
            if message.as_csv:
                titles = "" if message.start else messages.CSV_TITLES
                response.csv = titles + "".join(messages.effect_lines(rows))
            else:
                response.effects.extend(messages.effect_messages(rows))
            call.rows = len(rows)
            return response.SerializeToString()

        return await call.run(Tier.HEAVY_BATCHES, respond)

    async def _get_diff(self, call: Call) -> bytes:
        message, old = await self._begin(call)
        new = await self._graphs.open(call, message.other)
        size = old.size + new.size
        names = await call.run(graph_tier(size), partial(all_names, old.structure, new.structure))
        x, y = _read(names, message.x) or None, _read(names, message.y) or None
        self._limits.require("max_rows", len(x or names) * len(y or names), "pairs of nodes")
        await self._admission.compiled.wait()
        work = partial(jobs.changes, old.structure, new.structure, x, y)
        return await self._processes.run(work, size)

    async def _begin(self, call: Call) -> tuple[Any, Loaded]:
        message = await call.message()
        return message, await self._graphs.open(call, message.graph)

    async def _prepare(self, call: Call, graph: Loaded) -> None:
        await self._admission.compiled.wait()
        await self._graphs.prepare(call, graph)


class _Stoppable(Backend):
    """A graph for functions that ask several queries, all of which end when the call does."""

    def __init__(self, graph: Loaded, control: Control) -> None:
        super().__init__(graph.structure)
        self._engine = graph.engine
        self._control = control

    def answer(self, request: Request, threads: int | None = None) -> Any:
        return self._engine.answer(request, 1, self._control)


def _read(names: Names, texts: Iterable[str]) -> list[Name]:
    return list(map(names.from_text, texts))
