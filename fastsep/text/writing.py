"""Writing a file so that a full disk or a killed process leaves the old one as it was."""

import gzip
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, BinaryIO, cast

from fastsep.text.terminal import for_terminal

# Output for a pipe is buffered in memory up to this size, and then in a temporary file.
_HELD_BYTES = 16 << 20


def write_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace a file with some bytes, as `replacing` does."""
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Replace a file, whole or not at all. `"-"` is standard output, and `.gz` compresses.

    A link is followed, and the file keeps its permissions. A pipe or a device is written to, once
    all is there. A terminal gets the text as `for_terminal` shows it.
    """
    path = os.fspath(path)
    with _destination(path) as file:
        if path.lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield file


def _destination(path: str) -> AbstractContextManager[BinaryIO]:
    try:
        old = None if path == "-" else os.stat(path)
    except FileNotFoundError:
        return _replace(path, None)
    is_file = old is not None and stat.S_ISREG(old.st_mode) and not _is_descriptor(path)
    return _replace(path, old) if is_file else _hold(path)


@contextmanager
def _hold(path: str) -> Iterator[BinaryIO]:
    with tempfile.SpooledTemporaryFile(_HELD_BYTES) as held:
        yield cast(BinaryIO, held)
        held.seek(0)
        if path == "-":
            sys.stdout.flush()
            _copy(held, sys.stdout.buffer)
        else:
            with open(path, "ab") as stream:
                _copy(held, stream)


def _copy(source: IO[bytes], stream: IO[bytes]) -> None:
    if stream.isatty():
        lines = (line.rstrip(b"\r\n").decode(errors="backslashreplace") for line in source)
        stream.writelines(f"{line}\n".encode() for line in for_terminal(lines))
    else:
        shutil.copyfileobj(source, stream)
    stream.flush()


def _is_descriptor(path: str) -> bool:
    """Whether a path, like /dev/stdout, stands for a file that the caller has opened already."""
    while not re.fullmatch(r"/(dev|proc/.+)/fd", folder := os.path.realpath(os.path.dirname(path))):
        if not os.path.islink(path):
            return False
        path = os.path.join(folder, os.readlink(path))
    return True


@contextmanager
def _replace(path: str, old: os.stat_result | None) -> Iterator[BinaryIO]:
    real = os.path.realpath(path) if os.path.islink(path) else path
    temporary = os.path.join(os.path.dirname(real), f".fastsep-{os.urandom(8).hex()}.tmp")
    mode = 0o666 if old is None else 0o600
    try:
        if old is not None:
            os.close(os.open(path, os.O_WRONLY))  # a rename would not heed a read-only file
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a crash could leave the name without the content
        if old is not None:
            _copy_access(old, temporary)
        os.replace(temporary, real)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.errno and error.filename in (None, temporary):
            raise OSError(error.errno, error.strerror, path) from None
        raise


def _copy_access(old: os.stat_result, path: str) -> None:
    """Give a file the group, owner and mode of another, as far as the system allows."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    with suppress(OSError):
        os.chmod(path, stat.S_IMODE(old.st_mode))
