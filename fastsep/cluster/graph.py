"""A graph on a Dask cluster, as a backend of the public queries."""

from __future__ import annotations

import itertools
import os
import re
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from fastsep.algorithms.basis_index import BasisIndex
from fastsep.answers.rows import join
from fastsep.backend.query import QUERIES
from fastsep.backend.request import EMPTY, Request
from fastsep.cluster import tasks
from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.extras import require
from fastsep.core.names import show
from fastsep.core.sets import Chunk
from fastsep.core.structure import Kind
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.ensemble_handle import EnsembleHandle
from fastsep.graph.graph import Edges, Graph
from fastsep.graph.handle import GraphHandle
from fastsep.queries.asking import backend_of
from fastsep.queries.independencies import implied_independencies

if TYPE_CHECKING:
    from distributed import Client, Future

# A task costs Dask some milliseconds, so it should run for a good part of a second. It does when
# its rows, times the graph's nodes and edges, come to about this number.
_WORK_A_TASK = 2**33
_MOST_ROWS, _FEWEST_ROWS = 2**20, 2**10
# In an ensemble, each row may need its member compiled. A task gets this many nodes and edges.
_MEMBER_WORK_A_TASK = 2**23
# A missing-edge statement needs a search of its own, which costs as much as this many batch rows.
_LISTING_COST = 64
# Tasks in flight for each worker thread. An adaptive cluster grows only while its threads have over
# five seconds of work queued. But results wait in the workers' memory until they are read, so a
# listing, whose reader may be slow or stop early, gets only enough to keep the threads busy.
_TASKS_A_THREAD = 128
_LISTING_TASKS_A_THREAD = 2
# The only listing that can be divided among workers.
_STATEMENTS = QUERIES[implied_independencies.__name__]


@overload
def distribute(g: Graph, client: Client, *, rows_a_task: int | None = None) -> ClusterGraph: ...
@overload
def distribute(
    g: Ensemble, client: Client, *, rows_a_task: int | None = None
) -> ClusterEnsemble: ...
def distribute(
    g: Graph | Ensemble, client: Client, *, rows_a_task: int | None = None
) -> ClusterGraph | ClusterEnsemble:
    """Send a graph or an ensemble to a Dask cluster, once, and get what stands for it in queries.

    Batches and the implied independencies are then shared out among the workers, which need
    fastsep installed, and come back in order. `rows_a_task` follows from the graph's size.

    >>> import fastsep as fs
    >>> from distributed import Client
    >>> options = dict(host="127.0.0.1", dashboard_address="127.0.0.1:0", n_workers=1)
    >>> with Client(**options) as client:
    ...     spread = fs.distribute(fs.Graph([("A", "B"), ("B", "C")]), client)
    ...     fs.batch.is_separated(spread, "A", "C", [[], ["B"]])
    array([False,  True])
    """
    if not isinstance(g, Graph | Ensemble):
        raise InvalidGraph(f"expected a fastsep Graph or Ensemble, not {type(g).__name__}")
    if not hasattr(client, "nthreads"):
        raise InvalidQuery(f"expected a distributed.Client, not {type(client).__name__}")
    if rows_a_task is not None and not (isinstance(rows_a_task, int) and rows_a_task >= 1):
        raise InvalidQuery(f"rows_a_task must be a whole number from 1, not {rows_a_task!r}")
    if isinstance(g, Ensemble):
        return ClusterEnsemble(g, client, rows_a_task)
    return ClusterGraph(g, client, rows_a_task)


class ClusterGraph(GraphHandle):
    """Dask decides how many threads work, so `threads` has no effect."""

    def __init__(
        self, graph: Graph, client: Client, rows_a_task: int | None, held: Ensemble | None = None
    ) -> None:
        super().__init__(graph)
        self.client, self._rows_a_task = client, rows_a_task
        self._held = self._submit(tasks.hold, graph if held is None else held)

    def answer(self, request: Request, threads: int | None = None) -> Any:
        query = request.query
        if query.has_rows:
            return join(list(self._in_order(tasks.answer, self._parts(request))))
        if query is _STATEMENTS:
            query.require_support(self.structure, request.options)
            return self._statements(request)
        if query.is_listing:
            # It is a single search, which cannot be divided among workers.
            return backend_of(self.graph).answer(request, threads)
        return self._submit(tasks.answer, self._held, request, 0).result()

    def edit(
        self, add: Edges = (), remove: Edges = (), *, kind: Kind | None = None
    ) -> ClusterGraph:
        """`Graph.edit`. The new graph goes to the cluster whole."""
        return ClusterGraph(self.graph.edit(add, remove, kind=kind), self.client, self._rows_a_task)

    def write_parquet(
        self, folder: str | os.PathLike[str], query: Callable[..., Any], *args: Any, **options: Any
    ) -> int:
        """Run a function of `fastsep.batch` into Parquet parts, and return the number of rows.

        `spread.write_parquet("out", fs.batch.is_separated, x, y, given)` has the workers write
        `out/part-000000.parquet` and so on, which hold the answers in order, after those columns of
        the questions that are not shared by all rows.
        All workers must see that folder, as a path and not a URL. It must be new, and appears
        only once it is complete.
        """
        require("pyarrow", "write_parquet", "'fastsep[dask]'")
        if not hasattr(query, "request"):
            raise InvalidQuery("write_parquet takes a function of fastsep.batch")
        request = query.request(self, *args, **options)
        self.require_readable(request)
        return self.write_request(folder, request)

    def write_request(self, folder: str | os.PathLike[str], request: Request) -> int:
        """`write_parquet`, for a request."""
        final = _local_folder(folder)
        draft = final.with_name(f".{final.name}.{uuid.uuid4().hex}")
        count = self._count(request)
        # Part names sort as the rows do, however many there are.
        digits = max(6, len(str(count)))
        echo = [
            k for k, sets in request.columns.items() if sets is not EMPTY and len(sets) == count
        ]
        files = (str(draft / f"part-{i:0{digits}}.parquet") for i in itertools.count())
        self._submit(tasks.open_folder, str(final), str(draft)).result()
        try:
            parts = ((*part, echo, next(files)) for part in self._parts(request))
            counts = list(self._in_order(tasks.write, parts))
        except BaseException:
            self._submit(tasks.drop_folder, str(draft)).result()
            raise
        self._submit(tasks.close_folder, str(final), str(draft), len(counts)).result()
        return int(sum(counts))

    def _count(self, request: Request) -> int:
        """The rows of a batch, or the nodes or pairs of a basis."""
        if request.query is not _STATEMENTS:
            return request.rows
        return len(BasisIndex(self.graph.structure, request.options["basis"]))

    def _parts(self, request: Request) -> Iterator[tuple[Request, int]]:
        """Each task's request and first row. A batch of no rows still gets one task."""
        count, basis = self._count(request), request.options.get("basis")
        rows = min(_MOST_ROWS, max(_FEWEST_ROWS, _WORK_A_TASK // (self._size + 1)))
        if basis == "local":
            rows = max(1, tasks.MEMBERS_A_TASK // (self._size + 1))
        elif basis == "missing_edge":
            rows //= _LISTING_COST
        rows = self._rows_a_task or rows
        for at in range(0, max(count, 1), rows):
            run = range(count)[at : at + rows]
            yield replace(request, stretch=run) if basis else request.part(at, run.stop), at

    def _statements(self, request: Request) -> Iterator[Chunk]:
        most = tasks.MEMBERS_A_TASK
        stretches = ((part, 0, most) for part, _ in self._parts(request))
        with closing(
            self._in_order(tasks.statements, stretches, _LISTING_TASKS_A_THREAD)
        ) as results:
            for chunks, rest in results:
                yield from chunks
                while rest is not None:
                    chunks, rest = self._submit(tasks.statements, self._held, *rest, most).result()
                    yield from chunks

    def _in_order(
        self,
        task: Callable[..., Any],
        arguments: Iterable[tuple[Any, ...]],
        ahead: int = _TASKS_A_THREAD,
    ) -> Generator[Any, None, None]:
        """The results of many tasks, with `ahead` of them in flight for each worker thread."""
        futures = (self._submit(task, self._held, *each) for each in arguments)
        flying: deque[Future] = deque()
        # Futures that are dropped, here or by an error, cancel their tasks.
        try:
            while True:
                window = ahead * max(1, sum(self.client.nthreads().values()))
                flying.extend(itertools.islice(futures, max(0, window - len(flying))))
                if not flying:
                    return
                yield flying.popleft().result()
        finally:
            flying.clear()

    def _submit(self, task: Callable[..., Any], *args: Any) -> Future:
        with warnings.catch_warnings():
            # The scheduler keeps a task's arguments, which is what lets it retry without us.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(task, *args, pure=False)

    def __repr__(self) -> str:
        return f"<ClusterGraph: {self.graph!r}>"


class ClusterEnsemble(EnsembleHandle):
    """Each task gets a run of members with their rows, or a run of rows that name their members."""

    def __init__(self, ensemble: Ensemble, client: Client, rows_a_task: int | None) -> None:
        members = ensemble.members
        rows = rows_a_task or max(1, _MEMBER_WORK_A_TASK * len(members) // members.size)
        nodes_alone = Graph.from_structure(members.nodes_alone)
        super().__init__(
            ensemble, ClusterGraph(nodes_alone, client, min(rows, _MOST_ROWS), ensemble)
        )
        self.client = client

    def __repr__(self) -> str:
        return f"<ClusterEnsemble: {self.ensemble!r}>"


def _local_folder(folder: str | os.PathLike[str]) -> Path:
    # `Path` leaves a URL one slash. A scheme has two letters or more, unlike a Windows drive.
    if re.match(r"\s*[A-Za-z][\w+.-]+(:[/\\]|::)", str(folder)):
        raise InvalidQuery(
            f"{show(str(folder))} is a URL, and Parquet parts go to a folder that all workers "
            "share; give its path, or mount the bucket"
        )
    return Path(folder).expanduser().absolute()
