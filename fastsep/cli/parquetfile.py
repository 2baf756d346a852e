"""Questions from a Parquet file. A list holds exact names, and a text reads as a cell of CSV."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsep.backend.arguments import reasons_of, why_unread
from fastsep.backend.query import Query
from fastsep.cli import questions
from fastsep.cli.output import note
from fastsep.cli.questions import Carried, ParquetSource, Questions
from fastsep.cli.typed import TypedSets
from fastsep.columns import arrow
from fastsep.core.arrays import Int64s
from fastsep.core.names import Names, show
from fastsep.core.sets import NodeSets
from fastsep.text.parquet import ParquetReader, as_names, checked, may_hold_names
from fastsep.text.parquet_writing import lost_types, schema_to_keep
from fastsep.text.reading import InvalidText

# To see if another column holds nodes, this many cells of each run are parsed as sets of names.
_CELLS_TRIED = 200


def read(
    file: BinaryIO | str, query: Query[Any], names: Names, rows: int, keep: bool, carried: Carried
) -> Iterator[Questions]:
    """See `queryfile.read`. A text is the path of a folder of parts."""
    reader, start = ParquetReader(file), 0
    titles = reader.titles
    places, others = questions.places_of(
        titles, query, lambda reason, i: InvalidText(f"column {show(titles[i])}: {reason}")
    )
    for name, column in query.columns.items():
        if column.required and name not in places:
            raise InvalidText(f"there is no column {name}; the titles are {show(titles)}")
    others = [i for i in others if may_hold_names(reader.schema.field(i).type)]
    of_names, kept = [*places.values(), *others], _kept(reader, places.values(), carried)
    wanted = sorted({*of_names, *kept})
    schema = pa.schema(map(schema_to_keep(reader).field, kept), reader.schema.metadata)
    for table in reader.tables(rows, of_names, kept):
        with checked():
            at = dict(zip(wanted, table.columns, strict=True))
            for i in others:
                if _holds_nodes(at[i], names):
                    raise InvalidText(questions.lost_column(titles[i], query))
            cells = {name: as_names(at[i], titles[i]) for name, i in places.items()}
            read = {name: _column(name, cells[name], names, keep) for name in cells}
        error, errors, unread = partial(_error, start), None, {}
        if keep:
            errors = np.full(len(table), None)
            for name, (_, reasons) in reversed(read.items()):
                unread[name] = np.zeros(len(table), bool)
                unread[name][list(reasons)], errors[list(reasons)] = True, list(reasons.values())
        elif faults := [fault for _, reasons in read.values() for fault in reasons.items()]:
            raise error(*min(faults, key=lambda fault: fault[0]))
        columns = {name: sets for name, (sets, _) in read.items()}
        as_given = partial(_as_given, cells)
        copied = table.select(list(map(wanted.index, kept)))
        source = ParquetSource(reader, copied, schema, [titles[i] for i in places.values()])
        yield Questions(columns, error, errors, unread, as_given, source)
        start += len(table)


def _kept(reader: ParquetReader, asked: Collection[int], carried: Carried) -> list[int]:
    """The columns that go into the output."""
    if carried == "none":
        return []
    columns = [i for i in range(len(reader.titles)) if carried == "all" or i not in asked]
    lost = lost_types(reader, columns)
    for i, type in lost.items():
        reason = (
            f"the column {show(reader.titles[i])} has the type {type}, which pyarrow cannot write"
        )
        if carried == "all":
            raise InvalidText(f"{reason}; leave it out with --answers-only")
        note(f"{reason}, so it is left out")
    return [i for i in columns if i not in lost]


def _error(start: int, row: int, reason: str) -> InvalidText:
    return InvalidText(f"row {start + row}, counted from 0: {reason}")


def _as_given(cells: dict[str, pa.ChunkedArray], name: str, rows: Int64s) -> list[Any]:
    column = cells[name]
    if not arrow.is_list(column.type):
        return list(arrow.values_at(column, rows).to_pylist())
    return [column[row].as_py() for row in rows.tolist()]


def _column(
    name: str, cells: pa.ChunkedArray, names: Names, keep: bool
) -> tuple[NodeSets, dict[int, str]]:
    """A column's sets, and the reason for each bad row.

    Without `keep`, it may stop at the first bad row.
    """
    typed, most = TypedSets(names, suggest=not keep), None if keep else 1
    if arrow.is_list(cells.type):
        sets, unread = arrow.column_of(names, cells, most, typed.__getitem__)
        if keep:
            return sets, dict(zip(unread, reasons_of(names, name, unread), strict=True))
        return sets, {row: why_unread(names, name, unread[row], suggest=True) for row in unread}
    found = arrow.positions(names, cells)
    if found.min(initial=0) >= 0:
        return NodeSets.adopt(found), {}
    # A cell that is not exactly one name may hold several names, or none. A null has the code -1,
    # which selects the empty text that is appended below.
    texts, codes = arrow.distinct(arrow.values_at(cells, missed := np.flatnonzero(found < 0)))
    texts = [*(text.replace("\0", "\ufffd") for text in texts), ""]
    sets, row_of, reasons = questions.sets_of(texts, typed, most)
    reasons[len(texts) - 1] = why_unread(names, name, None)
    why = questions.reasons_by_code(reasons, len(texts))[codes]
    bad = np.flatnonzero(why.astype(bool))[:most]
    if len(bad) and not keep:
        return sets, {int(missed[bad[0]]): why[bad[0]]}
    rows = np.arange(len(found), dtype=np.int32)
    is_typed = codes >= 0
    rows[missed[is_typed]] = len(found) + row_of[codes[is_typed]]
    both = NodeSets.concatenate([NodeSets.adopt(found.clip(0)), sets])
    return questions.column_from(both, rows), dict(zip(missed[bad].tolist(), why[bad], strict=True))


def _holds_nodes(column: pa.ChunkedArray, names: Names) -> bool:
    with suppress(InvalidText):  # then it is of another type
        values = as_names(column, "")
        values = pc.list_flatten(values) if arrow.is_list(values.type) else values
        first, _ = arrow.distinct(
            arrow.values_at(values, np.arange(min(len(values), _CELLS_TRIED)))
        )
        is_exact = arrow.positions(names, values).max(initial=-1) >= 0
        return bool(is_exact) or questions.holds_nodes(first, TypedSets(names, suggest=False))
    return False
