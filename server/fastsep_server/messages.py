"""Questions out of request messages and answers into responses, by name or in columns."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from fastsep.backend.costs import Costs
from fastsep.backend.query import Query, Shape
from fastsep.backend.request import Request
from fastsep.core.control import Control
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name
from fastsep.core.sets import Chunk, NodeSets
from fastsep.engine.engine import Engine
from fastsep.remote.codecs import Form, Reply, codec_of
from fastsep.remote.columns import read_batch
from fastsep.remote.rpcs import BY_QUERY
from fastsep.remote.status import CannotResume
from fastsep_server.memory import Loaded
from fastsep_server.named import named_reader
from fastsep_server.settings import Limits
from fastsep_server.slices import Slices
from fastsep_server.version import VERSION

T = TypeVar("T")

# Stream messages stay under the 4 MiB that gRPC clients take by default, unless one item is larger.
_MEMBERS_IN_COLUMNS = 2**18
_MEMBERS_BY_NAME = 2**12
_LETTERS_BY_NAME = 2**18


class Step(NamedTuple):
    """One step of a stream. One without a response sends nothing, and lets other calls go first."""

    response: bytes | None
    items: int = 0
    unsent: int = 0  # bytes of the answer that stay in memory for later steps


def rows_of(query: Query[Any], message: Any, limits: Limits) -> int:
    """How many questions a request holds, once it is found to be within the limits."""
    if not _has_batch(query, message):
        return 1
    rows: int = message.batch.rows
    limits.require("max_rows", rows, "rows")
    if rows != 1 and not query.has_rows:
        raise InvalidQuery(f"{query.name} takes a batch of 1 row, not {rows:,}")
    return rows


def options_of(query: Query[Any], message: Any) -> dict[str, Any]:
    """The options that a request sets, numbers too."""
    options = {name: value for name in query.options if (value := getattr(message, name))}
    return options | {
        name: getattr(message, name) for name in query.numbers if message.HasField(name)
    }


def _has_batch(query: Query[Any], message: Any) -> bool:
    return bool(query.columns) and message.HasField("batch")


class Exchange:
    """One request message, and the responses in its own form."""

    def __init__(self, query: Query[Any], message: Any, rows: int, graph: Loaded) -> None:
        self.query = query
        self.rows = rows
        self.options = options_of(query, message)
        self.other = message.other if query.other_graph else None  # a reference to a graph
        self._message = message
        self._limit = message.limit if query.is_listing else 0
        self._resume_token = message.resume_token if query.is_listing else ""
        self._digest, self._is_ensemble = graph.digest, graph.ensemble is not None
        self._names = graph.structure.names
        self._has_batch = _has_batch(query, message)
        self.listed_names = len(message.batch.names) if self._has_batch else 0
        self.is_test_by_name = query.shape is Shape.TEST and not self._has_batch
        self._nodes: dict[str, list[Name]] | None = None
        self._codec = codec_of(query)
        if self.listed_names:
            form = Form.NAMED_BATCH
        elif self._has_batch or (not query.columns and getattr(message, "as_columns", False)):
            form = Form.COLUMNS
        else:
            form = Form.BY_NAME
        # An answer by name may spell the longest name at every turn.
        self.symbol_size = graph.longest_name if form is Form.BY_NAME else 1
        page_size = _MEMBERS_IN_COLUMNS
        if form is Form.BY_NAME:
            page_size = min(_MEMBERS_BY_NAME, _LETTERS_BY_NAME // graph.longest_name or 1)
        self._reply = Reply(query, graph.structure, form, page_size, BY_QUERY[query].response)
        if graph.structure.kind in query.scope.inconclusive:
            self._reply = self._reply.with_fields(inconclusive=True)

    def searches(self) -> int:
        """How many rows the question is worth. In a sequence, each treatment is a search."""
        if not self.query.is_ordered:
            return self.rows
        if not self._has_batch:
            return len(self._message.x)
        x = self._message.batch.x
        treatments: int = len(x.nodes.data) // (x.nodes.width or 4)
        return treatments * self.rows if x.shared else treatments

    def is_known(self) -> bool:
        """Whether it is certain that the graph has every name in the request."""
        if self._has_batch:
            return not self.listed_names
        if self.query.takes_costs and self._message.costs:
            return False
        return None not in map(self._names.find, chain.from_iterable(self._named().values()))

    def _named(self) -> dict[str, list[Name]]:
        """The nodes of a question by name."""
        if self._nodes is None:
            message, from_text = self._message, self._names.from_text
            columns = self.query.columns
            self._nodes = {name: list(map(from_text, getattr(message, name))) for name in columns}
        return self._nodes

    def test(self, engine: Engine) -> bytes:
        """The response to one test by name. The engine takes that without arrays."""
        query = self.query
        verdict = engine.ask(query, self._named() | self.options | query.settle(self.options))
        return self._reply.message(**{query.answer.field: verdict})

    def ask(self, answer: Callable[[Request], T]) -> T:
        """Hand `answer` the question. Ask once: this lets go of the message, which is as large."""
        with self.errors_as_asked():
            return answer(self._request())

    @contextmanager
    def errors_as_asked(self) -> Iterator[None]:
        """A question by name has no rows, so its error must name none."""
        try:
            yield
        except InvalidQuery as error:
            raise (error if self._has_batch else InvalidQuery(error.reason)) from None

    def ask_in_slices(self, answer: Callable[[Request], T], limits: Limits, control: Control) -> T:
        """`ask`, for a request that is too large to decode at once."""
        if not self._has_batch:
            return self.ask(answer)
        read, form = self._batch_reader(), "named" if self.listed_names else "nodes"
        slices, self._message = Slices(self._message.batch, self.query, form, limits), None
        return cast(T, slices.answers(lambda batch: answer(read(batch)), control))

    def _batch_reader(self) -> Callable[[Any], Request]:
        query, message = self.query, self._message
        for name in (*query.columns, "costs"):
            if getattr(message, name, None):
                raise InvalidQuery(f"give either batch or {name} by name, not both")
        if message.batch.HasField("members") and not self._is_ensemble:
            raise InvalidQuery("members is for an ensemble, but this is one graph")
        if self.listed_names:
            return named_reader(list(message.batch.names), query, self.options, self._names)
        return partial(read_batch, query=query, options=self.options)

    def _request(self) -> Request:
        query, message, options, names = self.query, self._message, self.options, self._names
        if self._has_batch:
            read = self._batch_reader()
            self._message = None
            return read(message.batch)
        costs = getattr(message, "costs", {})
        columns = {
            name: NodeSets.from_rows([names.positions(nodes)])
            for name, nodes in self._named().items()
            if nodes
        }
        request = Request.of(query, 1, columns, options)
        by_name = {names.from_text(text): costs[text] for text in sorted(costs)}
        self._message = self._nodes = None
        return request.with_costs(Costs.of(names, by_name)) if costs else request

    def responses(self, answer: Any) -> Iterator[bytes]:
        """The messages of a whole answer: one, unless the RPC returns a stream."""
        return self._codec.encode(answer, self._reply)

    def listing(self, request: Request, chunks: Iterable[Chunk]) -> Iterator[Step]:
        """The first message is empty, and tells the client at once that its question is valid."""
        fingerprint = _fingerprint(self._digest, request)
        position = skip = _position_of(self._resume_token, fingerprint)
        end = position + (self._limit or 2**64)

        def page(items: Chunk | None = None, **ending: bool) -> bytes:
            progress = {"resume_token": f"{position}@{fingerprint}", **ending}
            reply = self._reply.with_fields(progress=progress)
            if items is None:
                return reply.message()
            return next(self._codec.encode(items, replace(reply, options=request.options)))

        yield Step(page())
        truncated = False
        for whole in chunks:
            chunk, skip = whole[min(skip, len(whole)) :], max(skip - len(whole), 0)
            # The engine keeps the buffers that it made the chunk from, which are as large again.
            unsent = 2 * _nbytes(vars(whole).values()) + _nbytes(request.columns.values())
            if not len(chunk):
                yield Step(None, 0, unsent)
            truncated = position + len(chunk) > end
            for piece in _halved(
                chunk[: end - position] if truncated else chunk, self._reply.page_size
            ):
                position += len(piece)
                yield Step(page(piece), len(piece), unsent)
            if truncated:
                break
        yield Step(page(done=True, truncated=truncated))


def _fingerprint(digest: str, request: Request) -> str:
    """A hash of all that decides a listing's items, whether nodes came by name or by position."""
    columns = {name: sets.indices for name, sets in request.columns.items()}
    sizes = {name: len(nodes) for name, nodes in columns.items()}
    head = [VERSION, digest, request.query.name, {**request.options, **request.numbers}, sizes]
    hashed = hashlib.sha256(json.dumps(head).encode())
    for nodes in columns.values():
        hashed.update(np.ascontiguousarray(nodes, "<i4").data)
    return f"{hashed.hexdigest()[:32]}@{digest}"


def resumed_digest(message: Any) -> str:
    """The graph on which a listing began, if the request resumes one."""
    return str(message.resume_token).rpartition("@")[2]


def uses_positions(query: Query[Any], message: Any) -> bool:
    """Whether the question or its answer means nothing without the graph's list of nodes."""
    if query.columns:
        return _has_batch(query, message) and not message.batch.names
    return query.is_listing and message.as_columns


def _position_of(token: str, fingerprint: str) -> int:
    """How many items came before a resume token, which is `position@fingerprint`."""
    if not token:
        return 0
    position, at, its_own = token.partition("@")
    if not (at and position.isascii() and position.isdigit() and len(position) < 20):
        raise InvalidQuery("resume_token is not one that a server gave")
    if its_own != fingerprint:
        raise CannotResume(
            "resume_token belongs to another graph, another question, or another version than "
            f"this server's {VERSION}; start the listing again"
        )
    return int(position)


def _nbytes(columns: Iterable[NodeSets]) -> int:
    return sum(column.indices.nbytes + 8 * len(column) for column in columns)


def _halved(items: Chunk, most: int) -> Iterator[Chunk]:
    rows = len(items)
    if rows > 1 and rows + sum(len(column.indices) for column in vars(items).values()) > most:
        yield from _halved(items[: rows // 2], most)
        yield from _halved(items[rows // 2 :], most)
    elif rows:
        yield items
