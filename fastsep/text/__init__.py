"""Files as users save them, for graphs, questions and data alike.

- `reading.read_text` takes a path, `"-"` for standard input, or a binary file. It may be gzipped.
  A spreadsheet, a Parquet file or another binary file is refused with its format named.
  `opened` and `read_blocks` do the same for a table that may be larger than memory.
- `writing.replacing(path)` replaces a file whole or not at all.
- `table` splits delimited text into rows and cells, `parquet` reads that format, from a file or a
  folder of parts, and `parquet_writing` writes it.

Bad input raises `InvalidText`. Within `with reported_as(InvalidGraph, label(path))` that becomes
the caller's own error, and starts with the name of the file.
"""
