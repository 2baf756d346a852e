"""The queries on columns: row i in, row i out.

A column is one of:

- a `NodeSets`, which holds positions in `g.nodes`. This is the fast form;
- a list, a numpy or Arrow array, or a pandas series, with a name or a collection of names in each
  row. A data frame or a two-dimensional array gives the names of a row side by side;
- one name, or a `set` or `frozenset` of names, which all rows share;
- None, for an optional column that is empty in every row.

Sets in answers are positions in `g.nodes`, in ascending order. `threads=None` uses all cores. If
any row is bad, the error names the first such row and nothing is answered.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from fastsep import catalog
from fastsep.arguments import Column, request_of
from fastsep.backend import Answers, GraphLike, backend_of
from fastsep.core.arrays import Bools
from fastsep.core.costs import Costs, CostsLike
from fastsep.core.errors import InvalidQuery
from fastsep.core.sets import Independencies, NodeSets, SetAnswers
from fastsep.request import Request


def ancestors(g: GraphLike, x: Column, *, threads: int | None = None) -> NodeSets:
    """`fastsep.ancestors` for each row.

    >>> import fastsep as fs
    >>> ancestors(fs.Graph([("A", "B")]), ["A", "B"]).tolist()
    [[0], [0, 1]]
    """
    return cast(NodeSets, _answer(g, catalog.ANCESTORS, (x,), {}, threads))


def descendants(g: GraphLike, x: Column, *, threads: int | None = None) -> NodeSets:
    """`fastsep.descendants` for each row.

    >>> import fastsep as fs
    >>> descendants(fs.Graph([("A", "B")]), ["A", "B"]).tolist()
    [[0, 1], [1]]
    """
    return cast(NodeSets, _answer(g, catalog.DESCENDANTS, (x,), {}, threads))


def anterior(g: GraphLike, x: Column, *, threads: int | None = None) -> NodeSets:
    """`fastsep.anterior` for each row.

    >>> import fastsep as fs
    >>> anterior(fs.Graph([("A", "B")], undirected=[("B", "C")], kind="chain"), ["A", "B"]).tolist()
    [[0], [0, 1, 2]]
    """
    return cast(NodeSets, _answer(g, catalog.ANTERIOR, (x,), {}, threads))


def markov_blanket(g: GraphLike, x: Column, *, threads: int | None = None) -> NodeSets:
    """`fastsep.markov_blanket` for each row.

    >>> import fastsep as fs
    >>> markov_blanket(fs.Graph([("A", "B"), ("B", "C")]), ["A", "B"]).tolist()
    [[1], [0, 2]]
    """
    return cast(NodeSets, _answer(g, catalog.MARKOV_BLANKET, (x,), {}, threads))


def connected(
    g: GraphLike, x: Column, given: Column | None = None, *, threads: int | None = None
) -> NodeSets:
    """`fastsep.connected` for each row.

    >>> import fastsep as fs
    >>> connected(fs.Graph([("A", "B"), ("B", "C")]), "A", [[], ["B"]]).tolist()
    [[1, 2], []]
    """
    return cast(NodeSets, _answer(g, catalog.CONNECTED, (x, given), {}, threads))


def is_separated(
    g: GraphLike, x: Column, y: Column, given: Column | None = None, *, threads: int | None = None
) -> Bools:
    """`fastsep.is_separated` for each row.

    >>> import fastsep as fs
    >>> is_separated(fs.Graph([("A", "B"), ("B", "C")]), ["A", "A"], ["C", "C"], [[], ["B"]])
    array([False,  True])
    """
    return cast(Bools, _answer(g, catalog.IS_SEPARATED, (x, y, given), {}, threads))


def find_separator(
    g: GraphLike,
    x: Column,
    y: Column,
    *,
    include: Column | None = None,
    exclude: Column | None = None,
    method: str = "minimal",
    costs: CostsLike | None = None,
    threads: int | None = None,
) -> SetAnswers:
    """`fastsep.find_separator` for each row.

    >>> import fastsep as fs
    >>> answers = find_separator(fs.Graph([("A", "B"), ("B", "C")]), "A", ["B", "C"])
    >>> answers.found.tolist(), answers.sets.tolist()
    ([False, True], [[], [1]])
    """
    columns, options = (x, y, include, exclude), {"method": method}
    return cast(SetAnswers, _answer(g, catalog.FIND_SEPARATOR, columns, options, threads, costs))


def is_minimal_separator(
    g: GraphLike,
    x: Column,
    y: Column,
    z: Column | None,
    *,
    include: Column | None = None,
    exclude: Column | None = None,
    threads: int | None = None,
) -> Bools:
    """`fastsep.is_minimal_separator` for each row.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("B", "C"), ("C", "D")])
    >>> is_minimal_separator(g, "A", "D", [["B"], ["B", "C"]])
    array([ True, False])
    """
    columns = (x, y, z, include, exclude)
    return cast(Bools, _answer(g, catalog.IS_MINIMAL_SEPARATOR, columns, {}, threads))


def is_adjustment_set(
    g: GraphLike,
    x: Column,
    y: Column,
    z: Column | None,
    *,
    effect: str = "total",
    threads: int | None = None,
) -> Bools:
    """`fastsep.is_adjustment_set` for each row.

    >>> import fastsep as fs
    >>> is_adjustment_set(fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")]), "X", "Y", [[], ["C"]])
    array([False,  True])
    """
    options = {"effect": effect}
    return cast(Bools, _answer(g, catalog.IS_ADJUSTMENT_SET, (x, y, z), options, threads))


def is_amenable(g: GraphLike, x: Column, y: Column, *, threads: int | None = None) -> Bools:
    """`fastsep.is_amenable` for each row.

    >>> import fastsep as fs
    >>> is_amenable(fs.Graph([("I", "X"), ("X", "Y")], kind="mag"), ["I", "X"], "Y")
    array([False,  True])
    """
    return cast(Bools, _answer(g, catalog.IS_AMENABLE, (x, y), {}, threads))


def is_backdoor_set(
    g: GraphLike,
    x: Column,
    y: Column,
    z: Column | None,
    *,
    criterion: str = "pearl",
    threads: int | None = None,
) -> Bools:
    """`fastsep.is_backdoor_set` for each row.

    >>> import fastsep as fs
    >>> is_backdoor_set(fs.Graph([("X", "Y"), ("X", "D")]), "X", "Y", [[], ["D"]])
    array([ True, False])
    """
    return cast(
        Bools, _answer(g, catalog.IS_BACKDOOR_SET, (x, y, z), {"criterion": criterion}, threads)
    )


def find_adjustment_set(
    g: GraphLike,
    x: Column,
    y: Column,
    *,
    include: Column | None = None,
    exclude: Column | None = None,
    method: str = "minimal",
    effect: str = "total",
    costs: CostsLike | None = None,
    threads: int | None = None,
) -> SetAnswers:
    """`fastsep.find_adjustment_set` for each row.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> answers = find_adjustment_set(g, ["X", "C", "Y"], ["Y", "Y", "X"])
    >>> answers.found.tolist(), answers.sets.tolist()
    ([True, True, False], [[0], [], []])
    """
    columns, options = (x, y, include, exclude), {"method": method, "effect": effect}
    return cast(
        SetAnswers, _answer(g, catalog.FIND_ADJUSTMENT_SET, columns, options, threads, costs)
    )


def forbidden_nodes(
    g: GraphLike, x: Column, y: Column, *, effect: str = "total", threads: int | None = None
) -> NodeSets:
    """`fastsep.forbidden_nodes` for each row.

    >>> import fastsep as fs
    >>> forbidden_nodes(fs.Graph([("A", "B"), ("B", "C")]), ["A", "B"], "C").tolist()
    [[1, 2], [2]]
    """
    return cast(NodeSets, _answer(g, catalog.FORBIDDEN_NODES, (x, y), {"effect": effect}, threads))


def is_frontdoor_set(
    g: GraphLike, x: Column, y: Column, z: Column | None, *, threads: int | None = None
) -> Bools:
    """`fastsep.is_frontdoor_set` for each row.

    >>> import fastsep as fs
    >>> is_frontdoor_set(fs.Graph([("X", "M"), ("M", "Y")]), "X", "Y", [[], ["M"]])
    array([False,  True])
    """
    return cast(Bools, _answer(g, catalog.IS_FRONTDOOR_SET, (x, y, z), {}, threads))


def find_frontdoor_set(
    g: GraphLike,
    x: Column,
    y: Column,
    *,
    include: Column | None = None,
    exclude: Column | None = None,
    method: str = "minimal",
    threads: int | None = None,
) -> SetAnswers:
    """`fastsep.find_frontdoor_set` for each row.

    >>> import fastsep as fs
    >>> find_frontdoor_set(fs.Graph([("X", "M"), ("M", "Y")]), ["X", "M"], "Y").found
    array([ True, False])
    """
    columns, options = (x, y, include, exclude), {"method": method}
    return cast(SetAnswers, _answer(g, catalog.FIND_FRONTDOOR_SET, columns, options, threads))


def is_instrument(
    g: GraphLike,
    x: Column,
    y: Column,
    z: Column,
    given: Column | None = None,
    *,
    threads: int | None = None,
) -> Bools:
    """`fastsep.is_instrument` for each row.

    >>> import fastsep as fs
    >>> is_instrument(fs.Graph([("Z", "X"), ("X", "Y"), ("C", "Y")]), "X", "Y", ["Z", "C"])
    array([ True, False])
    """
    return cast(Bools, _answer(g, catalog.IS_INSTRUMENT, (x, y, z, given), {}, threads))


def is_sequential_backdoor(
    g: GraphLike, x: Column, y: Column, history: Column, *, threads: int | None = None
) -> Bools:
    """`fastsep.is_sequential_backdoor` for each row.

    >>> import fastsep as fs
    >>> is_sequential_backdoor(fs.Graph([("C", "X"), ("C", "Y")]), "X", "Y", [["X"], ["C", "X"]])
    array([False,  True])
    """
    return cast(Bools, _answer(g, catalog.IS_SEQUENTIAL_BACKDOOR, (x, y, history), {}, threads))


def find_sequential_backdoor(
    g: GraphLike, x: Column, y: Column, *, exclude: Column | None = None, threads: int | None = None
) -> SetAnswers:
    """`fastsep.find_sequential_backdoor` for each row. The rows of `sets` are in order of time.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "B"), ("A", "L"), ("L", "B"), ("L", "R")])
    >>> find_sequential_backdoor(g, [["A", "B"], ["B", "A"]], "R").sets.tolist()
    [[0, 2, 1], []]
    """
    columns = (x, y, exclude)
    return cast(SetAnswers, _answer(g, catalog.FIND_SEQUENTIAL_BACKDOOR, columns, {}, threads))


def do_rule_applies(
    g: GraphLike,
    x: Column,
    y: Column,
    given: Column | None = None,
    *,
    rule: int,
    do: Column | None = None,
    threads: int | None = None,
) -> Bools:
    """`fastsep.do_rule_applies` for each row.

    >>> import fastsep as fs
    >>> do_rule_applies(fs.Graph([("A", "B")]), ["A", "B"], ["B", "A"], rule=3)
    array([False,  True])
    """
    columns, options = (x, y, given, do), {"rule": str(rule)}
    return cast(Bools, _answer(g, catalog.DO_RULE_APPLIES, columns, options, threads))


def implied_independencies(
    g: GraphLike, basis: str = "missing_edge", *, threads: int | None = None
) -> Iterator[Independencies]:
    """`fastsep.implied_independencies`, lazily, in chunks of columns.

    >>> import fastsep as fs
    >>> for chunk in implied_independencies(fs.Graph([("A", "B"), ("B", "C")])):
    ...     print(chunk.x.tolist(), chunk.y.tolist(), chunk.given.tolist())
    [[0]] [[2]] [[1]]
    """
    request = Request.of(catalog.IMPLIED_INDEPENDENCIES, 1, {}, {"basis": basis})
    return cast(Iterator[Independencies], backend_of(g).stream(request, _checked(threads)))


def _checked(threads: int | None) -> int | None:
    if threads is not None and not (isinstance(threads, int) and threads >= 1):
        raise InvalidQuery(f"threads must be a whole number from 1, or None, not {threads!r}")
    return threads


def _answer(
    g: GraphLike,
    query: catalog.Query,
    values: Sequence[Column | None],
    options: Mapping[str, str],
    threads: int | None,
    costs: CostsLike | None = None,
) -> Answers:
    backend = backend_of(g)
    given = {k: v for k, v in zip(query.columns, values, strict=True) if v is not None}
    request = request_of(backend, query, given, options)
    if costs is not None:
        request = request.with_costs(Costs.of(backend.names, costs))
    return backend.answer(request, _checked(threads))
