"""A table of nodes and their costs."""

from fastsep.cli.typed import TypedSets
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, show
from fastsep.text.reading import label, read_text, reported_as
from fastsep.text.table import TextTable, filled, is_comment, strip, unprotect


def read_costs(path: str, typed: TypedSets) -> dict[Name, float]:
    """Each row has a node and then a number. The first row may have titles."""
    costs: dict[Name, float] = {}
    with reported_as(InvalidQuery, label(path)):
        table = TextTable(read_text(path))
        for at, row in enumerate(table.rows()):
            if not filled(row) or is_comment(row):
                continue
            if filled(row) != 2:
                raise table.error(at, f"a row has a node and its cost, not {filled(row)} cells")
            name, cost = unprotect(strip(row[0])), _number(strip(row[1]), table.delimiter)
            if at == table.first() and cost is None and typed[name] is None:
                continue
            if cost is None:
                raise table.error(at, f"{show(row[1])} is no plain number, such as 2.5", 1)
            try:
                node = typed.node(name)
            except InvalidQuery as error:
                raise table.error(at, error.reason, 0) from None
            if costs.setdefault(node, cost) != cost:
                raise table.error(at, f"{show(node)} has another cost above", 0)
    if not costs:
        raise InvalidQuery(f"{label(path)}: it holds no costs")
    return costs


def _number(cell: str, delimiter: str) -> float | None:
    """Semicolons part the cells where a comma is the decimal sign. Elsewhere it is ambiguous."""
    if delimiter == ";" and "." not in cell:
        cell = cell.replace(",", ".")
    try:
        return float(cell)
    except ValueError:
        return None
