"""The graphs on disk, one native file each, named by digest. Replicas may share the folder."""

import contextlib
import errno
import os
import re
import time
import uuid
from pathlib import Path

from fastsep.core.errors import GraphNotFound, InvalidGraph, LimitExceeded, ServerUnavailable
from fastsep.formats import native
from fastsep_server import telemetry
from fastsep_server.memory import Loaded
from fastsep_server.settings import CannotStart, Limits

# A partial file that is this old belongs to a writer that was killed.
_ABANDONED_AFTER_SECONDS = 3600


class Store:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self._folder = folder
        self._limits = limits
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (probe := self._partial()).touch()
            probe.unlink()
        except OSError as error:
            raise CannotStart(f"cannot write to the store {folder}: {error.strerror}") from None
        for partial in folder.glob(".fastsep-*.partial"):
            with contextlib.suppress(FileNotFoundError):
                if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    partial.unlink()

    def has(self, digest: str) -> bool:
        # The pattern keeps a client's text from naming any other path.
        return bool(re.fullmatch(native.DIGEST, digest)) and os.path.isfile(self._path(digest))

    def read(self, digest: str) -> Loaded:
        """The graph of a digest that the store `has`."""
        path = self._path(digest)
        try:
            with path.open("rb") as file:
                graph = Loaded(native.load(file))
            if graph.digest != digest:
                raise InvalidGraph("the file holds another graph than its name says")
        except (InvalidGraph, LimitExceeded, OSError) as error:
            telemetry.DAMAGED_FILES.inc()
            telemetry.log("error", "stored graph is damaged", path=path, cause=error)
            raise GraphNotFound(
                f"the stored copy of graph {digest} is damaged or unreadable; send the graph again"
            ) from None
        return graph

    def write(self, graph: Loaded) -> None:
        """Store a graph so that it outlasts a crash, replacing any copy that may be damaged."""
        path, partial = self._path(graph.digest), self._partial()
        try:
            with partial.open("xb") as file:
                native.dump(graph.structure, file)
                file.flush()
                if not path.exists():
                    total = self._stored_bytes() + file.tell()
                    self._limits.require("max_store_bytes", total, "bytes in the store")
                os.fsync(file.fileno())
            partial.replace(path)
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

    def _partial(self) -> Path:
        return self._folder / f".fastsep-{uuid.uuid4().hex}.partial"

    def _stored_bytes(self) -> int:
        total = 0
        for path in self._folder.glob("*.npz"):
            with contextlib.suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    def _sync_folder(self) -> None:
        """A rename is durable only once its folder is. Windows cannot open a folder."""
        if os.name == "posix":
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
