"""Writing a file so that a full disk or a killed process leaves the old one as it was."""

import gzip
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


def write_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace a file, whole or not at all. `"-"` is standard output, and `.gz` compresses.

    A link is followed, and the file keeps its permissions. A pipe or a device is written to.
    """
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    path = os.fspath(path)
    if path.lower().endswith(".gz"):
        data = gzip.compress(data, 6, mtime=0)
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old is None or (stat.S_ISREG(old.st_mode) and not _is_descriptor(path)):
        try:
            with replacing(os.path.realpath(path) if os.path.islink(path) else path, old) as file:
                file.write(data)
        except OSError as error:  # which names the temporary file, or none
            raise OSError(error.errno, error.strerror, path) from None
    else:
        with open(path, "ab") as stream:
            stream.write(data)


def _is_descriptor(path: str) -> bool:
    """Whether a path, like /dev/stdout, stands for a file that the caller has opened already."""
    while not re.fullmatch(r"/(dev|proc/.+)/fd", folder := os.path.realpath(os.path.dirname(path))):
        if not os.path.islink(path):
            return False
        path = os.path.join(folder, os.readlink(path))
    return True


@contextmanager
def replacing(path: str, old: os.stat_result | None = None) -> Iterator[BinaryIO]:
    """A hidden file that takes the name `path` once it is complete, with the access of `old`."""
    if old is not None:
        os.close(os.open(path, os.O_WRONLY))  # a rename would not heed a read-only file
    temporary = os.path.join(os.path.dirname(path), f".fastsep-{os.urandom(8).hex()}.tmp")
    mode = 0o666 if old is None else 0o600
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a crash could leave the name without the content
        if old is not None:
            _copy_access(old, temporary)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def _copy_access(old: os.stat_result, path: str) -> None:
    """Give a file the group, owner and mode of another, as far as the system allows."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    with suppress(OSError):
        os.chmod(path, stat.S_IMODE(old.st_mode))
