"""Parquet tables of names, read some rows at a time. This loads pyarrow."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from fastsep.columns import arrow
from fastsep.core.names import show
from fastsep.text.reading import InvalidText, parquet_parts, reported_as

_BUFFER_BYTES = 1 << 20
# A file with rows of more bytes than this is read fewer rows at a time.
_BYTES_A_ROW = 64
# pyarrow cannot read text in these encodings as a dictionary. Writers of version 2 use them.
_DELTAS = frozenset({"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"})
# The metadata key under which Arrow's libraries keep the columns' original types.
ARROW_SCHEMA = b"ARROW:schema"


@contextmanager
def checked() -> Iterator[None]:
    """Report what pyarrow finds wrong with a file as bad input."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        cause = " ".join(str(error).split())[:200]
        if "crypt" in cause.lower():
            raise InvalidText(
                "the Parquet file is encrypted; save a copy without encryption"
            ) from None
        raise InvalidText(f"the Parquet file is damaged, or cannot be read: {cause}") from None


class ParquetReader:
    """An open file, or the path of a folder of parts, as one table.

    It has a `schema`, with the `titles` of its columns, and a number of `rows`.
    """

    def __init__(self, source: BinaryIO | str) -> None:
        files = parquet_parts(source) if isinstance(source, str) else [source]
        self.parts = [Part(file) for file in files]
        self.titles: list[str] = self.parts[0].schema.names
        self.rows = sum(part.rows for part in self.parts)
        self.schema = self.parts[0].schema
        for part in self.parts[1:]:
            self._widen_schema(part)

    def _widen_schema(self, part: "Part") -> None:
        """Types may differ a little, as where a column has only nulls in one part."""
        if part.schema.names == self.titles:
            try:
                schemas = [self.schema, part.schema]
                self.schema = pa.unify_schemas(schemas, promote_options="permissive")
                return
            except pa.ArrowException:
                pass
        raise InvalidText(
            f"the parts {show(self.parts[0].name)} and {show(part.name)} differ in their columns "
            "or types, so they are not one table"
        )

    def tables(
        self, rows: int, of_names: Collection[int], others: Collection[int] = ()
    ) -> Iterator[pa.Table]:
        """About `rows` rows at a time, and at least one table.

        It has the columns `of_names` and `others`, in the file's order. Text in the former mostly
        comes as a dictionary, and the latter have their types in `schema`.
        """
        columns = sorted({*of_names, *others})
        wanted = pa.schema(map(self.schema.field, columns))
        for part in self.parts:
            is_alike = part.schema.types == self.schema.types
            with part.named_in_errors(), checked():
                for table in part.tables(rows, columns, of_names if is_alike else ()):
                    yield table if is_alike else table.cast(wanted)
        if not self.rows:
            yield wanted.empty_table()


class Part:
    """One Parquet file. If it is given as a path, it is open only while it is read."""

    def __init__(self, file: BinaryIO | Path) -> None:
        self._file = file
        self.name = file.name if isinstance(file, Path) else None
        with self.named_in_errors(), checked(), self._opened() as source:
            self.metadata = parquet.ParquetFile(source).metadata
            self.is_from_arrow = ARROW_SCHEMA in (self.metadata.metadata or {})
            self.schema = self._pyarrow_file(source, ()).schema_arrow
            self.schema.names  # noqa: B018  (a damaged title raises its error here)
        groups = map(self.metadata.row_group, range(self.metadata.num_row_groups))
        self.rows: int = sum(group.num_rows for group in groups)

    def named_in_errors(self) -> AbstractContextManager[None]:
        """Start errors with the part's name, if it is one of a folder's."""
        return reported_as(InvalidText, self.name)

    def _opened(self) -> AbstractContextManager[Any]:
        if isinstance(self._file, Path):
            return pa.OSFile(str(self._file))  # type: ignore[no-any-return]
        return nullcontext(pa.PythonFile(self._file, "r"))

    def _pyarrow_file(self, source: Any, as_dictionaries: tuple[int, ...]) -> Any:
        return parquet.ParquetFile(
            source,
            metadata=self.metadata,
            read_dictionary=as_dictionaries,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
            # In nanoseconds, Spark's times would overflow after the year 2262.
            coerce_int96_timestamp_unit=None if self.is_from_arrow else "us",
        )

    def tables(
        self, rows: int, columns: list[int], of_names: Collection[int]
    ) -> Iterator[pa.Table]:
        """See `ParquetReader.tables`. Small row groups are joined."""
        held: list[pa.RecordBatch] = []
        count = 0
        for batch, step in self._batches(rows, columns, of_names):
            if held and (batch.schema != held[0].schema or count >= step // 4):
                yield pa.Table.from_batches(held).combine_chunks()
                held, count = [], 0
            held.append(batch)
            count += len(batch)
        if count:
            yield pa.Table.from_batches(held).combine_chunks()

    def _batches(
        self, rows: int, columns: list[int], of_names: Collection[int]
    ) -> Iterator[tuple[pa.RecordBatch, int]]:
        """Each batch, with the number of rows that were asked for at a time in its row group."""
        leaves_by_column = leaves_of(self.schema)
        leaves = [leaf for column in columns for leaf in leaves_by_column[column]]
        name_leaves = [leaf for column in of_names for leaf in leaves_by_column[column]]
        flat = [i for i in leaves if not self.metadata.schema.column(i).max_repetition_level]
        is_from_duckdb = "duckdb" in (self.metadata.created_by or "").lower()
        with self._opened() as source:
            file_with = lru_cache(4)(partial(self._pyarrow_file, source))

            def read(group: int, step: int, coded: tuple[int, ...]) -> Iterator[pa.RecordBatch]:
                reader = file_with(coded).reader
                yield from reader.iter_batches(step, [group], leaves, use_threads=False)

            # A batch of lists cannot span two row groups, as each has its own dictionary.
            for group in range(self.metadata.num_row_groups):
                stored = self.metadata.row_group(group)
                # On a damaged entry `stored.column` ends the process, where a read raises an error.
                next(read(group, 1, ()), None)
                step = max(1, min(rows, rows * _BYTES_A_ROW // _bytes_a_row(stored, leaves)))
                coded = [i for i in name_leaves if _DELTAS.isdisjoint(stored.column(i).encodings)]
                batches = read(group, step, tuple(coded))
                first = list(islice(batches, 1))
                if first and is_from_duckdb and any(map(_may_be_shifted, first[0].columns)):
                    first, batches = [], read(group, step, ())
                left = stored.num_rows
                for batch in chain(first, batches):
                    left -= len(batch)
                    if left >= 0:
                        yield batch, step
                is_uneven = any(stored.column(i).num_values != stored.num_rows for i in flat)
                if is_uneven or (left and leaves):
                    raise pa.ArrowInvalid(f"row group {group} has a wrong count of rows")


def _may_be_shifted(column: pa.Array) -> bool:
    """Whether a dictionary may have been misread.

    pyarrow drops a dictionary's repeated values but keeps the indices, which then point at the
    wrong values. DuckDB has repeats: it writes each unused value of an ENUM as the empty text.
    """
    values = column.values if arrow.is_list(column.type) else column
    if not pa.types.is_dictionary(values.type):
        return False
    return bool(pc.min(pc.binary_length(values.dictionary)).as_py() == 0)


def _bytes_a_row(group: Any, leaves: list[int]) -> int:
    """About how much memory some columns take for each row of a row group."""
    columns = map(group.column, leaves)
    size = sum(each.total_uncompressed_size + 4 * each.num_values for each in columns)
    return int(size) // max(int(group.num_rows), 1) + 1


def leaves_of(schema: pa.Schema) -> list[range]:
    """For each column, the numbers of its leaves: the flat columns in which Parquet stores it."""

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
