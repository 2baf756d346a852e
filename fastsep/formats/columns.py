"""Which columns of an edge list hold the edges, and which their attributes."""

import re
from dataclasses import dataclass, field

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.interop.attributes import (
    EDGE_TYPE,
    END_KEY,
    GRAPHVIZ_KEYS,
    LAVAAN_ADVICE,
    LAVAAN_OPERATORS,
    is_edge_key,
    is_edge_mark,
    is_lag_key,
    is_node_key,
    is_zero,
)
from fastsep.text.table import HEADER_OPTION, Row, TextTable, filled, unprotect

_TITLE = re.compile(
    r"#?[ _]*+(?:node[ _.]?)?(?:(source|src|from|parents?|cause|tail)|(target|dst|dest|destination"
    r"|to|child(?:ren)?|effect|head))(?:[ _.]?(?:node|var|variable))?(?:[ _.]?(?:id|name))?",
    re.IGNORECASE,
)
# A table with a row for each node, as ggdag's, titles that node and its parent or child like this.
_SUBJECTS, _RELATIVES = ("name", "node"), ("to", "parent", "parents", "child", "children")
_END = r"(?:source|target|from|to|parent|child|cause|effect)"
_AROUND_MARK = re.compile(rf"\A{_END}[ _.]|[ _.]{_END}\Z")
# What R, pandas, Spark, DuckDB and polars call a column that has no title.
_MADE_UP_TITLE = re.compile(r"(?:v|x|_c|col|column|field|var|unnamed:|\.\.\.)?[ _]?\d++")
_ROW_NUMBERS = re.compile(r"|id|index|key|row|unnamed: 0")
_YES = frozenset(("1", "1.0", "true", "yes"))
# The key of a column of numbers that may be weights, flags or something else.
_UNNAMED = "value"
# All that may follow an edge in a column with no title.
_WEIGHT = re.compile(r"[-+]?\d*+[.,]?\d*+(?:[eE][-+]?\d++)?")


@dataclass(frozen=True)
class ColumnRoles:
    """The edges are from row `start` on, in rows of `width` cells, under `titles` if there are any.

    `of_edges` and `of_nodes` have the key of each column that is an attribute. `subject` is the
    column of the node that a row describes, if the titles say.
    """

    start: int
    width: int
    source: int
    target: int
    of_edges: dict[int, str]
    of_nodes: dict[int, str] = field(default_factory=dict)
    subject: int | None = None
    titles: Row = field(default_factory=list)

    @property
    def read(self) -> tuple[int, ...]:
        """The columns that matter, with the two ends first."""
        return self.source, self.target, *self.of_edges, *self.of_nodes


def is_header(row: Row) -> bool:
    """Whether a row has a title for the sources and one for the targets."""
    return None not in _titled(row)


def columns_of(table: TextTable, header: bool | None, has_lags: bool = False) -> ColumnRoles:
    """Find the columns, by their titles or else by what they hold.

    If the list `has_lags` and no header, the lags are in the one column after the ends.
    """
    at = None if header is False else table.titles_at
    if at is None and (header or (header is None and _has_other_titles(table))):
        at = table.first(cells=2)
    return _untitled(table, header, has_lags) if at is None else _under_titles(table, at)


def _titled(row: Row) -> tuple[int | None, int | None]:
    roles = [found.lastindex if (found := _TITLE.fullmatch(cell)) else 0 for cell in row]
    source, target = (roles.index(role) if role in roles else None for role in (1, 2))
    if (source is None) != (target is None) and row[source or target or 0].lower() in _RELATIVES:
        subject = next((i for i, cell in enumerate(row) if cell.lower() in _SUBJECTS), None)
        return (subject, target) if source is None else (source, subject)
    return source, target


def _has_other_titles(table: TextTable) -> bool:
    """Whether the first row is a header, though it does not say which end is which."""
    at = table.first(cells=2)
    if at is None:
        return False
    titles, body = table.titles(at), [row for row in table.head[at + 1 :] if any(row)]
    has_lags = any(is_lag_key(title.lower()) for title in titles[2:])
    if titles[:3] == ["v", "w", "e"] or (has_lags and not _has_arrows([titles], 1)):
        return True  # dagitty's `edges`, or lags, which must not be taken for weights
    # R and pandas put no title over their row numbers.
    return len(titles) > 2 and not titles[0] and bool(body) and all(r[0].isdigit() for r in body)


def _under_titles(table: TextTable, at: int) -> ColumnRoles:
    titles, body = table.titles(at), table.head[at + 1 :]
    if table.delimiter == " " and titles[0] == "#":
        titles = titles[1:]
    source, target = _titled(titles)
    keys = {i: title.lower() for i, title in enumerate(titles) if i not in (source, target)}
    for i in keys:
        cells = {unprotect(row[i]) for row in body if len(row) > i}
        if cells & {"~~", "=~"} or cells - {""} == {"~"}:
            operator = min(cells.intersection(LAVAAN_OPERATORS))
            raise table.error(at, f"{show(operator)} in this column {LAVAAN_ADVICE}", i)
    arrows = [i for i in keys if _has_arrows(body, i)]
    free = [i for i, key in keys.items() if key and i not in arrows and not is_lag_key(key)]
    free.sort(key=lambda i: bool(END_KEY.fullmatch(keys[i])))  # `endpoint1` seldom holds nodes
    try:
        source = free.pop(0) if source is None else source
        target = free.pop(0) if target is None else target
    except IndexError:
        raise table.error(at, "the header needs titles such as `source` and `target`") from None
    of_edges, of_nodes = {}, {}
    for i, key in keys.items():
        if i in (source, target):
            continue
        if i in arrows[:1]:
            of_edges[i] = EDGE_TYPE
        elif key == "dir":  # here `both` may well mean feedback, so it is not read as in DOT
            of_edges[i] = "direction"
        elif is_edge_key(key) and key not in GRAPHVIZ_KEYS:
            of_edges[i] = key
        elif is_node_key(mark := _AROUND_MARK.sub("", key)):
            of_nodes[i] = mark
        elif i > max(source, target) and (key == "label" or _MADE_UP_TITLE.fullmatch(key)):
            of_edges[i] = _UNNAMED
    unknown = keys.keys() - {source, target, *of_edges, *of_nodes}
    unknown = {i for i in unknown if not _ROW_NUMBERS.fullmatch(keys[i])}
    if len(unknown) == 1 and _has_flags(body, column := unknown.pop()):
        of_edges[column] = _UNNAMED  # such as `interacts`, in a list of all pairs
    subject = next((i for i in (source, target) if titles[i].lower() in _SUBJECTS), None)
    if any(keys[i] != mark for i, mark in of_nodes.items()):
        subject = None
    return ColumnRoles(at + 1, len(titles), source, target, of_edges, of_nodes, subject, titles)


def _has_arrows(rows: list[Row], column: int) -> bool:
    return any(is_edge_mark(unprotect(row[column])) for row in rows if len(row) > column)


def _has_flags(rows: list[Row], column: int) -> bool:
    """Whether a column says yes in some rows, and no in any others."""
    cells = {row[column].lower() for row in rows if len(row) > column} - {""}
    return not cells.isdisjoint(_YES) and all(map(is_zero, cells - _YES))


def _untitled(table: TextTable, header: bool | None, has_lags: bool) -> ColumnRoles:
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
    are_lags = has_lags and len(rest) == 1
    # Where all cells are whole numbers, the first column could as well number the rows.
    is_unclear = all(cell.isdigit() for cell in [*extra, *(row[0] for row in body)])
    if are_lags and header is False:
        is_unclear = False
    if extra and (is_unclear or not all(map(_WEIGHT.fullmatch, extra))):
        titles = "`source`, `target` and `lag`" if has_lags else "`source` and `target`"
        reason = f"there are {width} columns and no known header, so which hold the edges? "
        reason += f"Title them {titles}"
        if header is None:
            reason += f", or say if the first row is a header ({HEADER_OPTION})"
        raise table.error(start, reason)
    of_edges = dict.fromkeys(types[:1], EDGE_TYPE)
    of_edges |= dict.fromkeys(rest, "lag" if are_lags else _UNNAMED)
    return ColumnRoles(start, max(width, target + 1), source, target, of_edges)
