"""Files as users save them, for graphs, questions and data alike.

- `read_text(source, encoding=None)` is `decode(read_bytes(source), encoding)`. The source is a
  path, `"-"` for standard input, or a binary file. It may be gzipped. A spreadsheet, a Parquet file
  or another binary file is refused under its own name.
- `write_bytes(path, data)` replaces a file whole or not at all.
- `fastsep.text.table` splits delimited text into rows and cells.

Bad input raises `InvalidText`. Within `with reported_as(InvalidGraph, label(path))` that becomes
the caller's own error, and starts with the name of the file.
"""

from fastsep.text.errors import InvalidText, label, reported_as
from fastsep.text.reading import decode, read_bytes, read_text, unix_lines, unwrapped
from fastsep.text.writing import write_bytes

__all__ = [
    "InvalidText",
    "decode",
    "label",
    "read_bytes",
    "read_text",
    "reported_as",
    "unix_lines",
    "unwrapped",
    "write_bytes",
]
