"""A copy of a Parquet file with more columns. This loads pyarrow.

The file's own columns are copied as bytes, under a new footer. To decode and encode them would take
longer than all else, and would lose each type that Arrow lacks, such as an interval.
"""

import base64
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

from fastsep.text import parquet_footer as meta
from fastsep.text import thrift
from fastsep.text.parquet import PAGE_VERSION, ParquetReader, checked, leaves_of
from fastsep.text.thrift import STRUCT, Items, Struct

_ARROW_SCHEMA, _PANDAS = b"ARROW:schema", b"pandas"
# Notes that some readers take for the list of all columns, which would hide the added ones.
_OTHER_SCHEMAS = {
    b"org.apache.spark.sql.parquet.row.metadata",
    b"parquet.avro.schema",
    b"iceberg.schema",
}
_COPIED_AT_ONCE = 1 << 22
# A row group's new columns are encoded in pieces of about this size. pyarrow would cut 2**26 rows.
_PIECE_BYTES, _PIECE_ROWS = 1 << 26, 1 << 25


class ParquetCopy:
    """Writes the `kept` columns of a file, and beside them those of the tables that it is given.

    Those have the schema `added`, and together a row for each of the file's.
    """

    def __init__(
        self, reader: ParquetReader, kept: Sequence[int], added: pa.Schema, file: BinaryIO
    ) -> None:
        self._source, self._file, self._at = reader.source, file, 0
        with checked():
            self._footer, self._added = meta.footer_of(reader.source), added
            if self._footer[meta.ENCRYPTION]:
                raise pa.ArrowInvalid("a column is encrypted")
        self._kept, self._is_whole = kept, len(kept) == len(reader.schema)
        self._titles = reader.titles
        leaves = leaves_of(reader.schema)
        self._leaves = [leaf for column in kept for leaf in leaves[column]]
        self._groups = [group for group in reversed(self._footer[meta.GROUPS]) if group[meta.ROWS]]
        self._written = Items(STRUCT)
        self._new = _NewChunks()
        self._put(meta.MAGIC)

    def write(self, table: pa.Table) -> None:
        while len(table):
            lacking = self._groups[-1][meta.ROWS] - self._new.rows
            self._new.add(table[:lacking])
            if len(table) >= lacking:
                self._write_group(self._groups.pop())
            table = table[min(lacking, len(table)) :]

    def finish(self) -> None:
        """Write the footer, once all rows are there."""
        old, new = (
            self._footer,
            meta.footer_of(_encoded(pa.Table.from_batches([], self._added), False)),
        )
        root, *fields = old[meta.SCHEMA]
        trees = list(_trees(iter(fields)))
        schema = [root.changed({meta.CHILDREN: len(self._kept) + len(self._added)})]
        schema += [each for column in self._kept for each in trees[column]] + new[meta.SCHEMA][1:]
        orders = (
            old[meta.ORDERS]
            and [old[meta.ORDERS][leaf] for leaf in self._leaves] + new[meta.ORDERS]
        )
        notes = [
            note.changed({meta.VALUE: value})
            for note in old[meta.NOTES] or ()
            if (value := self._note(note[meta.KEY], note[meta.VALUE] or b"")) is not None
        ]
        changes = {
            meta.SCHEMA: Items(STRUCT, schema),
            meta.GROUPS: self._written,
            meta.NOTES: Items(STRUCT, notes) or None,
            meta.ORDERS: orders and Items(STRUCT, orders),
        }
        # Readers distrust the statistics of some writers, so the name stays. But fastparquet would
        # read the added pages with shortcuts that hold only for its own.
        if b"fastparquet" in (old[meta.WRITER] or b""):
            changes[meta.WRITER] = new[meta.WRITER]
        footer = thrift.encode(old.changed(changes))
        self._put(footer + len(footer).to_bytes(4, "little") + meta.MAGIC)

    def _note(self, key: bytes, value: bytes) -> bytes | None:
        """What one of the file's notes says of the copy, if anything."""
        # A note that cannot be read could not be kept true.
        with suppress(ValueError, LookupError, TypeError, OSError):
            if key == _ARROW_SCHEMA:
                return self._arrow_note(value)
            if key == _PANDAS and not self._is_whole:
                return self._pandas_note(value)
            return None if key in _OTHER_SCHEMAS else value
        return None

    def _arrow_note(self, value: bytes) -> bytes | None:
        """It has the types that the columns had before they were stored, and the notes again."""
        old = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(value)))
        if old.names != self._titles:
            return None
        notes = {k: new for k, v in (old.metadata or {}).items() if (new := self._note(k, v))}
        schema = pa.schema([*map(old.field, self._kept), *self._added], notes)
        return base64.b64encode(schema.serialize())

    def _pandas_note(self, value: bytes) -> bytes:
        """It has the frame's index, which may be all that tells which question a row answers."""
        note = json.loads(value)
        dropped = [title for i, title in enumerate(self._titles) if i not in self._kept]
        note["columns"] = [each for each in note["columns"] if each["field_name"] not in dropped]
        note["index_columns"] = [each for each in note["index_columns"] if each not in dropped]
        return json.dumps(note).encode()

    def _write_group(self, group: Struct) -> None:
        start = self._at
        with checked():
            columns = [self._copy(c, self._source) for c in meta.chunks_of(group, self._leaves)]
        for first, *more in self._new.pieces():
            copies = [self._copy(piece, self._new.spooled) for piece in (first, *more)]
            columns.append(_joined(copies) if more else copies[0])
        self._new = _NewChunks()
        chunks = (
            Struct(
                {
                    meta.CHUNK_START: thrift.Field(thrift.I64, 0),
                    meta.METADATA: thrift.Field(STRUCT, each),
                }
            )
            for each in columns
        )
        changes = {
            meta.CHUNKS: Items(STRUCT, chunks),
            meta.GROUP_SIZE: sum(each[meta.SIZE] for each in columns),
            meta.SORTED_BY: group[meta.SORTED_BY] if self._is_whole else None,
            meta.GROUP_START: start,
            meta.GROUP_STORED: self._at - start,
            meta.ORDINAL: None,
        }
        self._written.append(thrift.encode(group.changed(changes)))

    def _copy(self, column: Struct, source: Any) -> Struct:
        """Copy the pages of a column chunk, and give its metadata for where they now are."""
        data, start = column[meta.DATA_START], meta.pages_start(column)
        shift, end = self._at - start, start + column[meta.STORED]
        for at in range(start, end, _COPIED_AT_ONCE):
            pages = source.read_at(size := min(_COPIED_AT_ONCE, end - at), at)
            if len(pages) < size:
                raise pa.ArrowInvalid("a column ends past the end of the file")
            self._put(pages)
        starts = {
            meta.DATA_START: data + shift,
            meta.DICTIONARY_START: start + shift if start < data else None,
        }
        return column.changed(starts | dict.fromkeys(meta.INDEXES))

    def _put(self, data: bytes) -> None:
        self._file.write(data)
        self._at += len(data)


class _NewChunks:
    """The added columns of one row group, which may be larger than memory.

    Each piece of them is a small file of its own. A column chunk is pages end to end, of which only
    the first may be a dictionary, so the pieces' pages join into one.
    """

    def __init__(self) -> None:
        self.rows = 0
        self._file = tempfile.SpooledTemporaryFile(_PIECE_BYTES)  # noqa: SIM115
        self.spooled = pa.PythonFile(self._file, "r")
        self._held: list[pa.Table] = []
        self._held_bytes = self._encoded_rows = 0
        self._pieces: list[list[Struct]] = []

    def add(self, table: pa.Table) -> None:
        if self._held_bytes > _PIECE_BYTES or self.rows - self._encoded_rows > _PIECE_ROWS:
            self._encode_held()
        self._held.append(table)
        self._held_bytes += table.nbytes
        self.rows += len(table)

    def pieces(self) -> Iterator[tuple[Struct, ...]]:
        """For each column, the metadata of its pieces in `spooled`."""
        self._encode_held()
        with self._file:
            yield from zip(*self._pieces, strict=True)

    def _encode_held(self) -> None:
        piece = _encoded(pa.concat_tables(self._held), use_dictionary=not self._pieces)
        shift, (group,) = self._file.tell(), meta.footer_of(piece)[meta.GROUPS]
        self._file.write(piece.read_buffer())
        self._pieces.append([_shifted(chunk[meta.METADATA], shift) for chunk in group[meta.CHUNKS]])
        self._held, self._held_bytes, self._encoded_rows = [], 0, self.rows


def _shifted(column: Struct, by: int) -> Struct:
    return column.changed(
        {n: column[n] + by for n in (meta.DATA_START, meta.DICTIONARY_START) if column[n]}
    )


def _encoded(table: pa.Table, use_dictionary: bool) -> pa.BufferReader:
    """A file of one row group. Where names have no dictionary, zstd makes up for much of that."""
    sink = pa.BufferOutputStream()
    with parquet.ParquetWriter(
        sink,
        table.schema,
        use_dictionary=use_dictionary,
        compression="zstd",
        store_schema=False,
        data_page_version=PAGE_VERSION,
    ) as writer:
        writer.write_table(table, row_group_size=max(len(table), 1))
    return pa.BufferReader(sink.getvalue())


def _joined(pieces: Sequence[Struct]) -> Struct:
    """The metadata of a column chunk whose pages are those of the pieces."""
    first = pieces[0]
    changes: dict[int, Any] = {
        n: sum(p[n] for p in pieces) for n in (meta.VALUES, meta.SIZE, meta.STORED)
    }
    changes[meta.ENCODINGS] = Items(
        thrift.I32, sorted({e for p in pieces for e in p[meta.ENCODINGS]})
    )
    return first.changed(changes | dict.fromkeys((meta.STATISTICS, *meta.PAGE_COUNTS)))


def _trees(elements: Iterator[Struct]) -> Iterator[list[Struct]]:
    """The elements of each column, which the schema lists depth first."""
    for top in elements:
        tree, lacking = [top], top[meta.CHILDREN] or 0
        while lacking:
            tree.append(next(elements))
            lacking += (tree[-1][meta.CHILDREN] or 0) - 1
        yield tree
