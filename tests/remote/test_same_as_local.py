"""A remote graph gives the answers, the order and the errors of a local one."""

import random
import subprocess
import sys
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import rustworkx

import fastsep as fs
from fastsep.backend.query import QUERIES, Shape
from fastsep.backend.request import Request
from fastsep.queries.asking import backend_of
from tests import corpus
from tests.servers import parallel_paths, random_graph, random_rows


@pytest.mark.parametrize("path", corpus.answer_files())
def test_corpus_answers(client, path):
    corpus.check_answers(path, client.put)


@pytest.mark.parametrize("fact", [*corpus.PITFALLS, *corpus.WORKED_EXAMPLES], ids=str)
def test_facts(client, fact):
    corpus.check_fact(fact, client.put)


def outcome(g, request):
    try:
        answers = backend_of(g).answer(request)
        if request.query.shape is Shape.GRAPH:
            return fs.Graph.from_structure(answers), list(answers.names.nodes)
        if request.query.shape is Shape.LISTING:
            return [row for chunk in answers for row in chunk.rows()]
        if not request.query.has_rows:
            return answers
    except fs.FastsepError as error:
        return type(error), str(error)
    if isinstance(answers, fs.MethodSets):
        return answers.method.tolist(), answers.sets.tolist(), np.array(answers.guaranteed).tolist()
    if isinstance(answers, fs.SetAnswers):
        return answers.found.tolist(), answers.sets.tolist(), np.array(answers.guaranteed).tolist()
    return answers.tolist()


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_every_query_and_option(client, query):
    rng, names = random.Random(0), [*"abcdefgh", 1, "1", -5, 10**30]
    pairs = [(u, v) for i, u in enumerate(names) for v in names[i + 1 :]]
    for options in query.variants():
        for rows in (0, 1, 9, 513) if query.has_rows else (1, 1, 1):
            g = fs.Graph(rng.sample(pairs, 14), names, rng.sample(pairs, 2), latent=10**30)
            draws = [rng.sample(range(11), 10) for _ in range(rows)]
            columns = {
                name: fs.NodeSets.from_rows(
                    d[2 * i : 2 * i + (i < 2) + rng.randrange(2)] for d in draws
                )
                for i, name in enumerate(query.columns)
            }
            request = Request.of(query, rows, columns, options | dict.fromkeys(query.numbers, 2))
            request = replace(request, other_graph=g.structure if query.other_graph else None)
            assert outcome(client.put(g), request) == outcome(g, request)


@pytest.mark.parametrize("n", [255, 256, 257, 65536, 65537])
def test_positions_at_the_edge_of_each_width(client, n):
    g = fs.Graph.from_arrays(n, [0, n - 1], [n - 1, 1])
    assert fs.batch.descendants(client.put(g), [0, n - 1]).tolist() == [[0, 1, n - 1], [1, n - 1]]


@pytest.mark.parametrize("position", [100, 256, 65536, 2**31 - 2])
def test_a_position_outside_the_graph_does_not_wrap(client, position):
    with pytest.raises(fs.InvalidQuery, match=f"row 1: x holds position {position},"):
        fs.batch.ancestors(client.put(random_graph(100)), fs.NodeSets([1, position]))


@pytest.mark.parametrize("size", [255, 256, 257, 65536])
def test_sets_at_the_edge_of_each_width(client, size):
    sets = fs.NodeSets.from_rows([range(size), [3], range(256)])
    assert fs.batch.ancestors(client.put(fs.Graph.from_arrays(65536, [], [])), sets) == sets


def test_an_error_names_the_first_bad_row_of_the_whole_batch(client):
    g, x, y = random_graph(50), np.zeros(3_000_000, int), np.ones(3_000_000, int)
    y[[1_499_998, 1_499_999, 1_500_000, 2_999_999]] = 0
    errors = []
    for each in (g, client.put(g)):
        with pytest.raises(fs.InvalidQuery) as caught:
            fs.batch.is_separated(each, x, y)
        errors.append((caught.value.row, caught.value.reason))
    assert errors[0] == errors[1]
    assert errors[1][0] == 1_499_998


def test_errors_keep_their_types(client):
    remote = client.put(fs.Graph([("A", "B")], selected="B"))
    with pytest.raises(fs.UnsupportedQuery, match="selection"):
        fs.is_backdoor_set(remote, "A", "B", ())
    with pytest.raises(fs.InvalidQuery, match="did you mean 'A'"):
        fs.ancestors(remote, "a")
    with pytest.raises(fs.GraphNotFound, match="nothing"):
        client.get("nothing")
    with pytest.raises(fs.InvalidGraph, match="not valid Unicode"):
        client.put(fs.Graph([("A", "\udc80")]))
    with pytest.raises(fs.InvalidGraph, match="not str"):
        client.put("A -> B")


def test_a_listing_refuses_bad_input_before_it_is_read(client):
    with pytest.raises(fs.InvalidQuery, match=r"^x and y must be disjoint"):
        fs.minimal_separators(client.put(parallel_paths(1)), "x", "x")


def test_an_endless_listing_is_lazy(client):
    g = parallel_paths(60)
    remote, local = (fs.minimal_separators(each, "x", "y") for each in (client.put(g), g))
    assert list(islice(remote, 2000)) == list(islice(local, 2000))


def test_graphs_batches_and_answers_far_over_4_mib(client):
    n = 700_000
    g = random_graph(n)
    remote = client.put(g)
    assert np.array_equal(client.get(remote.digest).structure.edges["->"], g.structure.edges["->"])
    everything = fs.batch.descendants(remote, [0] * 6)
    assert len(everything.indices) == 6 * n
    assert fs.batch.ancestors(remote, everything) == everything
    small, rows = random_graph(300), random_rows(300, 1_500_000)
    expected = fs.batch.is_separated(small, *rows)
    assert np.array_equal(fs.batch.is_separated(client.put(small), *rows), expected)


def test_names_and_marks_come_back_whole(client):
    names = [7, "7", "", "β\n\0", *(f"{i}" * 500 for i in range(3000)), *range(8, 40_000)]
    g = fs.Graph([(7, "7")], names, [("", 8)], latent=9, exposure=7, outcome="7", adjusted="")
    back = client.get(client.put(g).digest)
    assert (back.graph, back.nodes) == (g, g.nodes)
    assert (back.kind, back.latent, back.edges()) == ("admg", {9}, g.edges())


def test_other_sources_of_graphs(client):
    assert fs.ancestors(client.put(rustworkx.generators.directed_path_graph(3)), 1) == {0, 1}
    assert list(fs.implied_independencies(client.put(fs.Graph()))) == []
    smoking = client.get("smoking")
    assert client.aliases() == {"smoking": smoking.digest}
    assert fs.find_adjustment_set(smoking, "Smoking", "Cancer") == {"Age"}


def test_grpc_loads_late_and_numba_never(server):
    script = f"""
import sys, fastsep as fs
assert "grpc" not in sys.modules
g = fs.connect("{server.address}").put(fs.Graph([("A", "B"), ("B", "C")]))
assert fs.is_separated(g, "A", "C", "B") and fs.batch.is_separated(g, ["A"], ["C"], ["B"]).all()
assert list(fs.implied_independencies(g)) and fs.moralize(g).edges()
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
