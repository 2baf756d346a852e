"""From a file to its text, or to an error that names the file."""

import codecs
import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias, cast

from fastsep.core.errors import FastsepError, LimitExceeded
from fastsep.core.names import show

Source: TypeAlias = str | os.PathLike[str] | BinaryIO

# Edge lists compress about tenfold. Sparse matrices compress far more, so the limit on the ratio
# applies only to large content.
MAX_EXPANSION = 100
ALWAYS_EXPANDED = 64 << 20

# Beyond this, a copy of a pipe's or a gzip file's content is a temporary file.
_HELD_BYTES = 16 << 20
# The csv module takes no longer cell, so an open quote need not be followed further.
_LONGEST_CELL = 1 << 17

# After the magic number comes a page's header, or the length of one that is encrypted.
_PARQUET, _ENCRYPTED_PARQUET = rb"PAR1[\0\x15]", rb"PARE\x15|PAR[1E].{3}\0"
_EXPORT, _UNPACK = "save it as CSV", "unpack it first"
# How a binary file starts, what it is called, and what to do about it.
_BINARY = (
    (_PARQUET, "a Parquet file", _EXPORT),
    (_ENCRYPTED_PARQUET, "an encrypted Parquet file", "save a copy without encryption"),
    (rb"ARROW1\0|FEA1\0", "an Arrow (Feather) file", _EXPORT),
    (rb"PK\x03\x04.*xl/(?:workbook|worksheets)", "an Excel workbook", _EXPORT),
    (rb"\xd0\xcf\x11\xe0", "an Excel workbook or another Office file", _EXPORT),
    (rb"PK\x03\x04.*opendocument\.spreadsheet", "an OpenDocument spreadsheet", _EXPORT),
    (rb"PK\x03\x04.*word/document", "a Word document", "save it as plain text"),
    (rb"\x93NUMPY|PK\x03\x04.{26}[\w.]+\.npy", "a NumPy file", _EXPORT),
    (rb"PK\x03\x04", "a zip archive", _UNPACK),
    (rb"BZh\d1AY&SY", "a bzip2 archive", _UNPACK),
    (rb"\xfd7zXZ\0", "an xz archive", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive", _UNPACK),
    (rb".{257}ustar(?:\0|  \0)", "a tar archive", _UNPACK),
    (rb"(?:RDX\d\n)?X\n\0\0\0", "an R data file (RDS or RData)", _EXPORT),
    (rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0", "a Stata file", _EXPORT),
    (rb"\$FL[23]@", "an SPSS file", _EXPORT),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", _EXPORT),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", _EXPORT),
    (rb"\x89HDF", "an HDF5 file", _EXPORT),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle", "load it in Python"),
    (rb"%PDF-\d", "a PDF document", "give the file that it was made from"),
    (rb"\x89PNG|\xff\xd8\xff", "a picture", "give the file that it was made from"),
)
_XML_ENCODING = re.compile(rb"""\s*+<\?xml[^>]*?encoding=["'](?!(?i:utf|iso-8859-1\b))([\w-]+)""")
# Markdown's code block, as text is pasted from a page or a chat.
_FENCE = re.compile(r"\s*+```\w*+ *+([\r\n].*[\r\n])```\s*+", re.DOTALL)
# Nearly any bytes are valid Windows-1252. Other alphabets then come out as a run of accented
# letters (German has such runs), and Shift-JIS and Mac Roman as signs or capitals within a word.
_GARBLED = re.compile(r"(?![ÄÖÜäöüß]{4})[¡-ÿ]{4}|[‚ƒˆ˜‰‹›][^\W\d]|[a-z][ŠŒŽŸ]")  # noqa: RUF001
_ADVICE = "save it as UTF-8 text, or name its encoding (`encoding=`, or --encoding)"


class InvalidText(FastsepError, ValueError):
    """The bytes are not text, or the text is not a table. Users see it through `reported_as`."""


def label(path: str | os.PathLike[str]) -> str:
    """What messages call a path."""
    return "standard input" if path == "-" else os.fspath(path)


@contextmanager
def reported_as(error: type[FastsepError], file: str | None = None) -> Iterator[None]:
    """Raise `InvalidText` as `error`. Both, and `LimitExceeded`, start with `file` if given."""
    try:
        yield
    except (InvalidText, LimitExceeded, error) as raised:
        if file is None and not isinstance(raised, InvalidText):
            raise
        kind = LimitExceeded if isinstance(raised, LimitExceeded) else error
        raise kind(f"{file}: {raised}" if file else str(raised)) from None


def read_text(source: Source, encoding: str | None = None) -> str:
    """The text in a file, plain or gzipped."""
    return decode(read_bytes(source), encoding)


def read_bytes(source: Source) -> bytes:
    """The content of a file, or of standard input for `"-"`, unzipped if it is gzipped."""
    if isinstance(source, str | os.PathLike):
        data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    else:
        data = source.read()
    if not data.startswith(b"\x1f\x8b"):
        return data
    _unzip(io.BytesIO(data), plain := io.BytesIO())
    return plain.getvalue()


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """What `read_bytes` gives, as a seekable file, which need not fit in memory."""
    with ExitStack() as stack:

        def copy() -> BinaryIO:
            return cast(BinaryIO, stack.enter_context(tempfile.SpooledTemporaryFile(_HELD_BYTES)))

        file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if path == "-" or not file.seekable():
            shutil.copyfileobj(file, file := copy())
            file.seek(0)
        is_packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        if is_packed:
            _unzip(file, file := copy())
            file.seek(0)
        yield file


def _unzip(packed: BinaryIO, plain: BinaryIO) -> None:
    try:
        with gzip.open(packed) as file:
            while plain.write(file.read(1 << 20)):
                if plain.tell() > max(ALWAYS_EXPANDED, MAX_EXPANSION * packed.tell()):
                    raise LimitExceeded(
                        f"the gzip data expands past the limit of {MAX_EXPANSION} times its size; "
                        "if you trust it, unzip it first"
                    )
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidText(f"the gzip data is damaged: {error}") from None


def is_parquet(data: bytes) -> bool:
    """Whether a file starts as Parquet does, encrypted or not."""
    return any(re.match(start, data, re.DOTALL) for start in (_PARQUET, _ENCRYPTED_PARQUET))


def is_folder(path: str) -> bool:
    """Whether a path is a folder, which is read as the parts of one Parquet table."""
    return path != "-" and os.path.isdir(path)


def parquet_parts(folder: str | os.PathLike[str]) -> list[Path]:
    """The files of a table that Spark, Dask or DuckDB wrote as a folder, in the order of its rows.

    Names that start with `_` or `.` are the writers' own notes, such as `_SUCCESS`.
    """
    entries = {entry.name: entry for entry in Path(folder).iterdir()}
    if "_temporary" in entries:
        raise InvalidText("the folder holds `_temporary`, so the job that writes it has not ended")
    if "_delta_log" in entries or ".hoodie" in entries:
        raise InvalidText(
            "this is a Delta or Hudi table, whose files also hold deleted rows; save it as Parquet"
        )

    def by_number(name: str) -> list[str | int]:
        """Puts `part.2` before `part.10`."""
        return [int(s) if i % 2 else s for i, s in enumerate(re.split(r"([0-9]+)", name))]

    parts = [entries[name] for name in sorted(entries, key=by_number) if name[0] not in "_."]
    for part in parts:
        if part.is_dir():
            raise InvalidText(
                f"the folder holds the folder {show(part.name)}; save the table without "
                "partitions, so that each part has all of its columns"
            )
        with part.open("rb") as file:
            if not is_parquet(file.read(8)):
                raise InvalidText(
                    f"a folder is read as the parts of a Parquet table, but {show(part.name)} is "
                    "no Parquet file"
                )
    if not parts:
        raise InvalidText("this is a folder, and holds no Parquet parts")
    return parts


def read_blocks(file: BinaryIO, encoding: str | None, size: int) -> Iterator[str]:
    """The text of a table, in at least one block of whole rows and of about `size` characters."""
    if len(start := file.read(size)) < size:
        yield decode(start, encoding)
        return
    _refuse_binary(start)
    encoding = encoding or _encoding_of(file, size)
    file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except LookupError:
        raise InvalidText(f"unknown encoding {show(encoding)}") from None
    mark = "\ufeff"
    try:
        while block := text.read(size):
            block = _to_end_of_row(block, text, size).removeprefix(mark)
            if "\0" in block:
                raise UnicodeError
            yield block
            mark = ""
    except UnicodeError:
        raise InvalidText(f"it is not {encoding} text; {_ADVICE}") from None
    finally:
        if not file.closed:
            text.detach()  # or it would close the file


def _to_end_of_row(block: str, text: io.TextIOWrapper, size: int) -> str:
    """Read on to the end of the row. A line end within quotes does not end it."""
    lines, is_open, added = [block], block.count('"') % 2, 0
    while line := text.readline(most := max(size, _LONGEST_CELL)):
        if len(line) == most:
            raise LimitExceeded(f"a line is past the limit of {most:,} characters")
        lines.append(line)
        is_open, added = (is_open + line.count('"')) % 2, added + len(line)
        if not is_open or added > _LONGEST_CELL:
            break
    return "".join(lines)


def _encoding_of(file: BinaryIO, size: int) -> str:
    """What `decode` would take a large file for, going by its first block that is not UTF-8."""
    file.seek(0)
    if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "UTF-16"
    file.seek(0)
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        while block := file.read(size):
            decoder.decode(block)
    except UnicodeError:
        return "UTF-8" if _as_windows_saves(block) is None else "Windows-1252"
    return "UTF-8"


def _refuse_binary(data: bytes) -> None:
    for start, name, advice in _BINARY:
        if re.match(start, data, re.DOTALL):
            raise InvalidText(f"this is {name}, not text; {advice}")


def decode(data: bytes, encoding: str | None = None) -> str:
    """Text in UTF-8, UTF-16 or Windows-1252, or else in `encoding`, without a byte-order mark.

    >>> decode(b"Gr\\xf6\\xdfe;Alter"), decode("β".encode("utf-16"))
    ('Größe;Alter', 'β')
    """
    _refuse_binary(data)
    try:
        # Not left to charset_normalizer, which takes some short UTF-8 texts for Windows-1252.
        text = data.decode(encoding or "utf-8")
    except LookupError:
        raise InvalidText(f"unknown encoding {show(encoding)}") from None
    except UnicodeError as error:
        if not encoding and (declared := _XML_ENCODING.match(data)):
            return decode(data, declared[1].decode())
        if encoding or (saved := _as_windows_saves(data)) is None:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InvalidText(f"line {line} is not {encoding or 'UTF-8'} text; {_ADVICE}") from None
        text = saved
    if "\0" in text:
        raise InvalidText(f"it holds NUL bytes, so it is not {encoding or 'UTF-8'} text; {_ADVICE}")
    return unwrapped(text)


def unwrapped(text: str) -> str:
    """The text without a byte-order mark, and without a code fence around it."""
    text = text.removeprefix("\ufeff")
    return fenced[1] if (fenced := _FENCE.fullmatch(text)) else text


def _as_windows_saves(data: bytes) -> str | None:
    from charset_normalizer import from_bytes  # takes 40 ms

    # The default threshold is for prose, and turns down tables that are dense with signs.
    best = from_bytes(data, cp_isolation=["utf_16", "cp1252"], threshold=1.0).best()
    if best is None:
        return None
    # A file that is partly UTF-8 would have two spellings of one name.
    is_right = best.bom or (
        data.decode(errors="ignore").isascii() and not _GARBLED.search(str(best))
    )
    return str(best) if is_right else None


def unix_lines(text: str) -> str:
    """The text with every kind of line end made a line feed."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
