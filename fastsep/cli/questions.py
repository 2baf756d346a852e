"""What a table of questions is, in CSV and in Parquet alike."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from fastsep.answers.rows import Errors
from fastsep.backend.query import Query
from fastsep.cli.typed import TypedSets
from fastsep.core.arrays import Bools, Int32s, Int64s, offsets_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import show
from fastsep.core.sets import NodeSets
from fastsep.text.reading import InvalidText
from fastsep.text.table import strip, unprotect

_SYNONYMS = {"exposure": "x", "treatment": "x", "outcome": "y", "instrument": "z"}
_CONDITIONING = re.compile(r"z|given|cond(ition(ing|ed)?)?(set|on)?|adjust(ed|ment)?(set)?")
# Columns that may hold names, or numbers like names, and are still no part of the question.
_IGNORED = re.compile(r"|id|row|index|indexlevel\d+|notes?|comment|set|nodes")
_TEXTS_AT_ONCE = 1 << 16


# Which columns of a Parquet file go into the output: all, all but the questions', or none.
Carried = Literal["all", "others", "none"]


class ParquetSource(NamedTuple):
    """The `ParquetReader` of a file, and a `table` of some rows of the columns that are carried.

    `schema` has those columns' types in the file, and `asked` the titles of the questions' columns.
    """

    reader: Any
    table: Any
    schema: Any
    asked: list[str]


@dataclass(frozen=True)
class Questions:
    """A run of a file's rows, with a column for each node argument that the file gives."""

    columns: dict[str, NodeSets]
    # The error that names a row's place in the file.
    error: Callable[[int, str], InvalidText]
    # For `--keep-going`: why each row is bad, which cells could not be read, and a function that
    # gives a column's original cells in some rows.
    errors: Errors | None
    unread: dict[str, Bools]
    as_given: Callable[[str, Int64s], list[Any]]
    source: ParquetSource | None = None
    member: Int64s | None = None  # of an ensemble, that each row asks

    def __len__(self) -> int:
        return len(self.columns["x"])

    def for_each_member(self, members: int, most_rows: int) -> Iterator["Questions"]:
        """Runs in which each question is repeated for each member of an ensemble."""
        pairs = len(self) * members
        for start in range(0, max(pairs, 1), most_rows):
            yield self._asking(*np.divmod(np.arange(start, min(start + most_rows, pairs)), members))

    def _asking(self, rows: Int64s, member: Int64s) -> "Questions":
        return Questions(
            {name: sets.take(rows) for name, sets in self.columns.items()},
            lambda row, reason: self.error(int(rows[row]), reason),
            None if self.errors is None else self.errors[rows],
            {name: is_unread[rows] for name, is_unread in self.unread.items()},
            lambda name, some: self.as_given(name, rows[some]),
            self.source and self.source._replace(table=self.source.table.take(rows)),
            member,
        )


def role_of(title: str, query: Query[Any]) -> str:
    """The node argument that a title stands for, if it is one of the query's."""
    word = re.sub(r"[#\s_.]", "", title.lower())
    if _CONDITIONING.fullmatch(word) and word not in query.columns:
        return "given" if "given" in query.columns else "z"
    return _SYNONYMS.get(word, word)


def places_of(
    titles: Sequence[str], query: Query[Any], error: Callable[[str, int], InvalidText]
) -> tuple[dict[str, int], list[int]]:
    """Where each of the query's columns is, and the others that must not hold nodes."""
    roles = [role_of(title, query) for title in titles]
    for i, role in enumerate(roles):
        if role in query.columns and roles.index(role) < i:
            raise error(f"a second column stands for {role}", i)
    others = [
        i for i, r in enumerate(roles) if r not in query.columns and not _IGNORED.fullmatch(r)
    ]
    return {name: roles.index(name) for name in query.columns if name in roles}, others


def holds_nodes(cells: Iterable[str], typed: TypedSets) -> bool:
    """Whether any of the cells is one or more nodes."""
    for cell in cells:
        try:
            if typed.positions(unprotect(strip(cell))):
                return True
        except InvalidQuery:
            continue
    return False


def lost_column(title: str, query: Query[Any]) -> str:
    """The error for a column of nodes with an unknown title.

    Ignoring such a column would change the question.
    """
    takes = ", ".join(query.columns)
    return f"the column {show(title)} holds nodes, but {query.name} takes only {takes}"


def sets_of(
    texts: list[str], typed: TypedSets, most: int | None
) -> tuple[NodeSets, Int32s, dict[int, str]]:
    """The sets that some texts stand for, and the row among them of each text.

    The third result has the reasons for up to `most` texts that are not nodes. The set of such a
    text is a placeholder.
    """
    parts, reasons = [NodeSets.from_rows([])], dict[int, str]()
    row_of = np.zeros(len(texts), np.int32)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts[start : start + _TEXTS_AT_ONCE]
        members, sizes, left = typed.split_all(some)
        others = []
        for i in np.flatnonzero(left).tolist():
            try:
                others.append(typed.positions(unprotect(some[i])))
            except InvalidQuery as error:
                others.append([0])
                reasons[start + i] = error.reason
                if len(reasons) == most:
                    return parts[0], row_of, reasons
        parts += NodeSets(members, offsets_of(sizes[~left])), NodeSets.from_rows(others)
        row_of[start + np.argsort(left, kind="stable")] = np.arange(start, start + len(some))
    return NodeSets.concatenate(parts), row_of, reasons


def column_from(sets: NodeSets, rows: Int32s) -> NodeSets:
    """The column whose row i is `sets[rows[i]]`, without offsets if each row is one node."""
    if (sets.sizes[rows] == 1).all():
        return NodeSets.adopt(sets.indices[sets.offsets[rows]])
    return sets.take(rows)


def reasons_by_code(reasons: dict[int, str], count: int) -> Errors:
    """What `sets_of` found, for each of its `count` texts."""
    spread: Errors = np.full(count, None)
    spread[list(reasons)] = list(reasons.values())
    return spread
