"""What runs on a worker. Each task takes one thread, since Dask gives it one."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fastsep.algorithms.basis_index import BasisIndex
from fastsep.core.errors import InvalidQuery
from fastsep.core.query import Shape
from fastsep.core.request import EMPTY, Request
from fastsep.core.sets import Independencies, NodeSets, Table
from fastsep.formats import frames
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.queries.asking import backend_of, ensemble_backend_of

# One pair can have any number of statements, so a task hands back about this many members at most.
MEMBERS_A_TASK = 1 << 22
# About how many members of a file of answers are in memory at a time.
_MEMBERS_A_WRITE = 1 << 24


def hold(graph: Graph | Ensemble) -> Graph | Ensemble:
    """The graph as a task's result, which Dask can make again. Scattered data would be lost."""
    return graph


def answer(graph: Graph | Ensemble, request: Request, first_row: int) -> Any:
    """Answer a request, which may be part of a batch."""
    try:
        backend = ensemble_backend_of(graph) if isinstance(graph, Ensemble) else backend_of(graph)
        return backend.answer(request, 1)
    except InvalidQuery as error:
        if error.row is None:
            raise
        raise InvalidQuery(error.reason, first_row + error.row) from None


def statements(
    graph: Graph, request: Request, stretch: range, skip: int, most: int
) -> tuple[list[Table], tuple[range, int] | None]:
    """The first chunks of part of a basis, and the `stretch` and `skip` of what is left of it.

    The part is the statements about a stretch of nodes or pairs, less the first `skip` of them.
    """
    chunks, members = [], 0
    subject, of_subject = stretch.start, 0
    numbers = BasisIndex(graph.structure, request.options["basis"]).numbers
    for chunk in answer(graph, replace(request, stretch=stretch), 0):
        subjects = numbers(chunk.x, chunk.y)
        if subjects[-1] != subject:
            subject, of_subject = int(subjects[-1]), 0
        of_subject += int(np.count_nonzero(subjects == subject))
        if skip < len(chunk):
            chunks.append(chunk[skip:])
            members += sum(len(sets.indices) for sets in vars(chunks[-1]).values())
        skip = max(0, skip - len(chunk))
        if members >= most:
            return chunks, (range(subject, stretch.stop), of_subject)
    return chunks, None


def write_answers(
    graph: Graph, request: Request, first_row: int, echo: list[str], part: str
) -> int:
    """Answer part of a batch into a file, after the columns to `echo`. Returns how many rows."""

    def pieces() -> Iterator[frames.Columns]:
        """Sets may be as large as the graph, so each piece is sized by the one before."""
        start, rows = 0, request.rows
        if request.query.shape is not Shape.TEST:
            rows = _MEMBERS_A_WRITE // (len(graph.nodes) + 1) + 1
        while True:
            piece = request.part(start, start + rows)
            answers = frames.titled(answer(graph, piece, first_row + start))
            yield {**{name: piece.columns[name] for name in echo}, **answers}
            if (start := start + rows) >= request.rows:
                return
            members = sum(len(c.indices) for c in answers.values() if isinstance(c, NodeSets))
            rows = min(4 * rows, rows * _MEMBERS_A_WRITE // (members + 1) + 1)

    return _write(graph, pieces(), part)


def write_statements(graph: Graph, request: Request, subjects: range, part: str) -> int:
    """List part of a basis into a file, a chunk at a time. Returns the number of rows."""
    chunks = answer(graph, replace(request, stretch=subjects), 0)
    none = Independencies(EMPTY, EMPTY, EMPTY)[:0]  # so that even an empty part has the columns
    return _write(graph, (frames.titled(c) for each in ([none], chunks) for c in each), part)


def _write(graph: Graph, chunks: Iterable[frames.Columns], part: str) -> int:
    """A worker that dies here leaves only a hidden draft, and its task starts afresh."""
    from pyarrow import parquet

    names = frames.arrow_names(graph.structure.names)
    parts = (frames.arrow_table(names, columns) for columns in chunks)
    draft, first = Path(part).with_name(f".{uuid.uuid4().hex}"), next(parts)
    rows = len(first)
    with draft.open("xb") as file:
        with parquet.ParquetWriter(file, first.schema) as writer:
            writer.write_table(first)
            for table in parts:
                writer.write_table(table)
                rows += len(table)
        file.flush()
        os.fsync(file.fileno())  # or a crash could leave the name without the content
    draft.replace(part)
    return rows


def open_folder(folder: str, draft: str) -> None:
    """Start the folder under another name, so that a job that fails never looks complete."""
    if os.path.lexists(folder):
        raise FileExistsError(f"{folder} exists already; name a new folder for the parts")
    Path(draft).mkdir(parents=True, exist_ok=True)


def close_folder(folder: str, draft: str, parts: int) -> None:
    """Give the finished folder its name."""
    if not Path(draft).exists() and _count_parts(folder) == parts:
        return  # this is a retry
    if (found := _count_parts(draft)) != parts:
        raise FileNotFoundError(
            f"{draft} holds {found:,} of the {parts:,} parts; do all workers share its file system?"
        )
    for leftover in Path(draft).glob(".*"):
        leftover.unlink()
    Path(draft).rename(folder)


def _count_parts(folder: str) -> int:
    return sum(1 for _ in Path(folder).glob("part-*.parquet"))


def drop_folder(draft: str) -> None:
    """Remove the parts of a job that failed. Tasks may still run, so first take it from them."""
    with suppress(FileNotFoundError):  # then this is a retry
        Path(draft).rename(f"{draft}.dropped")
    shutil.rmtree(f"{draft}.dropped", ignore_errors=True)
