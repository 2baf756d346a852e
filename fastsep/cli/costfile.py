"""A table of nodes and their costs."""

import re

from fastsep.cli.typed import TypedSets
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, show
from fastsep.text.reading import label, read_text, reported_as
from fastsep.text.table import Row, TextTable, filled, is_comment, strip, unprotect

_TITLES = ("node", "cost")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
# If the delimiter is a semicolon, a comma is the decimal sign, and a point may mark thousands.
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def read_costs(path: str, typed: TypedSets) -> dict[Name, float]:
    """The columns `node` and `cost`, or else two columns in that order, with any titles or none."""
    costs: dict[Name, float] = {}
    with reported_as(InvalidQuery, label(path)):
        table = TextTable(read_text(path), _has_titles)
        start, (of_node, of_cost), width = _layout(table, typed)
        for at, row in enumerate(table.rows(start), start):
            if not filled(row) or is_comment(row):
                continue
            if not max(of_node, of_cost) < filled(row) <= width:
                advice = "a row needs a node and its cost; among more columns, title them so"
                raise table.error(at, f"{advice}: {', '.join(_TITLES)}")
            cost = _number(strip(row[of_cost]), table.delimiter)
            if cost is None:
                reason = f"{show(row[of_cost])} is no plain number, such as 1200 or 2.5"
                raise table.error(at, reason, of_cost)
            try:
                node = typed.node(unprotect(strip(row[of_node])))
            except InvalidQuery as error:
                raise table.error(at, error.reason, of_node) from None
            if costs.setdefault(node, cost) != cost:
                raise table.error(at, f"{show(node)} has another cost above", of_node)
    if not costs:
        raise InvalidQuery(f"{label(path)}: it holds no costs")
    return costs


def _has_titles(row: Row) -> bool:
    return {cell.lower() for cell in row}.issuperset(_TITLES)


def _layout(table: TextTable, typed: TypedSets) -> tuple[int, list[int], int]:
    """The first row of costs, the columns of the node and the cost, and the number of columns."""
    if table.titles_at is not None:
        titles = [title.lower() for title in table.titles(table.titles_at)]
        return table.titles_at + 1, [titles.index(title) for title in _TITLES], len(titles)
    first = table.first(2)
    if first is not None and first == table.first():
        name, cost = table.head[first][:2]
        if typed[unprotect(name)] is None and not re.search(r"\d", cost):
            return first + 1, [0, 1], 2
    return 0, [0, 1], 2


def _number(cell: str, delimiter: str) -> float | None:
    if delimiter == ";":
        if _MAY_BE_THOUSANDS.fullmatch(cell):
            return None
        cell = cell.replace(",", ".")
    return float(cell) if _NUMBER.fullmatch(cell) else None
