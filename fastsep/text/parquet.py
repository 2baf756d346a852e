"""Parquet files of names, read and written some rows at a time. This loads pyarrow."""

import base64
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

from fastsep.core import arrow
from fastsep.core.names import show
from fastsep.text.reading import InvalidText

_BUFFER_BYTES = 1 << 20
# A file with rows of more bytes than this is read fewer rows at a time.
_BYTES_A_ROW = 64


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
    """A file's `schema`, with the `titles` of its columns, and its number of `rows`."""

    def __init__(self, file: BinaryIO) -> None:
        with checked():
            self._file, opened = file, parquet.ParquetFile(file)
            self._metadata, self.schema = opened.metadata, opened.schema_arrow
            self.titles: list[str] = self.schema.names
        self.rows: int = self._metadata.num_rows

    def tables(self, rows: int, of_names: Collection[int], only_those: bool) -> Iterator[pa.Table]:
        """About `rows` rows at a time, and at least one table.

        The columns `of_names` come as the file has them: as dictionaries, with each text once.
        """
        with checked():
            leaves = _leaves(self.schema)
            named = [leaf for column in sorted(of_names) for leaf in leaves[column]]
            reader = parquet.ParquetFile(
                self._file,
                metadata=self._metadata,
                read_dictionary=named,
                buffer_size=_BUFFER_BYTES,
                pre_buffer=False,
                page_checksum_verification=True,
            ).reader
            held: list[pa.RecordBatch] = []
            count, wanted = 0, named if only_those else None
            # A batch of lists cannot span two row groups, as each has its own dictionary.
            for group in range(self._metadata.num_row_groups):
                step = max(1, min(rows, rows * _BYTES_A_ROW // self._bytes_a_row(group)))
                for batch in reader.iter_batches(step, [group], wanted, use_threads=False):
                    held.append(batch)
                    if (count := count + len(batch)) >= step // 4:
                        yield pa.Table.from_batches(held).combine_chunks()
                        held, count = [], 0
            if count:
                yield pa.Table.from_batches(held).combine_chunks()
            elif not self.rows:
                none = self.schema.empty_table()
                yield none.select(sorted(of_names)) if only_those else none

    def _bytes_a_row(self, group: int) -> int:
        """About how much memory each row of a row group takes."""
        stored = self._metadata.row_group(group)
        values = sum(stored.column(i).num_values for i in range(stored.num_columns))
        return int(stored.total_byte_size + 4 * values) // max(int(stored.num_rows), 1) + 1


def _leaves(schema: pa.Schema) -> list[range]:
    """Parquet numbers the columns of single values. These are the numbers within each field."""

    def count(type: pa.DataType) -> int:
        type = getattr(type, "storage_type", type)
        return sum(count(type.field(i).type) for i in range(type.num_fields)) or 1

    found = [range(0)]
    for field in schema:
        found.append(range(found[-1].stop, found[-1].stop + count(field.type)))
    return found[1:]


def as_names(column: pa.ChunkedArray, title: str) -> pa.ChunkedArray:
    """A column as text or integers, or lists of them.

    pandas saves integers as floats if one is missing, databases save them as decimals, and older
    writers do not mark their bytes as text.
    """
    if arrow.holds_names(column.type):
        return column
    member = arrow.member_type(column.type)
    is_number = pa.types.is_floating(member) or pa.types.is_decimal(member)
    if is_number or member in (pa.binary(), pa.large_binary()):
        plain = pa.int64() if is_number else arrow.TEXT
        try:
            return column.cast(pa.large_list(plain) if arrow.is_list(column.type) else plain)
        except pa.ArrowInvalid:
            pass
    raise InvalidText(f"the column {show(title)} holds {member}, but a name is text or an integer")


class ParquetWriter:
    """Writes tables as row groups. Readers get the types of `schema`, whatever the tables' are.

    So names can go from file to file as dictionaries. The columns `unsummarized` get no least and
    greatest value, which for names take longer to find than all the rest of the writing.
    """

    def __init__(self, file: BinaryIO, schema: pa.Schema, unsummarized: Collection[int]) -> None:
        # Each write to a Python file has to wait for the GIL.
        self._file = pa.BufferedOutputStream(pa.PythonFile(file, "w"), 8 * _BUFFER_BYTES)
        self._schema = schema
        self._summarized = [name for i, name in enumerate(schema.names) if i not in unsummarized]
        self._writer: Any = None

    def write(self, table: pa.Table) -> None:
        if self._writer is None:
            self._writer = parquet.ParquetWriter(
                self._file, table.schema, store_schema=False, write_statistics=self._summarized
            )
            stored = {b"ARROW:schema": base64.b64encode(self._schema.serialize())}
            self._writer.add_key_value_metadata((self._schema.metadata or {}) | stored)
        self._writer.write_table(table)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()
        self._file.detach()
