"""Answering a large batch a slice of rows at a time.

On the wire a node or a size may take one byte. Decoded it takes four or eight, and an index of a
name more again. So a batch stays packed, and only the slice that is being answered is decoded.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsep.answers.rows import Answers, join, members_in, take
from fastsep.backend.query import Query
from fastsep.core.arrays import Int64s
from fastsep.core.control import Control
from fastsep.core.errors import InvalidQuery
from fastsep.remote.columns import read_column, read_integers
from fastsep.remote.status import TooLarge
from fastsep.v1 import columns_pb2 as pb
from fastsep_server.settings import Limits

_ROWS, _NODES = 2**18, 2**20
_NODE_BYTES = 4


class _Packed(NamedTuple):
    nodes: NDArray[Any]
    sizes: NDArray[Any] | None


class Slices:
    """A batch whose columns have their members in the field `form`. It holds no part of `batch`."""

    def __init__(self, batch: pb.Batch, query: Query[Any], form: str, limits: Limits) -> None:
        self._rows, self._form, self._limits = batch.rows, form, limits
        self._columns: dict[str, _Packed] = {}
        self._members: NDArray[Any] | None = None
        self._shared_nodes, common = 0, {}
        for each, value in batch.ListFields():
            if each.name in query.columns and not value.shared:
                self._columns[each.name] = _packed(value, batch.rows, each.name, form)
            elif (
                each.name == "members" and len(members := _integers(batch, "members")) == batch.rows
            ):
                self._members = members
            elif each.name != "names":
                common[each.name] = value
                if each.name in query.columns:
                    self._shared_nodes += len(_integers(value, form, f"{each.name}."))
        self._common = pb.Batch(**common)

    def answers(self, answer: Callable[[pb.Batch], Any], control: Control) -> Any:
        """What `answer` would give for the whole. All slices share the size limit of `control`."""
        parts, rows, start = [], [], 0
        for batch in self._batches():
            try:
                parts.append(answer(batch))
            except InvalidQuery as error:
                row = None if error.row is None else start + error.row
                raise InvalidQuery(error.reason, row) from None
            control.max_members -= members_in(parts[-1])
            rows.append(batch.rows)
            start += batch.rows
        if len(parts) == 1:
            return parts[0]
        whole = join(parts)
        return whole if len(whole) == self._rows else _member_by_member(whole, rows)

    def _batches(self) -> Iterator[pb.Batch]:
        start, taken = 0, dict.fromkeys(self._columns, 0)
        while True:
            stop = self._end_of_slice(start)
            batch = pb.Batch()
            batch.CopyFrom(self._common)
            batch.rows = stop - start
            for name, (nodes, sizes) in self._columns.items():
                column, count = getattr(batch, name), stop - start
                if sizes is not None:
                    _fill(column.sizes, sizes[start:stop])
                    count = int(sizes[start:stop].sum())
                _fill(getattr(column, self._form), nodes[taken[name] : taken[name] + count])
                taken[name] += count
            if self._members is not None:
                _fill(batch.members, self._members[start:stop])
            yield batch
            if (start := stop) == self._rows:
                return

    def _end_of_slice(self, start: int) -> int:
        """A row cannot be cut, so one that would not fit the queue once decoded is refused."""
        nodes = np.zeros(min(_ROWS, self._rows - start), np.int64)
        for _, sizes in self._columns.values():
            nodes += 1 if sizes is None else sizes[start : start + _ROWS]
        if (most := self._shared_nodes + int(nodes.max(initial=0))) > _NODES:
            what = "bytes in one row, at four a node"
            self._limits.require("max_queued_bytes", _NODE_BYTES * most, what, TooLarge)
        fitting = int(np.searchsorted(nodes.cumsum(), _NODES, side="right"))
        return min(start + max(fitting, 1), self._rows)


def _integers(message: Any, field: str, within: str = "") -> NDArray[Any]:
    return read_integers(getattr(message, field), within + field)


def _packed(column: pb.Column, rows: int, what: str, form: str) -> _Packed:
    nodes = _integers(column, form, f"{what}.")
    sizes = _integers(column, "sizes", f"{what}.") if column.HasField("sizes") else None
    lengths = (len(nodes), len(nodes)) if sizes is None else (len(sizes), sizes.sum())
    other = column.named if form == "nodes" else column.nodes
    if lengths != (rows, len(nodes)) or other.data:
        read_column(column, rows, what, form)  # raises the error that explains the mismatch
    return _Packed(nodes, sizes)


def _fill(message: pb.Integers, values: NDArray[Any]) -> None:
    message.data, message.width = values.tobytes(), values.itemsize


def _member_by_member(answers: Answers, rows: list[int]) -> Answers:
    """Reorder the answers of slices that have those `rows`, and each asked a whole ensemble."""
    count = len(answers) // sum(rows)
    slices = np.split(np.arange(len(answers)), count * np.cumsum(rows[:-1]))
    order: Int64s = np.hstack([each.reshape(count, -1) for each in slices]).ravel()
    return take(answers, order)
