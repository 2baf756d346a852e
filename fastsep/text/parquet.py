"""Parquet files of names, read and written some rows at a time. This loads pyarrow."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

from fastsep.columns import arrow
from fastsep.core.names import show
from fastsep.text import thrift
from fastsep.text.reading import InvalidText

_BUFFER_BYTES = 1 << 20
# A file with rows of more bytes than this is read fewer rows at a time.
_BYTES_A_ROW = 64
# The most bytes of a dictionary's PageHeader, and the fields of parquet.thrift that count it.
_DICTIONARY_HEADER_BYTES, _DICTIONARY, _ENTRIES = 64, 7, 1
# pyarrow cannot read text in these encodings as a dictionary. Writers of version 2 use them.
_DELTAS = frozenset({"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"})
# pyarrow's default varies by its version, and not every reader takes lists and nulls in 2.0.
PAGE_VERSION = "1.0"


@contextmanager
def checked() -> Iterator[None]:
    """Report what pyarrow finds wrong with a file as bad input."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        cause = " ".join(str(error).split())[:200]
        raise InvalidText(f"the Parquet file is damaged, or cannot be read: {cause}") from None


class ParquetReader:
    """A file's `schema`, with the `titles` of its columns, and its number of `rows`.

    Other threads may read the file's bytes meanwhile, with `source.read_at`.
    """

    def __init__(self, file: BinaryIO) -> None:
        with checked():
            self.source = pa.PythonFile(file, "r")
            opened = parquet.ParquetFile(self.source)
            self._metadata, self.schema = opened.metadata, opened.schema_arrow
            self.titles: list[str] = self.schema.names
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        self.rows: int = sum(group.num_rows for group in groups)

    def tables(self, rows: int, of_names: Collection[int]) -> Iterator[pa.Table]:
        """About `rows` rows at a time, and at least one table.

        It has the columns `of_names`, in the file's order. Text mostly comes as a dictionary.
        """
        with checked():
            leaves = leaves_of(self.schema)
            columns = [leaves[column] for column in sorted(of_names)]
            held: list[pa.RecordBatch] = []
            count = 0
            for batch, step in self._batches(rows, columns):
                if held and batch.schema != held[0].schema:
                    yield pa.Table.from_batches(held).combine_chunks()
                    held, count = [], 0
                held.append(batch)
                if (count := count + len(batch)) >= step // 4:
                    yield pa.Table.from_batches(held).combine_chunks()
                    held, count = [], 0
            if count:
                yield pa.Table.from_batches(held).combine_chunks()
            elif not self.rows:
                yield pa.schema(map(self.schema.field, sorted(of_names))).empty_table()

    def _batches(self, rows: int, columns: list[range]) -> Iterator[tuple[pa.RecordBatch, int]]:
        """Each with the most rows that one of its row group has."""
        leaves, reader = list(chain.from_iterable(columns)), lru_cache(4)(self._reader)
        flat = [i for i in leaves if not self._metadata.schema.column(i).max_repetition_level]
        # A batch of lists cannot span two row groups, as each has its own dictionary.
        for group in range(self._metadata.num_row_groups):
            stored = self._metadata.row_group(group)
            # On a damaged entry `stored.column` ends the process, where a read raises an error.
            next(reader(()).iter_batches(1, [group], leaves, use_threads=False), None)
            step = max(1, min(rows, rows * _BYTES_A_ROW // self._bytes_a_row(group, leaves)))
            coded = tuple(i for i in leaves if _DELTAS.isdisjoint(stored.column(i).encodings))
            batches = reader(coded).iter_batches(step, [group], leaves, use_threads=False)
            first = list(islice(batches, 1))
            chunks = [stored.column(column[0]) for column in columns]
            if first and any(map(self._lost_entries, first[0].columns, chunks)):
                first, batches = (
                    [],
                    reader(()).iter_batches(step, [group], leaves, use_threads=False),
                )
            left = stored.num_rows
            for batch in chain(first, batches):
                if (left := left - len(batch)) >= 0:
                    yield batch, step
            if (left and leaves) or any(
                stored.column(i).num_values != stored.num_rows for i in flat
            ):
                raise pa.ArrowInvalid(f"row group {group} has a wrong count of rows")

    def _reader(self, as_dictionaries: tuple[int, ...]) -> Any:
        return parquet.ParquetFile(
            self.source,
            metadata=self._metadata,
            read_dictionary=as_dictionaries,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        ).reader

    def _lost_entries(self, column: pa.Array, chunk: Any) -> bool:
        """pyarrow drops the repeats of a dictionary but keeps the indices, which then name others.

        DuckDB has repeats: it writes each unused value of an ENUM as the empty text.
        """
        values = column.values if arrow.is_list(column.type) else column
        if not pa.types.is_dictionary(values.type):
            return False
        start = chunk.dictionary_page_offset or chunk.data_page_offset
        try:
            page = thrift.decode(self.source.read_at(_DICTIONARY_HEADER_BYTES, start))
        except ValueError:  # a longer header is that of data
            return False
        return bool(page[_DICTIONARY] and len(values.dictionary) < page[_DICTIONARY][_ENTRIES])

    def _bytes_a_row(self, group: int, leaves: list[int]) -> int:
        """About how much memory some columns take for each row of a row group."""
        stored = self._metadata.row_group(group)
        columns = map(stored.column, leaves)
        size = sum(each.total_uncompressed_size + 4 * each.num_values for each in columns)
        return int(size) // max(int(stored.num_rows), 1) + 1


def leaves_of(schema: pa.Schema) -> list[range]:
    """Parquet numbers the columns of single values. These are the numbers within each field."""

    def count(type: pa.DataType) -> int:
        type = getattr(type, "storage_type", type)
        return sum(count(type.field(i).type) for i in range(type.num_fields)) or 1

    found = [range(0)]
    for field in schema:
        found.append(range(found[-1].stop, found[-1].stop + count(field.type)))
    return found[1:]


def may_hold_names(type: pa.DataType) -> bool:
    """Whether `as_names` takes a column of this type, if its values allow."""
    return arrow.holds_names(type) or _cast_for(arrow.member_type(type)) is not None


def _cast_for(member: pa.DataType) -> pa.DataType | None:
    if pa.types.is_floating(member) or pa.types.is_decimal(member):
        return pa.int64()
    return arrow.TEXT if member in (pa.binary(), pa.large_binary()) else None


def as_names(column: pa.ChunkedArray, title: str) -> pa.ChunkedArray:
    """A column as text or integers, or lists of them.

    pandas saves integers as floats if one is missing, databases save them as decimals, and older
    writers do not mark their bytes as text.
    """
    if arrow.holds_names(column.type):
        return column
    member = arrow.member_type(column.type)
    if (plain := _cast_for(member)) is not None:
        try:
            return column.cast(pa.large_list(plain) if arrow.is_list(column.type) else plain)
        except pa.ArrowInvalid:
            pass
    raise InvalidText(f"the column {show(title)} holds {member}, but a name is text or an integer")


class ParquetWriter:
    """Writes tables as row groups.

    Only the columns `summarized` get their least and greatest value, which for names take longer to
    find than all the rest of the writing.
    """

    def __init__(self, file: BinaryIO, schema: pa.Schema, summarized: list[str]) -> None:
        # Each write to a Python file has to wait for the GIL.
        self._file = pa.BufferedOutputStream(pa.PythonFile(file, "w"), 8 * _BUFFER_BYTES)
        self._writer = parquet.ParquetWriter(
            self._file, schema, write_statistics=summarized, data_page_version=PAGE_VERSION
        )

    def write(self, table: pa.Table) -> None:
        self._writer.write_table(table)

    def close(self) -> None:
        self._writer.close()
        self._file.detach()
