"""Compiled kernels on disk.

numba's own cache looks only at the file of the kernel itself, so it serves old code after a helper
in another file has changed. It also fails on a read-only home and on a truncated file. Here each
compiled kernel is one checksummed file, named by everything that its code depends on. A file that
cannot be read or written costs a compilation and nothing else.

Whoever can write here can run code as any reader. So, whatever the umask, everyone may read and
only the owner may write.
"""

import errno
import hashlib
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

import llvmlite
import numba
import platformdirs

from fastsep.kernels.runtime.machine import TRIPLE

_CHECKSUM_BYTES = hashlib.sha256().digest_size
# No kernel takes this long to compile, so a process that holds a lock longer has been suspended.
_PATIENCE_SECONDS = 60
# Stands in for the folder where there is none. No file can be read or made below it.
_NOWHERE = Path(os.devnull)


def _modules(package: Traversable) -> Iterator[bytes]:
    """The content of every module in a package, which may be a folder or part of a zip file."""
    for entry in sorted(package.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith((".py", ".pyc")):
            yield entry.read_bytes()
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _modules(entry)


def _sources_digest() -> str:
    """A digest of the kernels' sources. It is empty in a frozen program, which hides them."""
    sources = b"".join(_modules(resources.files("fastsep.kernels")))
    return hashlib.sha256(sources).hexdigest()[:16] if sources else ""


# Taken as the kernels are imported: by the first query, an upgrade may have replaced their files.
SOURCES = _sources_digest()


def folder() -> Path:
    """Where the kernels that are compiled from these sources are kept."""
    if not SOURCES:  # then one version's code could not be told from another's
        return _NOWHERE / "fastsep"
    chosen = numba.config.CACHE_DIR
    root = Path(chosen, "fastsep") if chosen else _user_cache()
    return root / SOURCES


def _user_cache() -> Path:
    # With no home folder, platformdirs raises. Its older versions give a relative path instead.
    with suppress(RuntimeError):
        path = platformdirs.user_cache_path("fastsep")
        if path.is_absolute():
            return path
    return _NOWHERE


def path_of(name: str, signature: object, level: str) -> Path:
    """The file of a kernel, for arguments of some types and a level of processor."""
    versions = numba.__version__, llvmlite.__version__, sys.version
    settings = bool(numba.config.BOUNDSCHECK), str(numba.config.OPT)
    key = repr((str(signature), TRIPLE, versions, settings))
    return folder() / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.{level}"


def read(path: Path) -> bytes | None:
    """The machine code, or None if it has to be compiled."""
    with suppress(OSError):
        stored = path.read_bytes()
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() == checksum:
            return code
    return None


def write(path: Path, code: bytes) -> None:
    """Store machine code, in such a way that another process sees all of it or none."""
    _make_folder(path.parent)
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
    try:
        draft.touch(0o600, exist_ok=False)
        draft.write_bytes(hashlib.sha256(code).digest() + code)
        draft.chmod(0o644)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def turn(path: Path) -> Iterator[None]:
    """Wait for any other process that is compiling this kernel, and make the next ones wait."""
    from filelock import FileLock  # slow to import, and a filled cache never needs it

    with ExitStack() as stack:
        # Without the lock, at worst two processes do the same work. A timeout is an OSError too.
        with suppress(OSError, NotImplementedError):
            _make_folder(path.parent)
            # Anyone who could read the file could hold the lock.
            stack.enter_context(FileLock(path.with_suffix(".lock"), _PATIENCE_SECONDS, 0o600))
        yield


def _make_folder(path: Path) -> None:
    if path.is_relative_to(_NOWHERE):
        cause = "the user has no home folder" if SOURCES else "fastsep's sources cannot be read"
        raise OSError(errno.ENOENT, cause)
    for each in (*reversed(path.parents), path):
        if not each.exists():
            with suppress(FileExistsError):
                each.mkdir(0o755)
                each.chmod(0o755)
