"""Batches, and columns of any kind, to and from the messages of columns.proto.

A query takes tens of nanoseconds, so the bytes on the wire and the passes over them decide the
speed of a remote batch. Hence narrow integers, sizes in place of offsets, and bits for flags.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.backend.costs import Costs
from fastsep.backend.query import Query
from fastsep.backend.request import EMPTY, Request
from fastsep.core.arrays import MAX_INDEX, Bools, offsets_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.sets import NodeSets
from fastsep.remote.framing import Buffers, field
from fastsep.v1 import columns_pb2 as pb

_DTYPES: Mapping[int, np.dtype[Any]] = {w: np.dtype(f"<u{w or 4}") for w in (0, 1, 2, 4)}
_WIDTHS = {width: pb.Integers(width=width).SerializeToString() for width in (1, 2, 4)}
_SHARED = pb.Column(shared=True).SerializeToString()


def narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """Non-negative integers, little-endian and at the narrowest width that holds them."""
    most = values.max(initial=0)
    width = 1 if most < 2**8 else 2 if most < 2**16 else 4
    return np.ascontiguousarray(values, "<i4" if width == 4 else _DTYPES[width])


def encode_integers(values: NDArray[Any]) -> Buffers:
    narrow = narrowed(values)
    return [*field(pb.Integers, "data", [narrow.data.cast("B")]), _WIDTHS[narrow.itemsize]]


def read_integers(
    message: pb.Integers, what: str, error: type[Exception] = InvalidQuery
) -> NDArray[np.unsignedinteger[Any]]:
    """The integers at their own width."""
    if (dtype := _DTYPES.get(message.width)) is None:
        raise error(f"{what}: width must be 1, 2 or 4, not {message.width}")
    data = message.data
    if len(data) % dtype.itemsize:
        raise error(f"{what}: {len(data)} bytes do not divide into integers of {dtype.itemsize}")
    return np.frombuffer(data, dtype)


def encode_column(sets: NodeSets, shared: bool = False, form: str = "nodes") -> Buffers:
    nodes = field(pb.Column, form, encode_integers(sets.indices))
    if shared or sets.one_a_row:
        return [*nodes, _SHARED] if shared else nodes
    return nodes + field(pb.Column, "sizes", encode_integers(_sizes(sets)))


def _sizes(sets: NodeSets) -> NDArray[Any]:
    # Bytes are an eighth of the memory to pass over. Sizes that wrapped in them would not add up.
    low_bytes = sets.offsets.astype(np.uint8)
    sizes = low_bytes[1:] - low_bytes[:-1]
    return sizes if sizes.sum(dtype=np.uint32) == len(sets.indices) else sets.sizes


def read_column(message: pb.Column, rows: int, what: str, form: str = "nodes") -> NodeSets:
    """A checked column of `rows` rows, or of one if it is shared, from the field `form`."""
    nodes = _members(message, what, form)
    offsets = None
    if message.shared:
        if message.HasField("sizes"):
            raise InvalidQuery(f"{what} is shared, so it takes no sizes")
        offsets = np.array([0, len(nodes)], np.int64)
    elif message.HasField("sizes"):
        sizes = read_integers(message.sizes, f"{what}.sizes")
        _require_rows(len(sizes), rows, what)  # before each size becomes eight bytes
        offsets = offsets_of(sizes)
        if offsets[-1] != len(nodes):
            raise InvalidQuery(
                f"the sizes of {what} add up to {offsets[-1]:,}, but it has {len(nodes):,} nodes"
            )
    else:
        _require_rows(len(nodes), rows, what)
    if nodes.itemsize < 4:
        return NodeSets.adopt(nodes.astype(np.int32), offsets)
    if nodes.max(initial=0) > MAX_INDEX:
        return NodeSets(nodes, offsets)  # refuses it, and names the row
    return NodeSets.adopt(nodes.view("<i4").astype(np.int32, copy=False), offsets)


def _members(message: pb.Column | pb.Costs, what: str, form: str) -> NDArray[Any]:
    """A batch has positions in `nodes` all through, or indices of names in `named`."""
    other = "named" if form == "nodes" else "nodes"
    if getattr(message, other).data:
        has = "no names" if form == "nodes" else "names"
        raise InvalidQuery(f"the batch has {has}, so {what} takes {form}, not {other}")
    return read_integers(getattr(message, form), f"{what}.{form}")


def _require_rows(length: int, rows: int, what: str) -> None:
    if length != rows:
        raise InvalidQuery(f"{what} has {length:,} rows, but the batch has {rows:,}")


def encode_batch(request: Request) -> Buffers:
    """A serialized `Batch`."""
    buffers: Buffers = [pb.Batch(rows=request.rows).SerializeToString()]
    for name, sets in request.columns.items():
        if sets is not EMPTY:
            buffers += field(pb.Batch, name, encode_column(sets, shared=len(sets) == 1))
    if request.member is not None:
        buffers += field(pb.Batch, "members", encode_integers(request.member))
    if (costs := request.costs) is not None:
        values = field(pb.Costs, "values", [costs.values.astype("<f8").tobytes()])
        nodes = field(pb.Costs, "nodes", encode_integers(costs.nodes))
        buffers += field(pb.Batch, "costs", nodes + values)
    return buffers


def read_batch(
    message: pb.Batch,
    query: Query[Any],
    options: Mapping[str, Any],
    form: str = "nodes",
    positions: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray,
) -> Request:
    """Its columns hold the numbers in the field `form`. Those of costs go through `positions`."""
    columns = {}
    for each, column in message.ListFields():
        if each.name in query.columns:
            columns[each.name] = read_column(column, message.rows, each.name, form)
        elif each.name not in ("rows", "costs", "members", "names"):
            raise InvalidQuery(f"{query.name} takes {', '.join(query.columns)}, not {each.name}")
    request = Request.of(query, message.rows, columns, options)
    if message.HasField("members"):
        member = read_integers(message.members, "members")
        _require_rows(len(member), message.rows, "members")
        request = replace(request, member=member)
    if not message.HasField("costs"):
        return request
    if len(values := message.costs.values) % 8:
        raise InvalidQuery(f"costs.values: {len(values)} bytes do not divide into doubles")
    nodes = positions(_members(message.costs, "costs", form))
    return request.with_costs(Costs(nodes, np.frombuffer(values, "<f8")))


def encode_flags(flags: Bools) -> bytes:
    """A bit for each row, the first in the lowest bit."""
    return np.packbits(flags, bitorder="little").tobytes()


def read_flags(data: bytes, rows: int) -> Bools:
    bits = np.frombuffer(data, np.uint8)
    return np.unpackbits(bits, count=rows, bitorder="little").view(np.bool_)
