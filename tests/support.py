"""The table of which query takes which graph, made from the records.

`python -m tests.support` rewrites it in docs/kinds.md.
"""

import re
from pathlib import Path

import fastsep as fs
from fastsep.backend.query import QUERIES, Shape
from fastsep.graph.kinds import KINDS
from fastsep.queries.asking import backend_of

PAGE = Path(__file__).parents[1] / "docs" / "kinds.md"
_TABLE = re.compile(r"^\| Query \| dag .*?\n(?=\n|\Z)", re.MULTILINE | re.DOTALL)


def calls():
    """Every query with every combination of its options."""
    return [(query, options) for query in QUERIES.values() for options in query.variants()]


def ask(g, query, options, nodes):
    """The answer to one question about three nodes in a form that compares, or the error."""
    values = dict(zip("xyz", nodes, strict=True)) | {"history": nodes[0]}
    arguments = dict.fromkeys(query.columns, ()) | values | {"within": None, "h": g.structure}
    arguments |= dict.fromkeys(query.numbers, 2)
    try:
        answer = backend_of(g).ask(query, arguments | options)
        return list(answer) if query.shape is Shape.LISTING else answer
    except (fs.UnsupportedQuery, fs.InvalidQuery) as error:
        return type(error), str(error)


def _cell(scope, kind):
    return "✓ S" if kind in scope.with_selection else "✓" if kind in scope.kinds else ""


def table():
    """A row for each query, and one more for each option value that takes fewer graphs."""
    rows = [["Query", *KINDS], ["---", *[":-:"] * len(KINDS)]]
    for query in sorted(QUERIES.values(), key=lambda query: query.name):
        scopes = {"": query.scope}
        for name, option in query.options.items():
            scopes |= {f', `{name}="{value}"`': scope for value, scope in option.narrower.items()}
        for title, scope in scopes.items():
            rows.append([f"`{query.name}`{title}", *(_cell(scope, kind) for kind in KINDS)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def documented():
    """The table as the page has it."""
    return _TABLE.search(PAGE.read_text(encoding="utf-8"))[0]


if __name__ == "__main__":
    page = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(page.replace(documented(), table()), encoding="utf-8")
