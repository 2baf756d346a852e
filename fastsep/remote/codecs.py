"""One codec for each shape of answer: its fields in a response, and how it is written and read.

The server encodes with them, the clients decode, and `protos/sync.py` declares their fields.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import Enum, auto
from functools import partial
from typing import Any, cast

import numpy as np

from fastsep.answers.distance import Distance
from fastsep.answers.formula import Formula, Hedge
from fastsep.answers.rows import MethodSets, SetAnswers
from fastsep.backend.query import ListingAnswer, Options, Query, Shape
from fastsep.backend.request import Request
from fastsep.core.arrays import Bools
from fastsep.core.members import Members
from fastsep.core.names import Names
from fastsep.core.sets import Chunk, NodeSets
from fastsep.core.structure import Structure
from fastsep.core.waiting import waiter
from fastsep.remote import formulas, framing
from fastsep.remote.columns import (
    encode_column,
    encode_flags,
    read_column,
    read_flags,
    read_integers,
)
from fastsep.remote.parts import Assembly, named_parts, parts_of
from fastsep.v1 import columns_pb2 as pb

NAMES = "repeated string"
# The protobuf type of each field, by its name.
Fields = dict[str, str]


class Form(Enum):
    """How a request spells nodes. Its response does the same."""

    BY_NAME = auto()
    COLUMNS = auto()  # of positions
    NAMED_BATCH = auto()  # columns of indices into the message's own list of names


@dataclass(frozen=True)
class Reply:
    """What a codec needs to know to answer one request."""

    query: Query[Any]
    graph: Structure
    form: Form
    page_size: int  # about how many nodes one message of a stream may hold
    response: Callable[..., Any]
    options: Options = field(default_factory=dict)  # for the items of a listing

    def with_fields(self, **fields: Any) -> Reply:
        """A reply in which every response has these fields too."""
        return replace(self, response=partial(self.response, **fields))

    def message(self, **fields: Any) -> bytes:
        """A serialized response."""
        return bytes(self.response(**fields).SerializeToString())

    def batch(self, head: pb.Answers, **columns: NodeSets) -> bytes:
        """A serialized response whose `batch` has the fields of `head`, and these columns."""
        members = "nodes"
        if self.form is Form.NAMED_BATCH and columns:
            members = "named"
            columns["sets"] = self._renumbered(columns["sets"], head)
        buffers: framing.Buffers = [head.SerializeToString()]
        for name, sets in columns.items():
            buffers += framing.field(pb.Answers, name, encode_column(sets, form=members))
        return framing.with_batch(self.response(), buffers)

    def _renumbered(self, sets: NodeSets, head: pb.Answers) -> NodeSets:
        """List the nodes of the sets in `head.names`, and give the sets as indices into that."""
        nodes = self.graph.names.nodes
        is_used = np.zeros(len(nodes), np.bool_)
        is_used[sets.indices] = True
        used = np.flatnonzero(is_used)
        head.names.extend([str(nodes[v]) for v in used.tolist()])
        index = np.empty(len(nodes), np.int32)
        index[used] = np.arange(len(used))
        return NodeSets.adopt(index[sets.indices], sets.offsets)

    def spelled(self, row: NodeSets) -> list[str]:
        """The names in a column of one row."""
        return [str(self.graph.names.nodes[v]) for v in row.indices.tolist()]


class Codec(ABC):
    streams = False  # whether the RPC returns a stream of responses
    has_nodes = True  # whether the answer can hold nodes, and so has a form in columns

    @abstractmethod
    def fields(self, query: Query[Any]) -> Fields:
        """The fields that the query's response needs."""

    @abstractmethod
    def encode(self, answer: Any, reply: Reply) -> Iterator[bytes]:
        """The serialized responses for a backend's answer."""

    @abstractmethod
    def decode(self, responses: Iterable[Any], request: Request, names: Names) -> Any:
        """The backend's answer again, from responses in columns."""


def _batch_in(responses: Iterable[Any]) -> pb.Answers:
    (response,) = responses
    return cast(pb.Answers, response.batch)


class _Test(Codec):
    def fields(self, query: Query[Any]) -> Fields:
        return {"batch": "Answers", query.answer.field: "optional bool"}

    def encode(self, answer: Bools, reply: Reply) -> Iterator[bytes]:
        if reply.form is Form.BY_NAME:
            yield reply.message(**{reply.query.answer.field: bool(answer[0])})
        else:
            yield reply.batch(pb.Answers(rows=len(answer), flags=encode_flags(answer)))

    def decode(self, responses: Iterable[Any], request: Request, names: Names) -> Bools:
        batch = _batch_in(responses)
        return read_flags(batch.flags, batch.rows)


def _with_guarantee(reply: Reply, guaranteed: Bools | None) -> Reply:
    """The reply to one question by name, which says whether an optimal set is proven so."""
    return reply if guaranteed is None else reply.with_fields(guaranteed=bool(guaranteed[0]))


def _encode_guarantees(guaranteed: Bools | None) -> bytes | None:
    return None if guaranteed is None else encode_flags(guaranteed)


def _read_guarantees(batch: pb.Answers) -> Bools | None:
    return read_flags(batch.guaranteed, batch.rows) if batch.HasField("guaranteed") else None


class _Search(Codec):
    def fields(self, query: Query[Any]) -> Fields:
        return {"batch": "Answers", "found": "optional bool", "nodes": NAMES}

    def encode(self, answer: SetAnswers, reply: Reply) -> Iterator[bytes]:
        if reply.form is Form.BY_NAME:
            reply = _with_guarantee(reply, answer.guaranteed)
            yield reply.message(found=bool(answer.found[0]), nodes=reply.spelled(answer.sets))
        else:
            guaranteed = _encode_guarantees(answer.guaranteed)
            flags = encode_flags(answer.found)
            head = pb.Answers(rows=len(answer), flags=flags, guaranteed=guaranteed)
            yield reply.batch(head, sets=answer.sets)

    def decode(self, responses: Iterable[Any], request: Request, names: Names) -> SetAnswers:
        batch = _batch_in(responses)
        found = read_flags(batch.flags, batch.rows)
        sets = read_column(batch.sets, batch.rows, "sets")
        return SetAnswers(found, sets, _read_guarantees(batch))


class _Closure(Codec):
    def fields(self, query: Query[Any]) -> Fields:
        return {"batch": "Answers", "nodes": NAMES}

    def encode(self, answer: NodeSets, reply: Reply) -> Iterator[bytes]:
        if reply.form is Form.BY_NAME:
            yield reply.message(nodes=reply.spelled(answer))
        else:
            yield reply.batch(pb.Answers(rows=len(answer)), sets=answer)

    def decode(self, responses: Iterable[Any], request: Request, names: Names) -> NodeSets:
        batch = _batch_in(responses)
        return read_column(batch.sets, batch.rows, "sets")


class _Methods(Codec):
    def fields(self, query: Query[Any]) -> Fields:
        return {"batch": "Answers", "method": "string", "nodes": NAMES}

    def encode(self, answer: MethodSets, reply: Reply) -> Iterator[bytes]:
        if reply.form is Form.BY_NAME:
            reply = _with_guarantee(reply, answer.guaranteed)
            yield reply.message(method=answer.method[0], nodes=reply.spelled(answer.sets))
        else:
            codes = pb.Integers(data=answer.codes.tobytes(), width=1)
            guaranteed = _encode_guarantees(answer.guaranteed)
            head = pb.Answers(
                rows=len(answer), methods=answer.methods, method=codes, guaranteed=guaranteed
            )
            yield reply.batch(head, sets=answer.sets)

    def decode(self, responses: Iterable[Any], request: Request, names: Names) -> MethodSets:
        batch = _batch_in(responses)
        codes = read_integers(batch.method, "method").astype(np.uint8)
        sets = read_column(batch.sets, batch.rows, "sets")
        return MethodSets(codes, sets, tuple(batch.methods), _read_guarantees(batch))


class _Listing(Codec):
    """One chunk a message. The server cuts the chunks, and the client resumes a broken stream."""

    streams = True

    def fields(self, query: Query[Any]) -> Fields:
        return {"batch": "Answers", "progress": "Progress"}

    def encode(self, answer: Chunk, reply: Reply) -> Iterator[bytes]:
        if reply.form is not Form.BY_NAME:
            yield reply.batch(pb.Answers(rows=len(answer)), **vars(answer))
            return
        listing = cast(ListingAnswer[Any], reply.query.answer)
        items = listing.items(reply.graph, reply.options, answer)
        values = (self._as_field(item, reply.graph.names) for item in items)
        messages = [value if isinstance(value, dict) else {"nodes": value} for value in values]
        yield reply.message(**{listing.field: messages})

    def _as_field(self, value: Any, names: Names) -> Any:
        """An item, or a part of one, as protobuf takes it."""
        if hasattr(value, "_asdict"):
            return {name: self._as_field(part, names) for name, part in value._asdict().items()}
        if isinstance(value, frozenset):
            value = tuple(sorted(value, key=names.index))
        if isinstance(value, tuple):
            return list(map(str, value))
        return None if value is None else str(value)

    def decode(self, responses: Iterable[Any], request: Request, names: Names) -> Chunk:
        batch = _batch_in(responses)
        listing = cast(ListingAnswer[Any], request.query.answer)
        return listing.table(
            **{
                name: read_column(getattr(batch, name), batch.rows, name)
                for name in listing.columns
            }
        )


class _Formula(Codec):
    def fields(self, query: Query[Any]) -> Fields:
        return {"formula": "Formula", "hedge": "Hedge", "text": "string"}

    def encode(self, answer: Formula | Hedge, reply: Reply) -> Iterator[bytes]:
        by_name = reply.form is Form.BY_NAME
        yield reply.message(**formulas.fields_of(answer, reply.graph.names, by_name))

    def decode(self, responses: Iterable[Any], request: Request, names: Names) -> Formula | Hedge:
        (response,) = responses
        return formulas.read_answer(response, names)


class _Graph(Codec):
    """A graph in parts. An ensemble has no form by name, so it always goes in `data`."""

    streams = True

    def fields(self, query: Query[Any]) -> Fields:
        return {
            "data": "GraphData",
            "nodes": NAMES,
            "edges": "repeated NamedEdge",
            "kind": "string",
            "marks": "repeated NamedMark",
        }

    def encode(self, answer: Structure | Members, reply: Reply) -> Iterator[bytes]:
        if reply.form is Form.BY_NAME and isinstance(answer, Structure):
            return (reply.message(**part) for part in named_parts(answer, reply.page_size))
        return (reply.message(data=part) for part in parts_of(answer))

    def decode(
        self, responses: Iterable[Any], request: Request, names: Names
    ) -> Structure | Members:
        assembly = Assembly()
        for response in responses:
            assembly.add(response.data)
        return waiter().compute(assembly.content)


class _Comparison(Codec):
    has_nodes = False

    def fields(self, query: Query[Any]) -> Fields:
        return {query.answer.field: "optional bool"}

    def encode(self, answer: bool, reply: Reply) -> Iterator[bytes]:
        yield reply.message(**{reply.query.answer.field: answer})

    def decode(self, responses: Iterable[Any], request: Request, names: Names) -> bool:
        (response,) = responses
        return bool(getattr(response, request.query.answer.field))


class _Count(Codec):
    """An integer in decimal digits. `Decimal` converts any number of them, and `int` does not."""

    has_nodes = False

    def fields(self, query: Query[Any]) -> Fields:
        return {query.answer.field: "string"}

    def encode(self, answer: int, reply: Reply) -> Iterator[bytes]:
        yield reply.message(**{reply.query.answer.field: str(Decimal(answer))})

    def decode(self, responses: Iterable[Any], request: Request, names: Names) -> int:
        (response,) = responses
        return int(Decimal(getattr(response, request.query.answer.field)))


class _Distance(Codec):
    has_nodes = False

    def fields(self, query: Query[Any]) -> Fields:
        return {"counts": "repeated uint64", "shares": "repeated double", "pairs": "uint64"}

    def encode(self, answer: Distance, reply: Reply) -> Iterator[bytes]:
        counts = np.ravel(answer.count).tolist()
        shares = np.ravel(answer.share).tolist()
        yield reply.message(counts=counts, shares=shares, pairs=answer.pairs)

    def decode(self, responses: Iterable[Any], request: Request, names: Names) -> Distance:
        (response,) = responses
        if isinstance(request.other_graph, Members):
            # Signed, as in process: the difference of two unsigned counts would wrap around.
            return Distance(np.array(response.counts, np.int64), response.pairs)
        return Distance(response.counts[0], response.pairs)


_CODECS = {
    Shape.TEST: _Test(),
    Shape.SEARCH: _Search(),
    Shape.CLOSURE: _Closure(),
    Shape.METHODS: _Methods(),
    Shape.LISTING: _Listing(),
    Shape.FORMULA: _Formula(),
    Shape.GRAPH: _Graph(),
    Shape.COMPARISON: _Comparison(),
    Shape.COUNT: _Count(),
    Shape.DISTANCE: _Distance(),
}


def codec_of(query: Query[Any]) -> Codec:
    """The codec for a query's answers."""
    return _CODECS[query.shape]
