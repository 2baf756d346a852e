"""Ensembles of every kind, every batch query, and what a loop over the members answers."""

import random

import numpy as np

import fastsep as fs
from fastsep.backend.query import QUERIES
from tests.kinds import graph_of, random_mag_under_selection, random_model

KINDS = ("dag", "admg", "cyclic", "chain", "undirected", "cpdag", "mpdag", "mag", "pag")
N = 6
# Rows keep the last two nodes out of the columns that may hold no latent or selection node.
FREE = N - 2
VARIANTS = [(q, options) for q in QUERIES.values() if q.has_rows for options in q.variants()]


def graphs_of(kind, count, seed=0, selected=False):
    """Graphs whose marks differ from one to the next."""
    rng, graphs = random.Random(f"{kind}{seed}"), []
    for _ in range(count):
        edges = graph_of(random_model(rng, kind, N)).edges()
        if kind == "pag" and len(graphs) % 2:
            edges = fs.to_pag(fs.Graph(random_mag_under_selection(rng, N), kind="mag")).edges()
        marks = {"latent": [], "selected": [], "exposure": []}
        for v in range(FREE, N):
            marks[rng.choice(["latent", "exposure", "selected" if selected else "exposure"])] += [v]
        graphs.append(fs.Graph(edges, range(N), kind=kind, **marks))
    return graphs


def arguments_of(query, options, rows, seed=0):
    """Valid columns for a query, and its options."""
    rng, columns = random.Random(f"{query.name}{seed}"), {name: [] for name in query.columns}
    for _ in range(rows):
        free, row = rng.sample(range(FREE), FREE), {}
        for name, column in query.columns.items():
            if name in ("x", "y"):
                row[name] = [
                    free.pop() for _ in range(1 if column.single else rng.choice([1, 1, 2]))
                ]
            elif name == "history":
                row[name] = rng.sample([*free, FREE], rng.randint(0, 1)) + row["x"]
            else:
                taken = {v for other, nodes in row.items() for v in nodes}
                left = [v for v in (free if name == "include" else range(N)) if v not in taken]
                size = 1 if column.single else rng.choice([0, 0, 1, 2])
                row[name] = rng.sample(left, min(size, len(left)))
            columns[name].append(row[name])
    costs = {"costs": [0.1, 0.2, 0.3, 0.3, 0.1, 0.2]} if options.get("method") == "minimum" else {}
    return (
        {name: fs.NodeSets.from_rows(column) for name, column in columns.items()} | options | costs
    )


def plain(answers):
    """Any batch's answers as a flat list."""
    if isinstance(answers, fs.NodeSets):
        return answers.tolist()
    if isinstance(answers, fs.MethodSets):
        proven = answers.codes if answers.guaranteed is None else answers.guaranteed
        return list(zip(plain(answers.method), answers.sets.tolist(), plain(proven), strict=True))
    if not isinstance(answers, fs.SetAnswers):
        return answers.ravel().tolist()
    proven = answers.found if answers.guaranteed is None else answers.guaranteed
    return list(zip(plain(answers.found), answers.sets.tolist(), plain(proven), strict=True))


def check_against_a_loop(graphs, stand_ins, rows=5, variants=VARIANTS):
    """Returns how many variants were answered. A member that refuses one must be named."""
    answered = 0
    for query, options in variants:
        ask, arguments = getattr(fs.batch, query.batch_name), arguments_of(query, options, rows)
        expected, refusals = {}, {}
        for i, g in enumerate(graphs):
            try:
                expected[i] = plain(ask(g, **arguments))
            except fs.UnsupportedQuery as error:
                refusals[i] = f"member {i}: {error}"
        answered += bool(expected)
        chosen = random.Random(0).choices(list(expected), k=rows) if expected else None
        for e in stand_ins:
            try:
                answers = ask(e, **arguments)
            except fs.UnsupportedQuery as error:
                assert str(error) == refusals[min(refusals)]
            else:
                assert not refusals
                assert plain(answers) == [a for each in expected.values() for a in each], (
                    query,
                    options,
                )
                if not isinstance(answers, fs.NodeSets):
                    flags = getattr(answers, "found", getattr(answers, "method", answers))
                    assert np.shape(flags) == (len(graphs), rows)
            if chosen:
                answers = plain(ask(e, **arguments, graph=chosen))
                assert answers == [expected[i][row] for row, i in enumerate(chosen)], (
                    query,
                    options,
                )
    return answered
