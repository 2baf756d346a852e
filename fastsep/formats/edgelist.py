"""Edge lists: a row for each edge, and a row with no target for each node that has no edge."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from fastsep.core.arrays import Bools, Int32s
from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.formats import writing
from fastsep.formats.draft import TYPE_WORDS, Draft, arrow_of, edge_type
from fastsep.graph import Structure
from fastsep.text.table import (
    HEADER_OPTION,
    Cells,
    Row,
    Table,
    filled,
    protect,
    quote,
    unprotect,
)

_TITLE = re.compile(
    r"#?[ _]*+(?:node[ _.]?)?(?:(source|src|from|parent|cause|tail)|(target|dst|dest|destination"
    r"|to|child|effect|head))(?:[ _.]?(?:node|var|variable))?(?:[ _.]?(?:id|name))?",
    re.IGNORECASE,
)
_TYPE_TITLE = re.compile(
    r"(?:edge)?[ _.]?(?:type|kind)?|e|arrow|dir|direction|relation(?:ship)?", re.IGNORECASE
)
# A type such as `is_a` or `inhibits` is an arrow from source to target. These may not be.
_NO_ARROW = re.compile(
    r"\A(?:both|back(?:wards?)?|reversed?|none|mutual|latent)\Z"
    r"|confound|correlat|covar|common.cause|(?:bi|un|non).?direct|~~|<",
    re.IGNORECASE,
)
# All that may follow an edge in a column with no title.
_WEIGHT = re.compile(r"[-+]?\d*+[.,]?\d*+(?:[eE][-+]?\d++)?")
# networkx ends each line in the edge's attributes: `x y {'weight': 2}`.
_NETWORKX = re.compile(r"^([^\s,]++[ \t,][^\s,]++)[ \t,]\{.*\}\r?$", re.MULTILINE)


@dataclass(frozen=True)
class _Columns:
    """Where the edges are: from row `start` on, in rows of `width` cells."""

    start: int
    width: int
    source: int
    target: int
    types: tuple[int, ...]


def is_header(row: Row) -> bool:
    """Whether a row has a title for the sources and one for the targets."""
    return None not in _titled(row)


def _titled(row: Row) -> tuple[int | None, int | None]:
    roles = [found.lastindex if (found := _TITLE.fullmatch(cell)) else 0 for cell in row]
    return roles.index(1) if 1 in roles else None, roles.index(2) if 2 in roles else None


def read(text: str, header: bool | None) -> Draft:
    """Read an edge list. With `header=None`, a first row that cannot be told is refused."""
    table = Table(_NETWORKX.sub(r"\1", text) if _NETWORKX.match(text) else text, is_header)
    table.require_narrow()
    titles_at = None if header is False else table.titles_at
    if titles_at is None and (header or _has_row_numbers(table)):
        titles_at = table.first(cells=2)
    columns = _untitled(table) if titles_at is None else _under_titles(table, titles_at)
    cells = table.cells(
        columns.start, (columns.source, columns.target, *columns.types), columns.width, least=2
    )
    if titles_at is not None:
        cells = _without_repeated_titles(cells, table.titles(titles_at), columns)
    draft, ends = _nodes(table, cells, columns)
    if header is None:
        _check_top(table, draft, columns.start if titles_at is None else titles_at)
        if titles_at is None:
            _check_first_row(table, cells)
    _check_decimals(table, cells, columns)
    _add_edges(draft, ends, table, cells, columns)
    return draft


def _has_row_numbers(table: Table) -> bool:
    """Whether the first row is a header by the sign of R and pandas: no title over the numbers."""
    at = table.first(cells=2)
    if at is None:
        return False
    titles, body = table.titles(at), [row for row in table.head[at + 1 :] if any(row)]
    return len(titles) > 2 and not titles[0] and bool(body) and all(r[0].isdigit() for r in body)


def _under_titles(table: Table, at: int) -> _Columns:
    titles = table.titles(at)
    if table.delimiter == " " and titles[0] == "#":
        titles = titles[1:]
    body = table.head[at + 1 :]
    for i, title in enumerate(titles):
        if title.lower() in (*TYPE_WORDS, "latent"):
            reason = f"a column {show(title)} is not read; give edge types as arrows in a column"
            raise table.error(at, f"{reason} `type`, and marks in a format such as dagitty", i)
    source, target = _titled(titles)
    arrows = [i for i in range(len(titles)) if _has_arrows(body, i) and i not in (source, target)]
    free = [i for i, title in enumerate(titles) if title and i not in (source, target, *arrows)]
    try:
        source = free.pop(0) if source is None else source
        target = free.pop(0) if target is None else target
    except IndexError:
        raise table.error(at, "the header needs titles such as `source` and `target`") from None
    types = arrows[:1] + [i for i in free if _TYPE_TITLE.fullmatch(titles[i])][:3]
    return _Columns(at + 1, len(titles), source, target, tuple(types))


def _has_arrows(rows: list[Row], column: int) -> bool:
    return any(_arrow(row[column]) for row in rows if len(row) > column)


def _arrow(cell: str) -> tuple[str, bool] | None:
    return edge_type(arrow_of(unprotect(cell)) or "")


def _untitled(table: Table) -> _Columns:
    start = table.first()
    if start is None:
        for _ in table.rows():  # bad quotes are the likelier cause, and have a better message
            pass
        raise InvalidGraph("found no graph in the first rows")
    body = [row for row in table.head[start:] if any(row) and not row[0].startswith("#")]
    if all(len(row) == 1 for row in body):
        reason = "this is in no format that fastsep knows: an edge list has two names a row"
        raise table.error(start, reason)
    if len(body[0]) == 1:
        reason = f"{show(body[0][0])} is no edge, and no header such as `source,target` follows; "
        raise table.error(
            start, reason + "delete it, or say that one does (`header=True`, --header)"
        )
    width = max(2, *map(filled, body))
    types = tuple(i for i in range(1, width) if width > 2 and _has_arrows(body, i))
    source, target, *rest = (i for i in range(max(width, len(types) + 2)) if i not in types)
    extra = [row[i] for row in body for i in rest if i < len(row)]
    numbers = all(cell.isdigit() for cell in [*extra, *(row[0] for row in body)])
    if extra and (numbers or not all(map(_WEIGHT.fullmatch, extra))):
        raise table.error(
            start,
            f"there are {width} columns and no known header, so which hold the edges? Title them "
            f"`source` and `target`, or say if the first row is a header ({HEADER_OPTION})",
        )
    return _Columns(start, max(width, target + 1), source, target, types[:1])


def _without_repeated_titles(cells: Cells, titles: Row, columns: _Columns) -> Cells:
    """Files that were joined end to end repeat their header. It is an edge if its names recur."""
    try:
        codes = [cells.texts.index(titles[i]) for i in (columns.source, columns.target)]
    except ValueError:
        return cells
    ends = cells.codes[:, :2]
    repeats = (ends == codes).all(axis=1)
    if np.isin(ends[~repeats], codes).any():
        return cells
    return Cells(cells.texts, cells.codes[~repeats], cells.rows[~repeats])


def _nodes(table: Table, cells: Cells, columns: _Columns) -> tuple[Draft, Int32s]:
    """A draft with the nodes, and the two ends of each row as their numbers, or -1 for none."""
    ends = cells.codes[:, :2]
    used = np.zeros(len(cells.texts), bool)
    used[ends] = True
    used[0] = False
    draft = Draft()
    draft.names = list(compress(cells.texts, used.tolist()))
    initials = {name[0] for name in draft.names}
    if "#" in initials:
        commented = np.array([text.startswith("#") for text in cells.texts])
        commented[ends[:, 1]] = False
        for i in np.flatnonzero(commented[ends[:, 0]])[:1]:
            name = cells.texts[ends[i, 0]]
            reason = f"is {show(name)} a comment or a node? Delete the line, or put the name "
            raise table.error(cells.rows[i], reason + "between apostrophes", columns.source)
    if "'" in initials:
        draft.names = list(map(unprotect, draft.names))
    number = np.where(used, np.cumsum(used, dtype=np.int32) - 1, np.int32(-1))
    return draft, number[ends]


def _check_top(table: Table, draft: Draft, top: int) -> None:
    """What stands above the table is taken for a title, so it must not look like an edge."""
    above = [(i, row) for i, row in enumerate(table.head[:top]) if sum(map(bool, row)) > 1]
    names = set(draft.names) if above else set()
    for i, row in above:
        if row[0] in names or (row[1] in names and not row[0].startswith("#")):
            reason = "this looks like an edge, but stands above the table; move or delete it, or "
            raise table.error(i, reason + f"say if there is a header ({HEADER_OPTION})")


def _check_first_row(table: Table, cells: Cells) -> None:
    """A first row that is no known header is an edge if one of its names recurs."""
    first, rest = cells.codes[:1, :2], cells.codes[1:, :2]
    if first.size and not np.isin(rest, first[first > 0]).any():
        shown = ", ".join(show(cells.texts[code]) for code in first[0] if code)
        raise table.error(
            cells.rows[0],
            f"cannot tell if the row {shown} is a header or part of the graph. Put "
            f"`source,target` above the edges, or say which it is ({HEADER_OPTION})",
        )


def _check_decimals(table: Table, cells: Cells, columns: _Columns) -> None:
    """pandas writes 2 as `2.0` in a column with an empty cell, which would split the node."""
    for codes, column in zip(cells.codes.T, (columns.source, columns.target), strict=False):
        if codes.all():
            continue
        names = [cells.texts[code] for code in np.flatnonzero(np.bincount(codes)[1:]) + 1]
        if not all(re.fullmatch(r"\d+\.0", name) for name in names):
            continue
        for whole in sorted({name[:-2] for name in names}.intersection(cells.texts))[:1]:
            row = cells.rows[np.argmax(codes == cells.texts.index(f"{whole}.0"))]
            reason = f"are {whole}.0 and {whole} one node? Save the column as whole numbers"
            raise table.error(row, reason, column)


def _add_edges(draft: Draft, ends: Int32s, table: Table, cells: Cells, columns: _Columns) -> None:
    sources, targets = ends.T
    is_edge = (sources >= 0) & (targets >= 0)
    types = _types(table, cells, columns, is_edge)
    if types is None:
        draft.edges["->"] = sources[is_edge], targets[is_edge]
        return
    for code in np.unique(types[is_edge]).tolist():
        type, swapped = _arrow(cells.texts[code]) or ("->", False)
        chosen = ends[is_edge & (types == code)]
        for column, new in zip(
            draft.edges[type], chosen.T[::-1] if swapped else chosen.T, strict=True
        ):
            column.extend(new.tolist())


def _types(table: Table, cells: Cells, columns: _Columns, is_edge: Bools) -> Int32s | None:
    """The column of edge types: the one with arrows in it, which then may have nothing else."""
    for column, codes in zip(columns.types, cells.codes.T[2:], strict=True):
        present = [code for code in np.unique(codes[is_edge]).tolist() if code]
        others = [code for code in present if not _arrow(cells.texts[code])]
        has_arrows = len(others) < len(present)
        for code in others:
            if has_arrows or _NO_ARROW.search(cells.texts[code]):
                row = cells.rows[np.argmax(is_edge & (codes == code))]
                reason = f"{show(cells.texts[code])} is no type of edge; write ->, <-, <-> or --, "
                raise table.error(row, reason + "or delete the column", column)
        if has_arrows:
            return np.asarray(codes)
    return None


def write(graph: Structure, delimiter: str = ",") -> Iterator[str]:
    """The lines of an edge list, with a `type` column unless every edge is directed."""
    names, types = writing.texts(graph), writing.present(graph)
    for mark in ("latent", "selected"):
        for v in graph.marks[mark][:1]:
            raise writing.refusal("an edge list", f"the {mark} mark of {show(names[v])}")
    if types <= {"->", "<->"} and graph.kind not in ("dag", "admg"):
        raise writing.refusal("an edge list", f"the kind {graph.kind}, with only these edges")
    for name in filter(re.compile(r"[\0\ud800-\udfff]|\A.{100000}", re.DOTALL).search, names):
        raise writing.refusal("an edge list", f"the name {show(name)}")
    cells, width = [quote(protect(name)) for name in names], 2 if types <= {"->"} else 3
    alone = np.ones(len(names), bool)
    for sources, targets in graph.edges.values():
        alone[sources] = alone[targets] = False
    if "source" in names and "target" in names:
        alone[names.index("source")] = True  # or their edge could pass for a repeated header
    words = {type: word for word, type in TYPE_WORDS.items()}
    yield delimiter.join(("source", "target", "type")[:width])
    for u, type, v in writing.edges(graph, cells):
        yield delimiter.join((u, v, words.get(type, type))[:width])
    for v in np.flatnonzero(alone).tolist():
        yield cells[v] + delimiter * (width - 1)
