"""The footer of a Parquet file, and the numbers of its fields in Apache's parquet.thrift.

pyarrow's own view of it is far quicker, but lacks fields that a copy must keep.
"""

from typing import Any

import pyarrow as pa

from fastsep.text import thrift

MAGIC = b"PAR1"

# FileMetaData
SCHEMA, GROUPS, NOTES, WRITER, ORDERS, ENCRYPTION = 2, 4, 5, 6, 7, 8
# SchemaElement and KeyValue
CHILDREN, KEY, VALUE = 5, 1, 2
# RowGroup
CHUNKS, GROUP_SIZE, ROWS, SORTED_BY, GROUP_START, GROUP_STORED, ORDINAL = range(1, 8)
# ColumnChunk
OTHER_FILE, CHUNK_START, METADATA = 1, 2, 3
# ColumnMetaData
ENCODINGS, VALUES, SIZE, STORED = 2, 5, 6, 7
DATA_START, DICTIONARY_START, STATISTICS = 9, 11, 12
INDEXES, PAGE_COUNTS = (10, 14, 15), (13, 16)


def footer_of(source: Any) -> thrift.Struct:
    """The FileMetaData of a file that pyarrow has opened or written."""
    end = source.size() - len(MAGIC) - 4
    size = int.from_bytes(source.read_at(4, end), "little")
    try:
        footer = thrift.decode(source.read_at(size, end - size))
    except ValueError as error:
        raise pa.ArrowInvalid(f"in its footer, {error}") from None
    # pyarrow passes over the types that a list declares, and so may have read it differently.
    lists = footer[SCHEMA], footer[GROUPS], footer[NOTES] or footer[GROUPS]
    if not all(map(_has_structs, lists)) or not all(
        isinstance(group[ROWS], int) and _has_structs(group[CHUNKS]) for group in footer[GROUPS]
    ):
        raise pa.ArrowInvalid("in its footer, a list has items of the wrong type")
    return footer


def _has_structs(items: object) -> bool:
    return isinstance(items, thrift.Items) and (items.type == thrift.STRUCT or not items)


def chunks_of(group: thrift.Struct, leaves: list[int]) -> list[thrift.Struct]:
    """The ColumnMetaData of some columns in a row group."""
    chunks = group[CHUNKS]
    if any(i >= len(chunks) or chunks[i][OTHER_FILE] or not chunks[i][METADATA] for i in leaves):
        raise pa.ArrowInvalid("a column is missing, encrypted, or in another file")
    found = [chunks[i][METADATA] for i in leaves]
    numbers = (each[field] for each in found for field in (VALUES, SIZE, STORED, DATA_START))
    if not all(isinstance(n, int) and n >= 0 for n in numbers):
        raise pa.ArrowInvalid("in its footer, a column has no size or place")
    return found


def pages_start(chunk: thrift.Struct) -> int:
    """Where a column chunk's first page is, which is its dictionary if it has one."""
    data, dictionary = chunk[DATA_START], chunk[DICTIONARY_START]
    return int(dictionary if isinstance(dictionary, int) and 0 < dictionary < data else data)
