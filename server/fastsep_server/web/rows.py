"""Batches as plain rows of names, to and from the columns of a batch by name."""

import json
from collections import defaultdict
from itertools import count, pairwise
from typing import Any

import numpy as np

from fastsep.backend.query import Shape
from fastsep.core.arrays import MAX_INDEX, offsets_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import show
from fastsep.core.sets import NodeSets
from fastsep.remote import framing
from fastsep.remote.columns import (
    encode_column,
    encode_integers,
    read_column,
    read_flags,
    read_integers,
)
from fastsep.remote.rpcs import BY_QUERY, Rpc
from fastsep.v1 import columns_pb2 as pb
from fastsep_server.web.documents import as_names, unknown_field

# The RPCs that take rows, with their queries.
QUERIES = {rpc: query for query, rpc in BY_QUERY.items() if query.has_rows}

# The bytes of a row's JSON beside its names, at most.
_ROW_BYTES = 80
# Rows are written this many at a time. `json.dumps` holds the interpreter lock throughout.
_ROWS_AT_ONCE = 256


class _Names(defaultdict[str, int]):
    """Numbers the names in the order in which they are first looked up."""

    def __init__(self) -> None:
        # A batch with no names would be one of positions. A name that no row uses does no harm.
        super().__init__(count(1).__next__, {"": 0})

    def column(self, sets: list[list[str]]) -> NodeSets:
        indices = np.array([self[name] for names in sets for name in names], np.int32)
        return NodeSets.adopt(indices, offsets_of(np.array([len(s) for s in sets], np.int64)))


def with_rows(rpc: Rpc, message: Any, rows: Any) -> bytes:
    """The request, serialized with `rows` as its batch. All rows share its own node fields."""
    if message.HasField("batch"):
        raise InvalidQuery("give either rows or batch, not both")
    columns = list(QUERIES[rpc].columns)
    used = _fields_in(rows, [*columns, "member"])
    names, batch = _Names(), framing.Buffers()
    for column in columns:
        shared = list(getattr(message, column))
        message.ClearField(column)
        if shared and column in used:
            raise InvalidQuery(f"give {column} either in the rows or beside them, not both")
        if shared or column in used:
            sets = names.column([shared] if shared else _sets_in(rows, column))
            batch += framing.field(pb.Batch, column, encode_column(sets, bool(shared), "named"))
    if "member" in used:
        batch += framing.field(pb.Batch, "members", encode_integers(_members_in(rows)))
    head = pb.Batch(rows=len(rows))
    if costs := dict(getattr(message, "costs", {})):
        message.ClearField("costs")
        head.costs.named.data = np.array([names[name] for name in costs], "<u4").tobytes()
        head.costs.values = np.array(list(costs.values()), "<f8").tobytes()
    try:
        head.names.extend(names)
    except UnicodeEncodeError as error:
        raise InvalidQuery(f"the name {show(error.object)} is not valid Unicode") from None
    return framing.with_batch(message, [head.SerializeToString(), *batch])


def _fields_in(rows: Any, known: list[str]) -> set[str]:
    """The fields that some row has."""
    if not isinstance(rows, list):
        raise InvalidQuery("rows must be a list")
    used = set[str]()
    for i, row in enumerate(rows):
        if not isinstance(row, dict):
            raise InvalidQuery('a row must be an object, such as {"x": ["A"]}', i)
        if not row.keys() <= used:
            used.update(row)
            if unknown := used.difference(known):
                raise InvalidQuery(unknown_field("a row", min(unknown), known), i)
    return used


def _sets_in(rows: list[dict[str, Any]], column: str) -> list[list[str]]:
    """A null is refused, as in a table in Python: it is a missing value, and not an empty set."""
    return [as_names(row.get(column, []), column, i) for i, row in enumerate(rows)]


def _members_in(rows: list[dict[str, Any]]) -> Any:
    members = [row.get("member") for row in rows]
    for i, member in enumerate(members):
        if type(member) is not int or not 0 <= member <= MAX_INDEX:
            raise InvalidQuery("member must be a whole number, in every row or in none", i)
    return np.array(members, np.int32)


class Answers:
    """The response to a batch by name. Each row is written as the answer to its question alone."""

    def __init__(self, rpc: Rpc, response: Any) -> None:
        self._query = QUERIES[rpc]
        self._response = response
        batch = response.batch
        self._names = np.array(list(batch.names), object)
        self._sets = None
        text_bytes = _ROW_BYTES * batch.rows
        if batch.HasField("sets"):
            self._sets = read_column(batch.sets, batch.rows, "sets", "named")
            lengths = np.array([len(json.dumps(name)) + 1 for name in self._names], np.int64)
            text_bytes += int(np.bincount(self._sets.indices, minlength=len(lengths)) @ lengths)
        # The memory that `to_json` takes: the text in pieces, and joined.
        self.json_bytes: int = 2 * text_bytes

    def to_json(self) -> bytes:
        columns, pieces = self._scalar_columns(), []
        for start in range(0, self._response.batch.rows, _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            values = {field: column[part].tolist() for field, column in columns.items()}
            if self._sets is not None:
                values["nodes"] = self._spelled(self._sets[part])
            rows = [
                dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)
            ]
            pieces.append(
                json.dumps(rows, ensure_ascii=False, separators=(",", ":"))[1:-1].encode()
            )
        rest = b""
        if hasattr(self._response, "inconclusive"):
            rest = b',"inconclusive":' + json.dumps(self._response.inconclusive).encode()
        return b'{"rows":[%b]%b}' % (b",".join(pieces), rest)

    def _scalar_columns(self) -> dict[str, Any]:
        batch, shape, columns = self._response.batch, self._query.shape, {}
        if shape in (Shape.TEST, Shape.SEARCH):
            field = self._query.answer.field if shape is Shape.TEST else "found"
            columns[field] = read_flags(batch.flags, batch.rows)
        if batch.HasField("guaranteed"):
            columns["guaranteed"] = read_flags(batch.guaranteed, batch.rows)
        if batch.methods:
            methods: Any = np.array(list(batch.methods), object)
            columns["method"] = methods[read_integers(batch.method, "method")]
        return columns

    def _spelled(self, sets: NodeSets) -> list[list[str]]:
        names = self._names[sets.indices].tolist()
        return [names[start:end] for start, end in pairwise(sets.offsets.tolist())]
