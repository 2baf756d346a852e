"""Writing Parquet with pyarrow, so that columns from another file keep their types."""

import base64
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

from fastsep.columns import arrow
from fastsep.text.parquet import ARROW_SCHEMA, ParquetReader, Part, leaves_of

_BUFFER_BYTES = 8 << 20
_PANDAS, _SPARK = b"pandas", b"org.apache.spark.sql.parquet.row.metadata"
# A note is an entry in a file's key-value metadata. Some readers take these notes for the list of
# all columns, which would hide the added ones.
_OTHER_SCHEMAS = (ARROW_SCHEMA, b"parquet.avro.schema", b"iceberg.schema")
# The parts of a stored type that say what its values mean.
_MEANING = ("Type", "isAdjustedToUTC", "timeUnit", "precision", "scale")


class ParquetWriter:
    """Writes tables as row groups. Readers get the types of `schema`, whatever the tables' are.

    So names can go from file to file as dictionaries, which is several times as fast. Only the
    columns `summarized` get their least and greatest value, which for names take longer to find
    than all the rest of the writing. With `int96`, times are stored as Spark stores them.
    """

    def __init__(
        self, file: BinaryIO, schema: pa.Schema, summarized: list[str], int96: bool = False
    ) -> None:
        # Each write to a Python file has to wait for the GIL.
        self._file = pa.BufferedOutputStream(pa.PythonFile(file, "w"), _BUFFER_BYTES)
        self._schema, self._summarized, self._int96 = schema, summarized, int96
        self._writer: Any = None

    def write(self, table: pa.Table) -> None:
        if self._writer is None:
            self._writer = parquet.ParquetWriter(
                self._file,
                table.schema,
                store_schema=False,
                write_statistics=self._summarized,
                use_deprecated_int96_timestamps=self._int96,
                # pyarrow's default varies, and not every reader takes lists and nulls in 2.0.
                data_page_version="1.0",
            )
            types = {ARROW_SCHEMA: base64.b64encode(self._schema.serialize())}
            self._writer.add_key_value_metadata((self._schema.metadata or {}) | types)
        if table.schema != self._writer.schema:
            table = table.cast(self._writer.schema)
        self._writer.write_table(table)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()
        self._file.detach()


def has_int96(reader: ParquetReader) -> bool:
    """Whether a table has times in the old form that Spark and Hive write."""
    return any(leaf.physical_type == "INT96" for leaf in reader.parts[0].metadata.schema)


def schema_to_keep(reader: ParquetReader) -> pa.Schema:
    """The types of a table's columns. For INT96, pyarrow ignores the zones in Arrow's own note."""
    part = reader.parts[0]
    if part.is_from_arrow and has_int96(reader):
        note = base64.b64decode(part.metadata.metadata[ARROW_SCHEMA])
        noted = pa.ipc.read_schema(pa.py_buffer(note))
        if noted.names == reader.titles:
            return noted
    return reader.schema


def lost_types(reader: ParquetReader, columns: Iterable[int]) -> dict[int, str]:
    """The columns that pyarrow would write as another type, each with the type that it has."""
    part, int96 = reader.parts[0], has_int96(reader)
    if part.is_from_arrow:
        return {}
    leaves = leaves_of(part.schema)
    lost = {i: _lost_type(part, part.schema.field(i), leaves[i], int96) for i in columns}
    return {column: type for column, type in lost.items() if type}


def _lost_type(part: Part, field: pa.Field, leaves: range, int96: bool) -> str | None:
    """The column's type, if pyarrow would change it. To find out, it is written with no rows."""
    stored = [part.metadata.schema.column(leaf) for leaf in leaves]
    # A variant is a group of columns, and pyarrow shows a group's type only in print.
    is_like_variant = any(leaf.path.endswith(".metadata") for leaf in stored)
    if is_like_variant and "(Variant" in str(part.metadata.schema):
        return "Variant"
    sink = pa.BufferOutputStream()
    try:
        parquet.ParquetWriter(
            sink, pa.schema([field]), use_deprecated_int96_timestamps=int96
        ).close()
    except pa.ArrowException:
        return str(field.type)
    written = parquet.read_metadata(pa.BufferReader(sink.getvalue())).schema
    for old, new in zip(stored, written, strict=True):
        # Plain numbers and bytes may be marked as such or not, and pyarrow keeps them all.
        if old.logical_type.type not in ("NONE", "INT") and _meaning(old) != _meaning(new):
            return str(old.logical_type).partition("(")[0]
    return None


def _meaning(leaf: Any) -> list[object]:
    return list(map(json.loads(leaf.logical_type.to_json()).get, _MEANING))


def notes_for(old: pa.Schema, titles: Mapping[str, str], added: pa.Schema) -> dict[bytes, bytes]:
    """A file's key-value metadata, updated for a copy with more columns.

    `titles` has the new title of each old column that the copy keeps.
    """
    notes = {}
    for key, value in (old.metadata or {}).items():
        # A note that cannot be parsed cannot be updated, so it is dropped.
        with suppress(ValueError, LookupError, TypeError):
            if key == _PANDAS:
                notes[key] = _pandas_note(json.loads(value), titles)
            elif key == _SPARK:
                notes[key] = _spark_note(json.loads(value), titles, added)
            elif key not in _OTHER_SCHEMAS:
                notes[key] = value
    return notes


def _pandas_note(note: Any, titles: Mapping[str, str]) -> bytes:
    """Update pandas' metadata. It has the frame's index, which may be a row's only id."""
    note["columns"] = [each for each in note["columns"] if each["field_name"] in titles]
    for column in note["columns"]:
        if (title := titles[column["field_name"]]) != column["field_name"]:
            column.update(name=title, field_name=title)
    # A level of the index is the title of a column, or else describes a range.
    levels = (
        each if isinstance(each, dict) else titles.get(each) for each in note["index_columns"]
    )
    note["index_columns"] = [level for level in levels if level is not None]
    return json.dumps(note).encode()


def _spark_note(note: Any, titles: Mapping[str, str], added: pa.Schema) -> bytes:
    """Update Spark's metadata. It has Spark's own types, and Spark reads only columns it lists."""
    kept = [
        each | {"name": titles[each["name"]]} for each in note["fields"] if each["name"] in titles
    ]
    new = [
        {"name": field.name, "type": _spark_type(field.type), "nullable": True, "metadata": {}}
        for field in added
    ]
    return json.dumps(note | {"fields": kept + new}).encode()


def _spark_type(type: pa.DataType) -> object:
    """The type of an answer: a verdict, a name, a text, or a list of names."""
    if arrow.is_list(type):
        return {"type": "array", "elementType": _spark_type(type.value_type), "containsNull": True}
    if pa.types.is_boolean(type):
        return "boolean"
    return "long" if pa.types.is_integer(type) else "string"
