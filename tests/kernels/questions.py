"""The kernel paths, the queries with their options, and one form for all their answers."""

from typing import NamedTuple

import fastsep as fs
from fastsep.engine.engine import Engine
from fastsep.engine.plan import Plan

_PATHS = {
    "auto": {},
    "short": {"path": "short"},
    "local": {"path": "local"},
    "lanes": {"path": "lanes"},
    "64 lanes": {"path": "lanes", "lanes": 64},
    "two steps": {"path": "two_step"},
    "two steps, cut short": {"path": "two_step", "lanes": 64, "max_visits": 6},
    "handover": {"path": "lanes", "max_sweeps": 2},
}
PLANS = {
    f"{name}{'' if shortcuts else ', no shortcuts'}": {**path, "shortcuts": shortcuts}
    for name, path in _PATHS.items()
    for shortcuts in (True, False)
}


def engines(g, **more):
    """The graph on each kernel path, by the path's name."""
    return {name: Engine(g.structure, Plan(**plan, **more)) for name, plan in PLANS.items()}


class Row(NamedTuple):
    """The node arguments of any query. Each query reads the ones that it has."""

    x: frozenset
    y: frozenset
    z: frozenset
    include: frozenset
    exclude: frozenset


class Query(NamedTuple):
    name: str
    columns: tuple
    options: tuple = ()

    def __str__(self):
        return "-".join([self.name, *(value for _, value in self.options)])

    def arguments(self, row):
        """The keywords for a Row, of sets or of columns."""
        nodes = {name: getattr(row, "z" if name == "given" else name) for name in self.columns}
        return nodes | dict(self.options)

    def of(self, model, row):
        """The answer of a reference model."""
        return getattr(model, self.name)(**self.arguments(row))

    def single(self, g, row):
        return getattr(fs, self.name)(g, **self.arguments(row))

    def batch(self, g, columns, threads=1):
        return getattr(fs.batch, self.name)(g, **self.arguments(columns), threads=threads)


_BOUNDED = ("x", "y", "include", "exclude")
_EFFECTS = [("effect", "total"), ("effect", "direct")]
QUERIES = [
    Query("ancestors", ("x",)),
    Query("descendants", ("x",)),
    Query("connected", ("x", "given")),
    Query("is_separated", ("x", "y", "given")),
    Query("find_separator", _BOUNDED),
    Query("is_minimal_separator", (*_BOUNDED, "z")),
    Query("is_backdoor_set", ("x", "y", "z")),
    *(Query("is_adjustment_set", ("x", "y", "z"), (effect,)) for effect in _EFFECTS),
    *(
        Query("find_adjustment_set", _BOUNDED, (("method", method), effect))
        for method in ("minimal", "canonical")
        for effect in _EFFECTS
    ),
]
LISTINGS = [
    Query("minimal_separators", _BOUNDED),
    *(Query("adjustment_sets", _BOUNDED, (effect,)) for effect in _EFFECTS),
]


def columns_of(g, rows):
    """A Row of NodeSets, without offsets where each row is one node."""
    position = {name: i for i, name in enumerate(g.nodes)}

    def column(field):
        sets = fs.NodeSets.from_rows([position[v] for v in getattr(row, field)] for row in rows)
        return fs.NodeSets(sets.indices) if (sets.sizes == 1).all() else sets

    return Row(*map(column, Row._fields))


def by_name(g, answers):
    """The answers of a batch, as single calls give them."""
    if isinstance(answers, fs.SetAnswers):
        assert not answers.sets.sizes[~answers.found].any(), "a set where none was found"
        sets = by_name(g, answers.sets)
        return [z if found else None for found, z in zip(answers.found, sets, strict=True)]
    if isinstance(answers, fs.NodeSets):
        rows, nodes = answers.tolist(), g.nodes
        assert all(row == sorted(set(row)) for row in rows), "a set is not in ascending order"
        return [frozenset(nodes[v] for v in row) for row in rows]
    assert answers.dtype == bool
    return answers.tolist()


def raw(answers):
    """The answers of a batch in a form that is quick to compare."""
    if isinstance(answers, fs.SetAnswers):
        return answers.found.tobytes(), answers.sets
    return answers if isinstance(answers, fs.NodeSets) else answers.tobytes()


def assert_same(rows, answers, expected, where):
    """Compare row by row, so that a failure shows the question."""
    for row, answer, wanted in zip(rows, answers, expected, strict=True):
        assert answer == wanted, f"{where}: {row} gives {answer}, not {wanted}"


def check_batches(g, paths, query, rows, columns, expected, threads=1):
    """Every path gives the expected answers. Those equal to checked ones need no decoding."""
    checked = None
    for name, engine in paths.items():
        answers = query.batch(engine, columns, threads)
        if checked is None or raw(answers) != checked:
            edges = g.edges() if len(g.nodes) < 20 else g
            where = f"{query} on {name}, {edges}, latent {sorted(g.latent)[:20]}"
            assert_same(rows, by_name(g, answers), expected, where)
            checked = raw(answers)
