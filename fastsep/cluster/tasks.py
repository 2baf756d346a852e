"""What runs on a worker. Each task takes one thread, since Dask gives it one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fastsep.algorithms.basis_index import BasisIndex
from fastsep.backend.request import EMPTY, Request
from fastsep.core.errors import InvalidQuery
from fastsep.core.sets import Chunk, Independencies, NodeSets
from fastsep.formats import frames
from fastsep.graph.ensemble import Ensemble
from fastsep.graph.graph import Graph
from fastsep.queries.asking import backend_of, ensemble_backend_of
from fastsep.text.writing import replacing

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
    graph: Graph, request: Request, skip: int, most: int
) -> tuple[list[Chunk], tuple[Request, int] | None]:
    """The first chunks of part of a basis, and the `request` and `skip` of what is left of it.

    The part is the statements about a stretch of nodes or pairs, less the first `skip` of them.
    """
    assert request.stretch is not None
    chunks, members = [], 0
    subject, stop, of_subject = request.stretch.start, request.stretch.stop, 0
    numbers = BasisIndex(graph.structure, request.options["basis"]).numbers
    for chunk in answer(graph, request, 0):
        subjects = numbers(chunk.x, chunk.y)
        if subjects[-1] != subject:
            subject, of_subject = int(subjects[-1]), 0
        of_subject += int(np.count_nonzero(subjects == subject))
        if skip < len(chunk):
            chunks.append(chunk[skip:])
            members += sum(len(sets.indices) for sets in vars(chunks[-1]).values())
        skip = max(0, skip - len(chunk))
        if members >= most:
            return chunks, (replace(request, stretch=range(subject, stop)), of_subject)
    return chunks, None


def _columns(
    graph: Graph, request: Request, first_row: int, echo: list[str]
) -> Iterator[frames.AnswerColumns]:
    """The chunks of a listing, or the answers of a batch after its columns to `echo`."""
    if request.query.is_listing:
        none = Independencies(EMPTY, EMPTY, EMPTY)[:0]  # so that even an empty part has the columns
        yield from map(frames.titled, chain([none], answer(graph, request, 0)))
        return
    # Sets may be as large as the graph, so each piece is sized by the one before.
    start, rows = 0, request.rows
    if request.query.has_sets:
        rows = _MEMBERS_A_WRITE // (len(graph.nodes) + 1) + 1
    while True:
        piece = request.part(start, start + rows)
        answers = frames.titled(answer(graph, piece, first_row + start))
        yield {**{name: piece.columns[name] for name in echo}, **answers}
        if (start := start + rows) >= request.rows:
            return
        members = sum(len(c.indices) for c in answers.values() if isinstance(c, NodeSets))
        rows = min(4 * rows, rows * _MEMBERS_A_WRITE // (members + 1) + 1)


def write(graph: Graph, request: Request, first_row: int, echo: list[str], part: str) -> int:
    """Answer into a file, and return how many rows. If the worker dies, the task starts afresh."""
    from pyarrow import parquet

    names = frames.arrow_names(graph.structure.names)
    parts = (frames.arrow_table(names, c) for c in _columns(graph, request, first_row, echo))
    first, rows = next(parts), 0
    with replacing(part) as file, parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], parts):
            writer.write_table(table)
            rows += len(table)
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
    """Remove the parts of a failed job. The folder is renamed first, as tasks may still write."""
    with suppress(FileNotFoundError):  # then this is a retry
        Path(draft).rename(f"{draft}.dropped")
    shutil.rmtree(f"{draft}.dropped", ignore_errors=True)
