"""Edge lists: a row for each edge, and a row with no target for each node that has no edge."""

import re
from collections.abc import Iterator
from itertools import compress

import numpy as np

from fastsep.core.arrays import Bools, Int32s
from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.core.structure import Structure
from fastsep.formats import writing
from fastsep.formats.columns import ColumnRoles, columns_of, is_header
from fastsep.interop.attributes import (
    BLANK,
    TYPE_WORDS,
    Attributes,
    arrow_of,
    is_presence_key,
    is_type_key,
    is_weight,
    is_weight_key,
    is_weighted,
    is_zero,
    marks_of,
    spelled_arrow,
)
from fastsep.interop.builder import GraphBuilder
from fastsep.text.table import HEADER_OPTION, MISSING, Cells, TextTable, unprotect

# networkx ends each line in the edge's attributes: `x y {'weight': 2}`.
_NETWORKX = re.compile(r"^([^\s,]++[ \t,][^\s,]++)[ \t,](\{.*\})\r?$", re.MULTILINE)
_ATTRIBUTE = re.compile(r"'(\w++)': ('[^']*+'|\([^()]*+\)|[^,}]*+)")

# A builder with the nodes and their marks, and the rest of what `add_edges` takes.
Parts = tuple[GraphBuilder, Int32s, TextTable, Cells, ColumnRoles]


def read(text: str, header: bool | None) -> GraphBuilder:
    """Read an edge list. With `header=None`, a first row that cannot be told is refused."""
    return with_edges(read_nodes(text, header))


def with_edges(parts: Parts) -> GraphBuilder:
    """The builder of `read_nodes`, once it has the edges too."""
    add_edges(*parts)
    return parts[0]


def nodes_and_marks(
    table: TextTable, cells: Cells, columns: ColumnRoles
) -> tuple[GraphBuilder, Int32s]:
    """The nodes and the rows' ends, for Parquet, whose cells need none of the checks of text."""
    builder, ends = _nodes(table, cells, columns)
    _add_marks(builder, ends, table, cells, columns)
    return builder, ends


def read_nodes(text: str, header: bool | None, has_lags: bool = False) -> Parts:
    """The nodes with their marks, and all that `add_edges` takes."""
    attributes = _attributes_of_networkx(text) if _NETWORKX.match(text) else {}
    table = TextTable(_with_types_of_networkx(text, attributes) if attributes else text, is_header)
    table.require_narrow()
    table.blank_missing()
    columns = columns_of(table, header, has_lags)
    cells = table.cells(columns.start, columns.read, columns.width, least=2)
    if columns.titles:
        cells = _without_missing(table, _without_repeated_titles(cells, columns), columns)
        _check_lists(table, cells, columns)
    builder, ends = _nodes(table, cells, columns)
    builder.arcs_may_be_lines = not any(map(is_weighted, attributes.values()))
    if header is None:
        _check_top(table, builder, columns.start - bool(columns.titles))
        if not columns.titles:
            _check_first_row(table, cells)
    _check_decimals(table, cells, columns)
    _check_last_row(table, cells)
    _check_not_cut(table, cells, columns, text)
    _add_marks(builder, ends, table, cells, columns)
    return builder, ends, table, cells, columns


def _attributes_of_networkx(text: str) -> dict[str, Attributes]:
    """The attributes in each distinct `{...}` that ends a line."""
    attributes: dict[str, Attributes] = {}
    for listed in dict.fromkeys(found[2] for found in _NETWORKX.finditer(text)):
        pairs = ((key, value.strip("'")) for key, value in _ATTRIBUTE.findall(listed))
        attributes[listed] = {key: value for key, value in pairs if value != "None"}
    return attributes


def _with_types_of_networkx(text: str, attributes: dict[str, Attributes]) -> str:
    """The text with a column of arrows in the place of the attributes, if any gives a type."""
    arrows = {listed: arrow_of(each) for listed, each in attributes.items()}
    if set(arrows.values()) == {"->"}:
        return _NETWORKX.sub(r"\1", text)

    def typed(found: re.Match[str]) -> str:
        arrow = arrows[found[2]]
        return text[found.start() : found.start(2)] + arrow if arrow else ""

    return "source{0}target{0}type\n".format(text[text.index("{") - 1]) + _NETWORKX.sub(typed, text)


def _without_repeated_titles(cells: Cells, columns: ColumnRoles) -> Cells:
    """Files that were joined end to end repeat their header. It is an edge if its names recur."""
    try:
        codes = [cells.texts.index(columns.titles[i]) for i in (columns.source, columns.target)]
    except ValueError:
        return cells
    ends = cells.codes[:, :2]
    repeats = (ends == codes).all(axis=1)
    if np.isin(ends[~repeats], codes).any():
        return cells
    return Cells(cells.texts, cells.codes[~repeats], cells.rows[~repeats])


def _without_missing(table: TextTable, cells: Cells, columns: ColumnRoles) -> Cells:
    """In a table without quotes, `NA` may be a name, or the parent of a node that has none."""
    titles = [columns.titles[i].lower() for i in (columns.source, columns.target)]
    is_ggdag = titles == ["name", "to"]
    if not (is_ggdag or columns.subject is not None or titles[0].startswith("parent")):
        return cells
    side = int(columns.subject == columns.source)
    relatives, nodes = cells.codes[:, side], cells.codes[:, 1 - side]
    for word in (*MISSING, "none", "null", "-"):
        if word not in cells.texts or table.has_in_quotes(word):
            continue
        is_word = relatives == (code := cells.texts.index(word))
        if code in nodes or not is_word.any():
            continue
        if is_ggdag:
            cells = Cells(cells.texts, cells.codes.copy(), cells.rows)
            cells.codes[is_word, side] = 0
        # `NA` may mean that a node has no parent, if no node has it beside a real parent. That is
        # likely if it stands in several rows, or if every other parent has a row of its own.
        elif not np.isin(nodes[is_word], nodes[~is_word]).any() and (
            is_word.sum() > 1 or np.isin(relatives[~is_word], nodes).all()
        ):
            reason = (
                f"is {show(word)} a node, or no value? Empty the cell, or put the name in quotes"
            )
            raise table.error(cells.rows[np.argmax(is_word)], reason, columns.read[side])
    return cells


def _check_lists(table: TextTable, cells: Cells, columns: ColumnRoles) -> None:
    """Refuse a cell under `parents` or `children` that seems to list several nodes."""
    for codes, column in zip(cells.codes.T, columns.read[:2], strict=False):
        if columns.titles[column].lower() in ("parents", "children"):
            for code in np.unique(codes).tolist():
                if re.search(r"[,;|\s[]", cells.texts[code]):
                    reason = f"is {show(cells.texts[code])} one node? Give each edge a row, under "
                    row = cells.rows[np.argmax(codes == code)]
                    raise table.error(row, reason + "the titles `parent` and `child`", column)


def _nodes(table: TextTable, cells: Cells, columns: ColumnRoles) -> tuple[GraphBuilder, Int32s]:
    """A builder with the nodes, and the two ends of each row as their numbers, or -1 for none."""
    ends = cells.codes[:, :2]
    used = np.zeros(len(cells.texts), bool)
    used[ends] = True
    used[0] = False
    builder = GraphBuilder()
    builder.names = list(compress(cells.texts, used.tolist()))
    initials = {name[0] for name in builder.names}
    if "#" in initials:
        commented = np.array([text.startswith("#") for text in cells.texts])
        commented[ends[:, 1]] = False
        if (is_comment := commented[ends[:, 0]]).any():
            i = np.argmax(is_comment)
            name = cells.texts[ends[i, 0]]
            reason = f"is {show(name)} a comment or a node? Delete the line, or put the name "
            raise table.error(cells.rows[i], reason + "between apostrophes", columns.source)
    if "'" in initials:
        builder.names = list(map(unprotect, builder.names))
    number = np.where(used, np.cumsum(used, dtype=np.int32) - 1, np.int32(-1))
    return builder, number[ends]


def _check_top(table: TextTable, builder: GraphBuilder, top: int) -> None:
    """What stands above the table is taken for a title, so it must not look like an edge."""
    above = [(i, row) for i, row in enumerate(table.head[:top]) if sum(map(bool, row)) > 1]
    names = set(builder.names) if above else set()
    for i, row in above:
        if row[0] in names or (row[1] in names and not row[0].startswith("#")):
            reason = "this looks like an edge, but stands above the table; move or delete it, or "
            raise table.error(i, reason + f"say if there is a header ({HEADER_OPTION})")


def _check_first_row(table: TextTable, cells: Cells) -> None:
    """A first row that is no known header is an edge if one of its names recurs."""
    first, rest = cells.codes[:1, :2], cells.codes[1:, :2]
    if first.size and not np.isin(rest, first[first > 0]).any():
        shown = ", ".join(show(cells.texts[code]) for code in first[0] if code)
        raise table.error(
            cells.rows[0],
            f"cannot tell if the row {shown} is a header or part of the graph. Put "
            f"`source,target` above the edges, or say which it is ({HEADER_OPTION})",
        )


def _check_last_row(table: TextTable, cells: Cells) -> None:
    """A spreadsheet's row of totals would pass for a node without an edge."""
    names = [cells.texts[code] for code in cells.codes[-1:, :2].flat if code]
    if len(names) == 1 and re.fullmatch(r"(grand )?totals?:?|sum", names[0], re.IGNORECASE):
        row = next(table.rows(int(cells.rows[-1])))
        if any(re.search(r"\d", cell) for cell in row[2:]):
            raise table.error(cells.rows[-1], f"{show(names[0])} is a sum and no node; delete it")


def _check_not_cut(table: TextTable, cells: Cells, columns: ColumnRoles, text: str) -> None:
    """A program ends each row with a line end, and gives all rows the same number of cells."""
    if columns.width == 2 or len(cells.rows) < 3 or text.rstrip(" \t").endswith(("\n", "\r")):
        return
    at = int(cells.rows[-1])
    others = [row for row in table.head[columns.start : at] if any(row)]
    if all(len(row) >= columns.width for row in others):
        count = len(next(table.rows(at)))
        if count < columns.width:
            reason = f"the text ends after {count} of this row's {columns.width} cells, so it may "
            raise table.error(at, reason + "be cut short; if not, end the row with a line end")


def _check_decimals(table: TextTable, cells: Cells, columns: ColumnRoles) -> None:
    """pandas writes 2 as `2.0` in a column with an empty cell, which would split the node."""
    for codes, column in zip(cells.codes.T, (columns.source, columns.target), strict=False):
        if codes.all():
            continue
        names = [cells.texts[code] for code in np.flatnonzero(np.bincount(codes)[1:]) + 1]
        if not all(re.fullmatch(r"\d+\.0", name) for name in names):
            continue
        if whole := min({name[:-2] for name in names}.intersection(cells.texts), default=None):
            row = cells.rows[np.argmax(codes == cells.texts.index(f"{whole}.0"))]
            reason = f"are {whole}.0 and {whole} one node? Save the column as whole numbers"
            raise table.error(row, reason, column)


def edge_rows(ends: Int32s, table: TextTable, cells: Cells, columns: ColumnRoles) -> Bools:
    """Which rows are edges: those with two ends, and with no weight or flag of zero."""
    is_edge = (ends[:, 0] >= 0) & (ends[:, 1] >= 0)
    weights = [column for column, key in columns.of_edges.items() if is_weight_key(key)]
    # A row that is surely no edge needs no question about its other columns.
    weights.sort(key=lambda column: not is_presence_key(columns.of_edges[column]))
    for column in weights:
        codes = cells.codes[:, columns.read.index(column)]
        zeros = is_edge & np.isin(codes, [c for c in _distinct(codes) if is_zero(cells.texts[c])])
        if zeros.any() and not is_presence_key(columns.of_edges[column]):
            first = np.argmax(zeros)
            reason = (
                f"does {show(cells.texts[codes[first]])} mean that there is no edge? If so, title "
                "the column `weight`, as in `source,target,weight`. If not, delete the column"
            )
            if not columns.titles:
                reason += ", or if it holds time lags, use `read_lagged` (or --window)"
            raise table.error(cells.rows[first], reason, column)
        is_edge &= ~zeros
    return is_edge


def _distinct(codes: Int32s) -> list[int]:
    return np.flatnonzero(np.bincount(codes)).tolist()


def add_edges(
    builder: GraphBuilder, ends: Int32s, table: TextTable, cells: Cells, columns: ColumnRoles
) -> None:
    """Add the edges of the rows."""
    for column, key in columns.of_edges.items():
        if is_weight_key(key):
            codes = _distinct(cells.codes[:, columns.read.index(column)])
            builder.arcs_may_be_lines &= not any(is_weight(cells.texts[code]) for code in codes)
    add_rows(builder, edge_rows(ends, table, cells, columns), ends, table, cells, columns)


def add_rows(
    builder: GraphBuilder,
    is_edge: Bools,
    ends: Int32s,
    table: TextTable,
    cells: Cells,
    columns: ColumnRoles,
) -> None:
    """Add the edges of some rows, each with the type that its other columns give."""
    typed = {i: k for i, k in columns.of_edges.items() if is_type_key(k) or not is_weight_key(k)}
    if not typed:
        builder.columns(ends[:, 0][is_edge], "->", ends[:, 1][is_edge])
        return
    ends, rows = ends[is_edge], cells.rows[is_edge]
    # For each column, the arrow that each of its texts stands for. Most texts stand for `->`.
    numbers, chosen = {"->": 0}, np.zeros(len(ends), np.int32)
    for column, key in typed.items():
        codes = cells.codes[is_edge, columns.read.index(column)]
        number_of = np.zeros(len(cells.texts), np.int32)
        texts = {code: unprotect(cells.texts[code]) for code in np.unique(codes).tolist()}
        has_arrows = key != "description" and any(map(spelled_arrow, texts.values()))
        for code, text in texts.items():
            try:
                if has_arrows and not spelled_arrow(text) and text.lower() not in BLANK:
                    raise InvalidGraph(f"{show(text)} is no type of edge; write ->, <-, <-> or --")
                number_of[code] = numbers.setdefault(arrow_of({key: text}) or "->", len(numbers))
            except InvalidGraph as error:
                raise table.error(rows[np.argmax(codes == code)], str(error), column) from None
        new = number_of[codes]
        chosen = np.where((new > 0) & np.isin(chosen, (0, numbers.get("--", 0))), new, chosen)
    for arrow, number in numbers.items():
        builder.columns(ends[chosen == number, 0], arrow, ends[chosen == number, 1])


def _add_marks(
    builder: GraphBuilder, ends: Int32s, table: TextTable, cells: Cells, columns: ColumnRoles
) -> None:
    """Mark the node that each row describes. If rows describe edges, a hidden node is refused."""
    all_codes = cells.codes.T[2 + len(columns.of_edges) :]
    for codes, (column, key) in zip(all_codes, columns.of_nodes.items(), strict=True):
        for code in np.unique(codes).tolist():
            try:
                marks = marks_of({key: cells.texts[code]})
            except InvalidGraph as error:
                if columns.subject is None and key != "latent":
                    continue  # a column about the edges, such as the dates `observed`
                raise table.error(
                    cells.rows[np.argmax(codes == code)], str(error), column
                ) from None
            for mark in filter(marks.__getitem__, marks):
                if columns.subject is not None:
                    nodes = ends[codes == code, int(columns.subject == columns.target)]
                    builder.marks[mark].update(nodes[nodes >= 0].tolist())
                elif mark in ("latent", "selected"):
                    reason = f"the column {show(columns.titles[column])} is not read; delete it, "
                    reason += f"and name any {mark} nodes with `{mark}=` (or --{mark})"
                    raise table.error(cells.rows[np.argmax(codes == code)], reason, column)


def write(graph: Structure, delimiter: str = ",") -> Iterator[str]:
    """The lines of an edge list, with a `type` column unless every edge is directed."""
    names, types = writing.texts(graph), writing.present(graph)
    writing.require_unmarked("an edge list", graph)
    writing.require_kind_kept("an edge list", graph)
    cells = writing.table_cells("an edge list", names)
    width = 2 if types <= {"->"} else 3
    alone = set(graph.isolated.tolist())
    if "source" in names and "target" in names:
        alone.add(names.index("source"))  # or their edge could pass for a repeated header
    words = {type: word for word, type in TYPE_WORDS.items()}
    yield delimiter.join(("source", "target", "type")[:width])
    for u, type, v in graph.edges_between(cells):
        yield delimiter.join((u, v, words.get(type, type))[:width])
    for v in sorted(alone):
        yield cells[v] + delimiter * (width - 1)
