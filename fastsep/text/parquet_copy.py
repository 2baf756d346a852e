"""A copy of a Parquet file with more columns. This loads pyarrow.

The file's own columns are copied as bytes, under a new footer. To decode and encode them would take
longer than all else, and would lose each type that Arrow lacks, such as an interval. The numbers of
fields are those of parquet.thrift, in Apache's parquet-format.
"""

import base64
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

from fastsep.text import thrift
from fastsep.text.parquet import PAGE_VERSION, ParquetReader, checked, leaves_of
from fastsep.text.thrift import STRUCT, Items, Struct

_MAGIC, _ARROW_SCHEMA, _PANDAS = b"PAR1", b"ARROW:schema", b"pandas"
# Notes that some readers take for the list of all columns, which would hide the added ones.
_OTHER_SCHEMAS = {
    b"org.apache.spark.sql.parquet.row.metadata",
    b"parquet.avro.schema",
    b"iceberg.schema",
}
_COPIED_AT_ONCE = 1 << 22
# A row group's new columns are encoded in pieces of about this size. pyarrow would cut 2**26 rows.
_PIECE_BYTES, _PIECE_ROWS = 1 << 26, 1 << 25

# FileMetaData
_SCHEMA, _GROUPS, _NOTES, _WRITER, _ORDERS, _ENCRYPTION = 2, 4, 5, 6, 7, 8
# SchemaElement and KeyValue
_CHILDREN, _KEY, _VALUE = 5, 1, 2
# RowGroup
_CHUNKS, _GROUP_SIZE, _ROWS, _SORTED_BY, _GROUP_START, _GROUP_STORED, _ORDINAL = range(1, 8)
# ColumnChunk
_OTHER_FILE, _CHUNK_START, _METADATA = 1, 2, 3
# ColumnMetaData
_ENCODINGS, _VALUES, _SIZE, _STORED = 2, 5, 6, 7
_DATA_START, _DICTIONARY_START, _STATISTICS = 9, 11, 12
_INDEXES, _PAGE_COUNTS = (10, 14, 15), (13, 16)


class ParquetCopy:
    """Writes the `kept` columns of a file, and beside them those of the tables that it is given.

    Those have the schema `added`, and together a row for each of the file's.
    """

    def __init__(
        self, reader: ParquetReader, kept: Sequence[int], added: pa.Schema, file: BinaryIO
    ) -> None:
        self._source, self._file, self._at = reader.source, file, 0
        self._footer, self._added = _footer_of(reader.source), added
        self._kept, self._is_whole = kept, len(kept) == len(reader.schema)
        self._titles = reader.titles
        leaves = leaves_of(reader.schema)
        self._leaves = [leaf for column in kept for leaf in leaves[column]]
        self._groups = [group for group in reversed(self._footer[_GROUPS]) if group[_ROWS]]
        self._written = Items(STRUCT)
        self._new = _NewChunks()
        self._put(_MAGIC)

    def write(self, table: pa.Table) -> None:
        while len(table):
            lacking = self._groups[-1][_ROWS] - self._new.rows
            self._new.add(table[:lacking])
            if len(table) >= lacking:
                self._write_group(self._groups.pop())
            table = table[min(lacking, len(table)) :]

    def finish(self) -> None:
        """Write the footer, once all rows are there."""
        old, new = self._footer, _footer_of(_encoded(pa.Table.from_batches([], self._added), False))
        root, *fields = old[_SCHEMA]
        trees = list(_trees(iter(fields)))
        schema = [root.changed({_CHILDREN: len(self._kept) + len(self._added)})]
        schema += [each for column in self._kept for each in trees[column]] + new[_SCHEMA][1:]
        orders = old[_ORDERS] and [old[_ORDERS][leaf] for leaf in self._leaves] + new[_ORDERS]
        notes = [
            note.changed({_VALUE: value})
            for note in old[_NOTES] or ()
            if (value := self._note(note[_KEY], note[_VALUE] or b"")) is not None
        ]
        changes = {
            _SCHEMA: Items(STRUCT, schema),
            _GROUPS: self._written,
            _NOTES: Items(STRUCT, notes) or None,
            _ORDERS: orders and Items(STRUCT, orders),
        }
        # Readers distrust the statistics of some writers, so the name stays. But fastparquet would
        # read the added pages with shortcuts that hold only for its own.
        if b"fastparquet" in (old[_WRITER] or b""):
            changes[_WRITER] = new[_WRITER]
        footer = thrift.encode(old.changed(changes))
        self._put(footer + len(footer).to_bytes(4, "little") + _MAGIC)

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
        columns = [
            self._copy(group[_CHUNKS][leaf][_METADATA], self._source) for leaf in self._leaves
        ]
        for first, *more in self._new.pieces():
            copies = [self._copy(piece, self._new.spooled) for piece in (first, *more)]
            columns.append(_joined(copies) if more else copies[0])
        self._new = _NewChunks()
        chunks = (
            Struct(
                {_CHUNK_START: thrift.Field(thrift.I64, 0), _METADATA: thrift.Field(STRUCT, each)}
            )
            for each in columns
        )
        changes = {
            _CHUNKS: Items(STRUCT, chunks),
            _GROUP_SIZE: sum(each[_SIZE] for each in columns),
            _SORTED_BY: group[_SORTED_BY] if self._is_whole else None,
            _GROUP_START: start,
            _GROUP_STORED: self._at - start,
            _ORDINAL: None,
        }
        self._written.append(thrift.encode(group.changed(changes)))

    def _copy(self, column: Struct, source: Any) -> Struct:
        """Copy the pages of a column chunk, and give its metadata for where they now are."""
        data, dictionary = column[_DATA_START], column[_DICTIONARY_START]
        start = dictionary if dictionary and dictionary < data else data
        shift, end = self._at - start, start + column[_STORED]
        for at in range(start, end, _COPIED_AT_ONCE):
            with checked():
                pages = source.read_at(size := min(_COPIED_AT_ONCE, end - at), at)
                if len(pages) < size:
                    raise pa.ArrowInvalid("a column ends past the end of the file")
            self._put(pages)
        starts = {
            _DATA_START: data + shift,
            _DICTIONARY_START: start + shift if start < data else None,
        }
        return column.changed(starts | dict.fromkeys(_INDEXES))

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
        shift, (group,) = self._file.tell(), _footer_of(piece)[_GROUPS]
        self._file.write(piece.read_buffer())
        self._pieces.append([_shifted(chunk[_METADATA], shift) for chunk in group[_CHUNKS]])
        self._held, self._held_bytes, self._encoded_rows = [], 0, self.rows


def _shifted(column: Struct, by: int) -> Struct:
    return column.changed(
        {n: column[n] + by for n in (_DATA_START, _DICTIONARY_START) if column[n]}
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
    changes: dict[int, Any] = {n: sum(p[n] for p in pieces) for n in (_VALUES, _SIZE, _STORED)}
    changes[_ENCODINGS] = Items(thrift.I32, sorted({e for p in pieces for e in p[_ENCODINGS]}))
    return first.changed(changes | dict.fromkeys((_STATISTICS, *_PAGE_COUNTS)))


def _footer_of(source: Any) -> Struct:
    with checked():
        end = source.size() - len(_MAGIC) - 4
        size = int.from_bytes(source.read_at(4, end), "little")
        try:
            footer = thrift.decode(source.read_at(size, end - size))
        except ValueError as error:
            raise pa.ArrowInvalid(f"in its footer, {error}") from None
        chunks = (chunk for group in footer[_GROUPS] for chunk in group[_CHUNKS])
        if footer[_ENCRYPTION] or any(each[_OTHER_FILE] or not each[_METADATA] for each in chunks):
            raise pa.ArrowInvalid("a column is encrypted, or in another file")
    return footer


def _trees(elements: Iterator[Struct]) -> Iterator[list[Struct]]:
    """The elements of each column, which the schema lists depth first."""
    for top in elements:
        tree, lacking = [top], top[_CHILDREN] or 0
        while lacking:
            tree.append(next(elements))
            lacking += (tree[-1][_CHILDREN] or 0) - 1
        yield tree
