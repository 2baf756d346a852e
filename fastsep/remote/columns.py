"""Batches and their answers, to and from the messages of columns.proto.

A query takes tens of nanoseconds, so the bytes on the wire and the passes over them decide the
speed of a remote batch. Hence narrow integers, sizes in place of offsets, and bits for flags.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsep.arrays import MAX_INDEX, Bools, offsets_of
from fastsep.backend import Answers
from fastsep.catalog import Query, Shape
from fastsep.costs import Costs
from fastsep.errors import InvalidQuery
from fastsep.request import EMPTY, Request
from fastsep.sets import Independencies, Instruments, NodeSets, SetAnswers
from fastsep.v1 import columns_pb2 as pb

_DTYPES: Mapping[int, np.dtype[Any]] = {w: np.dtype(f"<u{w or 4}") for w in (0, 1, 2, 4)}
# Chunks of listings that are several columns, which have the same names in `Answers`.
_TABLES = {Shape.STATEMENTS: Independencies, Shape.INSTRUMENTS: Instruments}


def write_integers(message: pb.Integers, values: NDArray[Any]) -> None:
    """Store non-negative integers at the narrowest width that holds them."""
    most = values.max(initial=0)
    message.width = width = 1 if most < 2**8 else 2 if most < 2**16 else 4
    same_width = values.itemsize == width and np.little_endian
    message.data = (values if same_width else values.astype(_DTYPES[width])).tobytes()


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


def write_column(message: pb.Column, sets: NodeSets) -> None:
    write_integers(message.nodes, sets.indices)
    if not sets.one_a_row:
        write_integers(message.sizes, sets.sizes)


def read_column(message: pb.Column, rows: int, what: str) -> NodeSets:
    """A checked column of `rows` rows, or of one if it is shared."""
    nodes = read_integers(message.nodes, f"{what}.nodes")
    offsets = None
    if message.shared:
        if message.HasField("sizes"):
            raise InvalidQuery(f"{what} is shared, so it takes no sizes")
        offsets = np.array([0, len(nodes)], np.int64)
    elif message.HasField("sizes"):
        offsets = offsets_of(read_integers(message.sizes, f"{what}.sizes"))
        if offsets[-1] != len(nodes):
            raise InvalidQuery(
                f"the sizes of {what} add up to {offsets[-1]:,}, but it has {len(nodes):,} nodes"
            )
    length = len(nodes) if offsets is None else len(offsets) - 1
    if length != rows and not message.shared:
        raise InvalidQuery(f"{what} has {length:,} rows, but the batch has {rows:,}")
    if nodes.itemsize < 4:
        return NodeSets.adopt(nodes.astype(np.int32), offsets)
    if nodes.max(initial=0) > MAX_INDEX:
        return NodeSets(nodes, offsets)  # refuses it, and names the row
    return NodeSets.adopt(nodes.view("<i4").astype(np.int32, copy=False), offsets)


def write_batch(message: pb.Batch, request: Request) -> None:
    message.SetInParent()
    message.rows = request.rows
    for name, sets in request.columns.items():
        if sets is EMPTY:
            continue
        column = getattr(message, name)
        if len(sets) == 1:
            column.shared = True
            write_integers(column.nodes, sets.indices)
        else:
            write_column(column, sets)
    if request.costs is not None:
        write_integers(message.costs.nodes, request.costs.nodes)
        message.costs.values = request.costs.values.astype("<f8").tobytes()


def read_batch(message: pb.Batch, query: Query, options: Mapping[str, str]) -> Request:
    columns = {}
    for field, column in message.ListFields():
        if field.name in query.columns:
            columns[field.name] = read_column(column, message.rows, field.name)
        elif field.name not in ("rows", "costs"):
            raise InvalidQuery(f"{query.name} takes {', '.join(query.columns)}, not {field.name}")
    request = Request.of(query, message.rows, columns, options)
    return request.with_costs(_read_costs(message.costs)) if message.HasField("costs") else request


def _read_costs(message: pb.Costs) -> Costs:
    if len(values := message.values) % 8:
        raise InvalidQuery(f"costs.values: {len(values)} bytes do not divide into doubles")
    return Costs(read_integers(message.nodes, "costs.nodes"), np.frombuffer(values, "<f8"))


def write_answers(message: pb.Answers, answers: Answers | Independencies | Instruments) -> None:
    message.SetInParent()
    message.rows = len(answers)
    if isinstance(answers, Independencies | Instruments):
        for name, column in vars(answers).items():
            write_column(getattr(message, name), column)
    elif isinstance(answers, NodeSets):
        write_column(message.sets, answers)
    elif isinstance(answers, SetAnswers):
        message.flags = _bits(answers.found)
        write_column(message.sets, answers.sets)
        if answers.guaranteed is not None:
            message.guaranteed = _bits(answers.guaranteed)
    else:
        message.flags = _bits(answers)


def read_answers(message: pb.Answers, shape: Shape) -> Any:
    """What `write_answers` was given, for a query of that shape."""
    if shape is Shape.TEST:
        return _flags(message.flags, message.rows)
    if table := _TABLES.get(shape):
        names = [field.name for field in fields(table)]
        return table(*(read_column(getattr(message, n), message.rows, n) for n in names))
    sets = read_column(message.sets, message.rows, "sets")
    if shape is not Shape.SEARCH:
        return sets
    proven = _flags(message.guaranteed, message.rows) if message.HasField("guaranteed") else None
    return SetAnswers(_flags(message.flags, message.rows), sets, proven)


def _bits(flags: Bools) -> bytes:
    return np.packbits(flags, bitorder="little").tobytes()


def _flags(data: bytes, rows: int) -> Bools:
    bits = np.frombuffer(data, np.uint8)
    return np.unpackbits(bits, count=rows, bitorder="little").view(np.bool_)
