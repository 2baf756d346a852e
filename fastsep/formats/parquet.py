"""Edge lists in Parquet. Titles and attributes mean what they do in CSV."""

import io
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from fastsep.columns import arrow
from fastsep.core.arrays import Int32s
from fastsep.core.errors import InvalidGraph, LimitExceeded
from fastsep.core.names import show
from fastsep.formats.columns import ColumnRoles, columns_of, is_header
from fastsep.formats.edgelist import Parts, nodes_and_marks
from fastsep.graph.validation import MAX_EDGES
from fastsep.interop.builder import GraphBuilder
from fastsep.text.parquet import ParquetReader, as_names, checked
from fastsep.text.reading import InvalidText
from fastsep.text.table import Cells, Row, TextTable, protect

_HEAD_ROWS, _ROWS_AT_ONCE = 100, 1 << 22
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_nodes(data: bytes | str, header: bool | None) -> Parts:
    """See `edgelist.read_nodes`. A text is the path of a folder of parts.

    Names are integers if both ends' columns are.
    """
    with checked():
        table = _ParquetTable(ParquetReader(data if isinstance(data, str) else io.BytesIO(data)))
        columns = _columns(table, header)
        table.ends = columns.source, columns.target
        cells = table.cells(1, columns.read, columns.width, least=2)
    builder, ends = nodes_and_marks(table, cells, columns)
    if table.has_integers:
        marks = builder.marks
        builder = GraphBuilder(None, [*map(int, builder.names)], is_text=False)
        builder.marks = marks
    return builder, ends, table, cells, columns


def _columns(table: TextTable, header: bool | None) -> ColumnRoles:
    if header is False:
        raise InvalidGraph("a Parquet file always has titles, so it takes no `header=False`")
    titles = [title for title in table.titles(0) if title]
    if not (header or len(titles) == 2 or is_header(titles) or titles[:3] == ["v", "w", "e"]):
        raise InvalidGraph(
            f"which of the columns {show(titles)} hold the edges? Title them `source` and "
            "`target`, or take the first two with `header=True` (or --header)"
        )
    return columns_of(table, header=True)


class _ParquetTable(TextTable):
    """A Parquet file as the table whose row 0 has its titles. A null is an empty cell."""

    def __init__(self, reader: ParquetReader) -> None:
        if reader.rows > MAX_EDGES:
            raise LimitExceeded(f"{reader.rows:,} rows are past the limit of {MAX_EDGES:,}")
        self._reader, self.delimiter, self.titles_at = reader, ",", 0
        self.head = [["" if _PANDAS_INDEX.fullmatch(t) else t.strip() for t in reader.titles]]
        self.require_narrow()
        # The first rows only tell which columns hold arrows or flags.
        plain = [i for i, type in enumerate(reader.schema.types) if _is_plain(type)]
        first = next(reader.tables(_HEAD_ROWS, plain), None) if plain else None
        self.head += [[""] * len(reader.titles) for _ in range(len(first or ()))]
        for i, column in zip(plain, first.columns if first else (), strict=False):
            for row, cell in zip(self.head[1:], column.to_pylist(), strict=True):
                row[i] = "" if cell is None else str(cell)
        self.ends: Sequence[int] = ()
        self.has_integers = False

    def titles(self, at: int) -> Row:
        return self.head[0]

    def rows(self, start: int = 0) -> Iterator[Row]:
        return iter(self.head[start:])

    def error(self, row: int, reason: str, column: int | None = None) -> InvalidText:
        where = [f"row {row - 1}, counted from 0"] if row else []
        where += [] if column is None else [f"column {show(self.head[0][column])}"]
        return InvalidText(f"{', '.join(where)}: {reason}" if where else reason)

    def cells(self, start: int, columns: Sequence[int], width: int, least: int) -> Cells:
        """The texts are numbered as they come, row after row, as in CSV."""
        parts: dict[int, list[pa.Array]] = {i: [] for i in sorted(columns)}
        for table in self._reader.tables(_ROWS_AT_ONCE, columns):
            for i, column in zip(parts, table.columns, strict=True):
                parts[i] += self._encoded(column, i)
        self.has_integers = all(
            not arrow.is_text(part.type.value_type) for i in self.ends for part in parts[i]
        )
        chunks = [part for i in columns for part in parts[i]]
        words = pa.chunked_array([part.dictionary.cast(arrow.TEXT) for part in chunks], arrow.TEXT)
        texts, code_of = arrow.distinct(pa.chunked_array([arrow.from_texts([""]), *words.chunks]))
        codes, at = [np.empty(0, np.int32)], 1
        for part in chunks:
            own = np.append(code_of[at : at + len(part.dictionary)], np.int32(0)).clip(0)
            codes.append(own[arrow.to_numpy(part.indices)])
            at += len(part.dictionary)
        return _in_order(texts, np.concatenate(codes).reshape(len(columns), -1).T)

    def _encoded(self, column: pa.ChunkedArray, i: int) -> list[pa.Array]:
        if pa.types.is_nested(column.type):
            raise self.error(0, f"its cells are of the type {column.type}; give each edge a row", i)
        if pa.types.is_null(column.type):
            column = column.cast(pa.int64())
        column = as_names(column, self.head[0][i]) if i in self.ends else column
        if not pa.types.is_dictionary(column.type):
            column = column.dictionary_encode()
        return list(column.chunks)


def _is_plain(type: pa.DataType) -> bool:
    """Whether each cell is one text, whole number or truth value."""
    return pa.types.is_boolean(type) or (arrow.holds_names(type) and not arrow.is_list(type))


def _in_order(texts: list[str], codes: Int32s) -> Cells:
    """Without the texts that no row has, such as unused categories, and without empty rows."""
    first = np.full(len(texts), codes.size)
    np.minimum.at(first, codes.ravel(), np.arange(codes.size))
    first[0] = -1
    order = np.argsort(first)[: np.count_nonzero(first < codes.size)]
    renumbered = np.zeros(len(texts), np.int32)
    renumbered[order] = np.arange(len(order))
    rows = np.flatnonzero(codes.any(axis=1))
    cells = ["", *(protect(texts[code]) for code in order[1:].tolist())]
    return Cells(cells, renumbered[codes[rows]], rows + 1)
