"""Bytes in and out: paths, standard streams and gzip."""

import gzip
import io
import sys
import zlib
from pathlib import Path

from fastsep.core.errors import InvalidGraph, LimitExceeded
from fastsep.core.names import show

# Edge lists shrink about tenfold. Sparse matrices shrink far more, and pass by being small.
MAX_EXPANSION = 100
ALWAYS_EXPANDED = 64 << 20


def label(path: str) -> str:
    """What messages call a path."""
    return "standard input" if path == "-" else path


def load(path: str) -> bytes:
    """The content of a file, or of standard input for `"-"`, unzipped if it is gzipped."""
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    return _unzip(data) if data.startswith(b"\x1f\x8b") else data


def _unzip(data: bytes) -> bytes:
    packed, plain = io.BytesIO(data), io.BytesIO()
    try:
        with gzip.open(packed) as file:
            while plain.write(file.read(1 << 20)):
                if plain.tell() > max(ALWAYS_EXPANDED, MAX_EXPANSION * packed.tell()):
                    raise LimitExceeded(
                        f"the gzip data expands past the limit of {MAX_EXPANSION} times its size; "
                        "if you trust it, unzip it first"
                    )
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidGraph(f"the gzip data is damaged: {error}") from None
    return plain.getvalue()


def decode(data: bytes, encoding: str) -> str:
    """The text of a file, without its byte-order mark."""
    advice = "save it as UTF-8 text, or name its encoding (`encoding=`, or --encoding)"
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InvalidGraph(f"unknown encoding {show(encoding)}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidGraph(f"line {line} is not {encoding} text; {advice}") from None
    if "\0" in text:
        raise InvalidGraph(f"it holds NUL bytes, so it is not {encoding} text; {advice}")
    return text.removeprefix("\ufeff")


def save(data: bytes, path: str) -> None:
    """Write to a file, gzipped if it ends in `.gz`, or to standard output for `"-"`."""
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        zipped = path.lower().endswith(".gz")
        Path(path).write_bytes(gzip.compress(data, 6, mtime=0) if zipped else data)
