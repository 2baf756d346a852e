"""A server's graph files, read at the start and again on SIGHUP, as its credentials are."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from fastsep.core.errors import FastsepError
from fastsep.core.members import Members
from fastsep.core.names import show
from fastsep.core.structure import Structure
from fastsep.formats.registry import by_suffix
from fastsep_server import jobs, telemetry
from fastsep_server.aliases import Aliases
from fastsep_server.calls import Admission
from fastsep_server.memory import Loaded
from fastsep_server.security import Certificates, TokenCheck
from fastsep_server.settings import CannotStart
from fastsep_server.workers import Tier


@contextmanager
def keeping_the_last_good(what: str, **fields: object) -> Iterator[None]:
    """Log and count a failure to read something again, and go on."""
    try:
        yield
    except Exception as error:
        telemetry.RELOAD_FAILURES.labels(what).inc()
        unforeseen = None if isinstance(error, FastsepError) else error
        telemetry.log("error", "reload failed", unforeseen, what=what, **fields, cause=error)


def alias_of(path: Path) -> str:
    """A file's name without the format's extension."""
    return Path(path.name.removesuffix(".gz")).stem


class GraphFiles:
    def __init__(
        self,
        paths: Sequence[Path],
        aliases: Aliases,
        admission: Admission,
        unchanging: Mapping[str, Structure] = {},
    ) -> None:
        self.aliases = aliases
        self._unchanging = unchanging
        self._admission = admission
        # The files of each path, as they were last found.
        self._found = {path: [path] for path in paths}
        self._folders = [path for path in paths if os.path.isdir(path) and not _is_table(path)]
        self._streams = set(filter(_is_stream, paths))

    def load(self) -> None:
        """Read them all. Any failure keeps the server from starting."""
        for alias, graph in self._unchanging.items():
            self.aliases.point(alias, Loaded(graph))
        self._found |= {folder: _graph_files(folder) for folder in self._folders}
        for alias, files in self._by_alias().items():
            content = jobs.read_file(_only(alias, files), self._admission.limits)
            self.aliases.point(alias, Loaded(content))

    async def reload(self) -> None:
        """Read them all again. An alias whose file cannot be used keeps its graph."""
        run = partial(self._admission.workers.run, Tier.RELOADS)
        for folder in self._folders:
            with keeping_the_last_good("graph", path=folder):
                self._found[folder] = await run(partial(_graph_files, folder))
        by_alias = self._by_alias()
        for alias in self.aliases.keys() - by_alias.keys() - self._unchanging.keys():
            self.aliases.drop(alias)
        for alias, files in by_alias.items():
            with keeping_the_last_good("graph", alias=alias):
                if (path := _only(alias, files)) not in self._streams:
                    # A parser on a thread would hold the interpreter lock against every call.
                    read = partial(jobs.read_file, path, self._admission.limits)
                    content = await self._admission.processes.run_for_reload(read)
                    ready = partial(_ready, content, self._admission.memory.find)
                    self.aliases.point(alias, await run(ready))

    def _by_alias(self) -> dict[str, list[Path]]:
        by_alias = defaultdict(list)
        for files in self._found.values():
            for path in files:
                by_alias[alias_of(path)].append(path)
        return by_alias


class Reloader:
    """What SIGHUP does. Signals that come during a reload make one more, after it."""

    def __init__(self, tokens: TokenCheck, certificates: Certificates, files: GraphFiles) -> None:
        self._tokens = tokens
        self._certificates = certificates
        self._files = files
        self._is_asked = asyncio.Event()
        self._new_certificates: set[asyncio.Task[None]] = set()

    def ask(self) -> None:
        """Credentials are read at once, so that revoking one never waits for a large graph."""
        telemetry.log("info", "reloading")
        with keeping_the_last_good("tokens"):
            self._tokens.reload()
        task = asyncio.create_task(self._reload_certificates())
        self._new_certificates.add(task)
        task.add_done_callback(self._new_certificates.discard)
        self._is_asked.set()

    async def _reload_certificates(self) -> None:
        with keeping_the_last_good("certificates"):
            await self._certificates.reload()

    async def reload_when_asked(self) -> None:
        while await self._is_asked.wait():
            self._is_asked.clear()
            await asyncio.gather(self._files.reload(), *self._new_certificates)
            telemetry.RELOADS.inc()
            digests = {alias: graph.digest for alias, graph in sorted(self._files.aliases.items())}
            telemetry.log("info", "reloaded", graphs=digests)


def _ready(content: Structure | Members, find: Callable[[str], Loaded | None]) -> Loaded:
    """Do all that takes time before the alias moves, so that no call waits for it."""
    graph = Loaded(content)
    graph = find(graph.digest) or graph
    graph.prepare()
    _ = graph.numbering
    return graph


def _graph_files(folder: Path) -> list[Path]:
    """Those with the suffix of a format. Hidden ones are editors' and half-written copies."""
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        files = list(filter(_holds_a_graph, paths))
    except OSError as error:
        raise CannotStart(f"cannot read the folder {folder}: {error.strerror}") from None
    if others := [path.name for path in sorted({*paths} - {*files})]:
        telemetry.log("info", "not graph files", folder=folder, names=others)
    if not files:
        telemetry.log("warning", "no graph files", folder=folder)
    return files


def _holds_a_graph(path: Path) -> bool:
    if path.is_dir():
        return _is_table(path)
    return bool(by_suffix(path.name)) and not _is_stream(path)


def _is_table(folder: Path) -> bool:
    """Whether a folder holds one graph in Parquet parts. Each part alone would lack edges."""
    return by_suffix(folder.name) == "parquet" or os.path.exists(folder / "_SUCCESS")


def _only(alias: str, files: list[Path]) -> Path:
    if len(files) > 1:
        raise CannotStart(f"{files[0]} and {files[1]} would both have the alias {show(alias)}")
    if alias.encode(errors="replace").decode() != alias:
        raise CannotStart(f"the name of {show(str(files[0]))} is not UTF-8, as an alias must be")
    return files[0]


def _is_stream(path: Path) -> bool:
    """Whether it can be read only once."""
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return is_special or str(path) in ("-", "/dev/stdin")
