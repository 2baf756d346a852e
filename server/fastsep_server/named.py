"""Batches by name: a list of names, and columns of indices into it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastsep.backend.query import Query
from fastsep.backend.request import Request
from fastsep.core.arrays import Int32s, first_outside
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Names
from fastsep.core.sets import NodeSets
from fastsep.remote.columns import read_batch
from fastsep.v1 import columns_pb2 as pb


def named_reader(
    texts: list[str], query: Query[Any], options: Mapping[str, str], names: Names
) -> Callable[[pb.Batch], Request]:
    """What reads the batch that lists those `texts`, or each of its slices."""
    if not query.has_rows:
        raise InvalidQuery(f"{query.name} takes its names in the request, and not in a batch")
    # The last entry is for all indices past the list.
    table = np.array([*_positions(names, texts), -1], np.int32)
    return partial(_read, texts, table, query, options, names)


def _read(
    texts: list[str],
    table: Int32s,
    query: Query[Any],
    options: Mapping[str, str],
    names: Names,
    message: pb.Batch,
) -> Request:
    """The request in positions. It ends before the first row with an unknown name."""

    def fault(what: str, index: int, row: int | None = None) -> InvalidQuery:
        past = f"{what} holds the index {index:,}, but the batch has {len(texts):,} names"
        return InvalidQuery(names.unknown(texts[index]) if index < len(texts) else past, row)

    def all_known(what: str, indices: Any) -> Any:
        positions = table.take(indices, mode="clip")
        if (bad := first_outside(positions, len(names))) is not None:
            raise fault(what, int(indices[bad]))
        return positions

    request = read_batch(message, query, options, "named", lambda at: all_known("costs", at))
    columns: dict[str, NodeSets] = {}
    faults: list[tuple[int, str, int]] = []
    for name, sets in request.columns.items():
        if getattr(message, name).shared:
            positions = all_known(name, sets.indices)
        else:
            positions = table.take(sets.indices, mode="clip")
            if (bad := first_outside(positions, len(names))) is not None:
                faults.append((sets.row_of(bad), name, int(sets.indices[bad])))
        columns[name] = NodeSets.adopt(positions, None if sets.one_a_row else sets.offsets)
    request = replace(request, columns=columns)
    if not faults:
        return request
    row, name, index = min(faults, key=lambda each: each[0])
    return replace(request.part(0, row), unreadable=fault(name, index, row))


def _positions(names: Names, texts: list[str]) -> list[int]:
    """With -1 for each text that is no name."""
    if not names.has_integers:
        with suppress(KeyError):
            return list(map(names.index, texts))
    return [-1 if (v := names.find(names.from_text(text))) is None else v for text in texts]
