"""The graphs on disk, one native file each, named by digest. Replicas may share the folder."""

import contextlib
import errno
import json
import os
import re
import tempfile
import threading
import time
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fastsep.core.errors import GraphNotFound, InvalidGraph, LimitExceeded, ServerUnavailable
from fastsep.formats import native
from fastsep_server import telemetry
from fastsep_server.memory import Loaded
from fastsep_server.settings import CannotStart, Limits

# A partial file that is this old belongs to a writer that was killed.
_ABANDONED_AFTER_SECONDS = 3600
# Other replicas add files, and anyone may delete some, so the folder's size has to be measured. Up
# to _FEW_FILES, that is done at each upload. A larger folder is measured in the background, at most
# every _RECOUNT_SECONDS, and also before any upload is refused.
_FEW_FILES = 256
_RECOUNT_SECONDS = 10


def summary_of(path: Path) -> tuple[set[str], int, int]:
    """The kinds in a file and its numbers of nodes and edges, without reading its arrays."""

    def length(name: str) -> int:
        with archive.open(f"{name}.npy") as member:
            np.lib.format.read_magic(member)
            return int(np.lib.format.read_array_header_1_0(member)[0][0])

    try:
        with zipfile.ZipFile(path) as archive, archive.open("manifest.npy") as member:
            manifest = json.loads(np.lib.format.read_array(member).tobytes())
            edges = sum(length(column) for column, *_ in manifest["edges"].values())
            kinds, nodes = manifest.get("kinds", [manifest["kind"]]), int(manifest["nodes"])
            if "kind_index" in manifest:
                nodes = length(manifest["kind_index"]) * max(nodes, 1)
            return set(map(str, kinds)), nodes, edges
    except Exception as error:  # zipfile, numpy and json have many for bytes that make no sense
        raise InvalidGraph(f"the file is damaged or cannot be read: {error}") from None


class Store:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self._folder = folder
        self._limits = limits
        self._lock = threading.Lock()
        self._written = 0  # bytes, by this server
        self._others = 0  # bytes, by other writers, as of the last count
        self._files = 0
        self._counted_at = 0.0
        try:
            self._make_folder()
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise CannotStart(f"cannot write to the store {folder}: {error.strerror}") from None
        for partial in folder.glob(".fastsep-*.partial"):
            with contextlib.suppress(FileNotFoundError):
                if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    partial.unlink()
        self._count()

    def has(self, digest: str) -> bool:
        # The pattern keeps a client's text from naming any other path.
        return bool(re.fullmatch(native.DIGEST, digest)) and os.path.isfile(self._path(digest))

    @contextlib.contextmanager
    def reading(self, digest: str) -> Iterator[Path]:
        """The file of a stored graph. If reading raises `InvalidGraph`, it counts as missing."""
        path = self._path(digest)
        try:
            yield path
        except InvalidGraph as error:
            telemetry.DAMAGED_FILES.inc()
            telemetry.log("error", "stored graph is damaged", path=path, cause=error)
            raise GraphNotFound(
                f"the stored copy of graph {digest} is damaged or unreadable; send the graph again"
            ) from None

    def write(self, graph: Loaded) -> None:
        """Store a graph so that it outlasts a crash, replacing any copy that may be damaged."""
        path = self._path(graph.digest)
        partial = self._folder / f".fastsep-{uuid.uuid4().hex}.partial"
        try:
            self._make_folder()
            with partial.open("xb") as file:
                native.dump(graph.content, file)
                file.flush()
                os.fsync(file.fileno())
                size = file.tell()
            with self._lock:
                added = 0 if path.exists() else size
                if added:
                    self._require_room(added)
                partial.replace(path)
                self._written += added
            self._sync_folder()
        except OSError as error:
            telemetry.log("error", "cannot store a graph", path=path, cause=error)
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            kind = LimitExceeded if is_full else ServerUnavailable
            raise kind(f"the server cannot write to its store: {error.strerror}") from None
        finally:
            with contextlib.suppress(OSError):
                partial.unlink()

    def _path(self, digest: str) -> Path:
        return self._folder / f"{digest}.npz"

    def _make_folder(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _require_room(self, size: int) -> None:
        needed = self._written + size
        if self._files <= _FEW_FILES or self._others + needed > self._limits.max_store_bytes:
            self._count()
        elif time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            self._counted_at = time.monotonic()
            threading.Thread(target=self._count, daemon=True).start()
        self._limits.require("max_store_bytes", self._others + needed, "bytes in the store")

    def _count(self) -> None:
        """A file that is written meanwhile may count twice, which at worst brings on a recount."""
        written, sizes = self._written, []
        with contextlib.suppress(FileNotFoundError), os.scandir(self._folder) as entries:
            for entry in (entry for entry in entries if entry.name.endswith(".npz")):
                with contextlib.suppress(FileNotFoundError):
                    sizes.append(entry.stat().st_size)
        self._others, self._files = sum(sizes) - written, len(sizes)
        self._counted_at = time.monotonic()

    def _sync_folder(self) -> None:
        """A rename is durable only once its folder is. Windows cannot open a folder."""
        if os.name == "posix":
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
