"""The table of which query takes which graph, made from the catalog.

`python -m tests.support` rewrites it in docs/kinds.md.
"""

import re
from pathlib import Path

import fastsep as fs
from fastsep import catalog
from fastsep.backend import backend_of
from fastsep.catalog import Shape
from fastsep.graph.kinds import KINDS
from fastsep.request import Request

PAGE = Path(__file__).parents[1] / "docs" / "kinds.md"
_TABLE = re.compile(r"^\| Query \| dag .*?\n(?=\n|\Z)", re.MULTILINE | re.DOTALL)


def calls():
    """Every query with every combination of its options."""
    return [(query, options) for query in catalog.QUERIES.values() for options in query.variants()]


def ask(g, query, options, nodes):
    """The answer to one question about three nodes in a form that compares, or the error."""
    backend, (x, y, z) = backend_of(g), nodes
    values = {"x": x, "y": y, "z": z, "history": x}
    sets = {
        c: fs.NodeSets([backend.names.position(values[c])]) for c in values.keys() & query.columns
    }
    request = Request.of(query, 1, sets, options)
    try:
        if query.shape is Shape.GRAPH:
            return backend.transform(request)
        if query.shape is Shape.FORMULA:
            return str(backend.identify(request))
        if query.shape in (Shape.TEST, Shape.SEARCH, Shape.CLOSURE):
            return backend.ask(query, [values.get(c, ()) for c in query.columns], options)
        return sum(map(len, backend.stream(request)))
    except (fs.UnsupportedQuery, fs.InvalidQuery) as error:
        return type(error), str(error)


def _cell(scope, kind):
    return "✓ S" if kind in scope.with_selection else "✓" if kind in scope.kinds else ""


def table():
    """A row for each query, and one more for each option value that takes fewer graphs."""
    rows = [["Query", *KINDS], ["---", *[":-:"] * len(KINDS)]]
    for query in catalog.QUERIES.values():
        variants = [
            {k: v} for k, values in query.options.items() for v in values if v in query.narrower
        ]
        for options in [{}, *variants]:
            title = "".join(f', `{name}="{value}"`' for name, value in options.items())
            rows.append(
                [f"`{query.name}`{title}", *(_cell(query.scope(options), k) for k in KINDS)]
            )
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def documented():
    """The table as the page has it."""
    return _TABLE.search(PAGE.read_text(encoding="utf-8"))[0]


if __name__ == "__main__":
    page = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(page.replace(documented(), table()), encoding="utf-8")
