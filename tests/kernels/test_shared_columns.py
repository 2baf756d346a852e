"""A column that all rows share is checked and loaded once. Nothing may depend on that."""

import random

import pytest

import fastsep as fs
from tests.kernels import shapes
from tests.kernels.questions import QUERIES, Row, by_name, engines

N = 24


def random_batch(rng, rows):
    """Each column is shared, one node a row, or a set a row. Overlaps come by chance."""

    def column(least, most):
        form = rng.choice(["shared", "node", "sets"] if least else ["shared", "sets"])
        if form == "shared":
            return frozenset(rng.sample(range(N), rng.randint(least, most)))
        if form == "node":
            return [rng.randrange(N) for _ in range(rows)]
        return [rng.sample(range(N), rng.randint(least, most)) for _ in range(rows)]

    return Row(column(1, 2), column(1, 2), column(0, 3), column(0, 1), column(0, 3))


def rows_at(columns, chosen):
    return Row(*(c if isinstance(c, frozenset) else [c[i] for i in chosen] for c in columns))


@pytest.mark.parametrize("query", QUERIES, ids=str)
@pytest.mark.parametrize("selected", [(), (5, 11)])
def test_a_batch_answers_and_refuses_as_single_calls_do(query, selected):
    rng = random.Random(str(query))
    nodes, directed, spouses, _ = shapes.shuffled(shapes.deep, rng, N, 0.1)
    g = fs.Graph(directed, sorted(nodes), spouses, latent=3, selected=selected)
    try:
        query.single(g, Row(0, 1, (), (), ()))
    except fs.UnsupportedQuery:
        pytest.skip("the query takes no selection")
    paths, refused, answered = engines(g), 0, 0
    for _ in range(25):
        columns, good, bad = random_batch(rng, 16), {}, []
        for i in range(16):
            try:
                row = Row(*(c if isinstance(c, frozenset) else c[i] for c in columns))
                good[i] = query.single(g, row)
            except fs.InvalidQuery:
                bad.append(i)
        if not any(isinstance(value, list) for value in query.arguments(columns).values()):
            continue  # shared columns alone make one row
        for i in bad[:3]:
            place = rng.randint(0, len(good))
            with pytest.raises(fs.InvalidQuery) as error:
                query.batch(g, rows_at(columns, [*[*good][:place], i, *[*good][place:]]))
            assert error.value.row == place
            refused += 1
        for name, engine in paths.items() if good else ():
            assert by_name(g, query.batch(engine, rows_at(columns, good))) == [*good.values()], name
            answered += 1
    assert answered and (refused or len(query.columns) == 1)


@pytest.mark.parametrize("row", [0, 20, 39])
def test_a_selection_node_is_refused_as_x_among_plain_pairs(row):
    g = fs.Graph([(0, 1), (1, 2)], range(4), selected=1)
    with pytest.raises(fs.InvalidQuery, match=f"row {row}.*selection node"):
        fs.batch.is_separated(g, [int(i == row) for i in range(40)], [2] * 40, [[3]] * 40)
