"""Questions out of request messages and answers into responses, by name or in columns."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fastsep.backend import Answers, Chunks
from fastsep.catalog import Query, Shape
from fastsep.core.costs import Costs
from fastsep.core.errors import InvalidQuery
from fastsep.core.sets import Instruments, NodeSets, Paths, SetAnswers, Table
from fastsep.formula import Formula, Hedge
from fastsep.graph import Name, Names, Structure
from fastsep.remote.columns import encode_answers, read_batch
from fastsep.remote.formulas import fields_of
from fastsep.remote.framing import with_batch
from fastsep.remote.parts import parts_of
from fastsep.remote.rpcs import BY_QUERY
from fastsep.request import Request
from fastsep_server.memory import Loaded
from fastsep_server.resuming import fingerprint_of, position_of, token_of
from fastsep_server.settings import Limits

# Stream messages stay under the 4 MiB that gRPC clients take by default, unless one item is larger.
_MEMBERS_IN_COLUMNS = 2**18
_MEMBERS_BY_NAME = 2**12
_LETTERS_BY_NAME = 2**18


class Step(NamedTuple):
    """One step of a stream. One without a response sends nothing, and lets other calls go first."""

    response: bytes | None
    items: int = 0
    unsent: int = 0  # bytes of the answer that stay in memory for later steps


Messages: TypeAlias = Iterator[Step]


def rows_of(query: Query, message: Any, limits: Limits) -> int:
    """How many questions a request holds, once it is found to be within the limits."""
    if not _has_batch(query, message):
        return 1
    rows: int = message.batch.rows
    limits.require("max_rows", rows, "rows")
    if rows != 1 and query.shape not in (Shape.TEST, Shape.SEARCH, Shape.CLOSURE):
        raise InvalidQuery(f"{query.name} takes a batch of 1 row, not {rows:,}")
    return rows


def _has_batch(query: Query, message: Any) -> bool:
    return bool(query.columns) and message.HasField("batch")


class Exchange:
    """One request message, and the responses in its own form."""

    def __init__(self, query: Query, message: Any, rows: int, graph: Loaded) -> None:
        self.query = query
        self.rows = rows
        self.options = {name: value for name in query.options if (value := getattr(message, name))}
        self._message = message
        self._limit = getattr(message, "limit", 0)
        self._resume_token = getattr(message, "resume_token", "")
        self._digest = graph.digest
        self._names = graph.structure.names
        self._response = BY_QUERY[query].response
        self._has_batch = _has_batch(query, message)
        self._in_columns = self._has_batch if query.columns else message.as_columns
        # An answer by name may spell the longest name at every turn.
        self.symbol_size = 1 if self._in_columns else graph.longest_name
        by_name = min(_MEMBERS_BY_NAME, _LETTERS_BY_NAME // graph.longest_name or 1)
        self._page_size = _MEMBERS_IN_COLUMNS if self._in_columns else by_name

    def searches(self) -> int:
        """How many rows the question is worth. In a sequence, each treatment is a search."""
        if not self.query.sequence:
            return self.rows
        if not self._has_batch:
            return len(self._message.x)
        x = self._message.batch.x
        treatments: int = len(x.nodes.data) // (x.nodes.width or 4)
        return treatments * self.rows if x.shared else treatments

    def request(self) -> Request:
        """The question. Ask once: this lets go of the message, which is as large."""
        query, message, options, names = self.query, self._message, self.options, self._names
        self._message = None
        costs = getattr(message, "costs", {})
        named = {name: texts for name in query.columns if (texts := getattr(message, name))}
        if self._has_batch:
            if named or costs:
                raise InvalidQuery(
                    f"give either batch or {next(iter(named), 'costs')} by name, not both"
                )
            return read_batch(message.batch, query, options)
        columns = {
            name: NodeSets.from_rows([names.positions(_name(names, text) for text in texts)])
            for name, texts in named.items()
        }
        request = Request.of(query, 1, columns, options)
        by_name = {_name(names, text): costs[text] for text in sorted(costs)}
        return request.with_costs(Costs.of(names, by_name)) if costs else request

    def restated(self, error: InvalidQuery) -> InvalidQuery:
        """A question by name has no rows, so its error names none."""
        return error if self._has_batch else InvalidQuery(error.reason)

    def response(self, answers: Answers) -> bytes:
        response, names = self._response(), self._names
        if self._in_columns:
            return with_batch(response, encode_answers(answers))
        if isinstance(answers, SetAnswers):
            response.found = bool(answers.found[0])
            response.nodes.extend(_spelled(names, answers.sets)[0])
            if answers.guaranteed is not None:
                response.guaranteed = bool(answers.guaranteed[0])
        elif isinstance(answers, NodeSets):
            response.nodes.extend(_spelled(names, answers)[0])
        else:  # each test has a word of its own for yes
            setattr(response, response.DESCRIPTOR.fields_by_number[2].name, bool(answers[0]))
        return bytes(response.SerializeToString())

    def formula(self, answer: Formula | Hedge) -> bytes:
        fields = fields_of(answer, self._names, by_name=not self._in_columns)
        return bytes(self._response(**fields).SerializeToString())

    def listing(self, request: Request, chunks: Chunks) -> Messages:
        """The first message is empty, and tells the client at once that its question is valid."""
        fingerprint = fingerprint_of(self._digest, request)
        position = skip = position_of(self._resume_token, fingerprint)
        end = position + (self._limit or 2**64)

        def page(items: Any = None, **ending: bool) -> bytes:
            return self._page(items, {"resume_token": token_of(position, fingerprint), **ending})

        yield Step(page())
        truncated = False
        for whole in chunks:
            chunk, skip = whole[min(skip, len(whole)) :], max(skip - len(whole), 0)
            # The engine keeps the buffers that it made the chunk from, which are as large again.
            unsent = 2 * _nbytes(_columns(whole)) + _nbytes(request.columns.values())
            if not len(chunk):
                yield Step(None, 0, unsent)
            truncated = position + len(chunk) > end
            for piece in _halved(chunk[: end - position] if truncated else chunk, self._page_size):
                position += len(piece)
                yield Step(page(piece), len(piece), unsent)
            if truncated:
                break
        yield Step(page(done=True, truncated=truncated))

    def _page(self, items: Any, progress: dict[str, Any]) -> bytes:
        names = self._names
        response = self._response(progress=progress)
        if items is not None and self._in_columns:
            return with_batch(response, encode_answers(items))
        if isinstance(items, NodeSets):
            for nodes in _spelled(names, items):
                response.sets.add(nodes=nodes)
        elif isinstance(items, Paths):
            for nodes, edges in zip(
                _spelled(names, items.nodes), items.edges.tolist(), strict=True
            ):
                response.paths.add(nodes=nodes, edges=[Paths.EDGES[k] for k in edges])
        elif isinstance(items, Instruments):
            for (node,), given in zip(*(_spelled(names, c) for c in _columns(items)), strict=True):
                response.instruments.add(node=node, given=given)
        elif items is not None:
            for x, y, given in zip(*(_spelled(names, c) for c in _columns(items)), strict=True):
                response.statements.add(x=x, y=y, given=given)
        return bytes(response.SerializeToString())

    def graph(self, structure: Structure) -> Messages:
        """The messages of an answer that is a graph."""
        columns = ({"data": part} for part in parts_of(structure))
        parts = columns if self._in_columns else _named(structure, self._page_size)
        return (Step(self._response(**part).SerializeToString()) for part in parts)


def _name(names: Names, text: str) -> Name:
    """Python looks for text in a range by comparing every number, holding the interpreter lock."""
    if not isinstance(names.nodes, range):
        return names.from_text(text)
    if re.fullmatch("0|[1-9][0-9]{0,9}", text) and int(text) in names.nodes:
        return int(text)
    raise InvalidQuery(names.unknown(text))


def _columns(items: NodeSets | Table) -> tuple[NodeSets, ...]:
    return (items,) if isinstance(items, NodeSets) else tuple(vars(items).values())


def _nbytes(columns: Iterable[NodeSets]) -> int:
    return sum(column.indices.nbytes + 8 * len(column) for column in columns)


def _halved(items: Any, most: int) -> Iterator[Any]:
    rows = len(items)
    if rows > 1 and rows + sum(len(column.indices) for column in _columns(items)) > most:
        yield from _halved(items[: rows // 2], most)
        yield from _halved(items[rows // 2 :], most)
    elif rows:
        yield items


def _spelled(names: Names, sets: NodeSets) -> list[list[str]]:
    nodes = names.nodes
    return [[str(nodes[v]) for v in row] for row in sets.tolist()]


def _named(structure: Structure, step: int) -> Iterator[dict[str, Any]]:
    nodes = structure.names.nodes
    yield {"kind": structure.kind, "nodes": map(str, nodes[:step])}
    for start in range(step, len(nodes), step):
        yield {"nodes": map(str, nodes[start : start + step])}
    for mark, at in structure.marks.items():
        for start in range(0, len(at), step):
            marked = [str(nodes[v]) for v in at[start : start + step].tolist()]
            yield {"marks": [{"name": mark, "nodes": marked}]}
    for edge_type, ends in structure.edges.items():
        for start in range(0, len(ends[0]), step):
            pairs = np.column_stack([end[start : start + step] for end in ends]).tolist()
            spelled = ((str(nodes[u]), str(nodes[v])) for u, v in pairs)
            yield {"edges": [{"source": u, "type": edge_type, "target": v} for u, v in spelled]}
