"""Compiled kernels on disk.

numba's own cache looks only at the file of the kernel itself, so it serves old code after a helper
in another file has changed. It also fails on a read-only home and on a truncated file. Here each
compiled kernel is one checksummed file, named by everything that its code depends on. A file that
cannot be read or written costs a compilation and nothing else.
"""

import contextlib
import hashlib
import os
import pickle
import sys
import uuid
from pathlib import Path
from typing import Any

import llvmlite
import numba
import platformdirs
from numba.core import caching, compiler, serialize

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _sources_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


# Taken as the kernels are imported: by the first query, an upgrade may have replaced their files.
_SOURCES = _sources_digest()


def folder() -> Path:
    """Where the kernels of these very sources are kept."""
    chosen = numba.config.CACHE_DIR
    root = Path(chosen, "fastsep") if chosen else platformdirs.user_cache_path("fastsep")
    return root / _SOURCES


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """What a numba dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _path(self, signature: object, codegen: Any) -> Path:
        versions = numba.__version__, llvmlite.__version__, sys.version
        settings = bool(numba.config.BOUNDSCHECK), str(numba.config.OPT)
        key = repr((str(signature), codegen.magic_tuple(), versions, settings))
        return folder() / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"

    def load_overload(self, signature: object, context: Any) -> Any:
        """The compiled kernel, or None if it has to be compiled."""
        context.refresh()
        with contextlib.suppress(OSError):
            stored = self._path(signature, context.codegen()).read_bytes()
            checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(payload).digest() == checksum:
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        if sys.stderr is not None and sys.stderr.isatty():
            print(f"fastsep: compiling {self._name} for this machine (once)", file=sys.stderr)
        return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        """Store a kernel, in such a way that another process sees all of it or none."""
        path = self._path(signature, compiled.codegen)
        payload = serialize.dumps(compiled._reduce())
        draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                os.replace(draft, path)
            finally:
                draft.unlink(missing_ok=True)
