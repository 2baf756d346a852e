"""One result has one score, however it was loaded and whichever function scores it."""

import json
import random
from itertools import combinations

import networkx
import numpy as np
import pytest
import rustworkx

import fastsep as fs
from fastsep.cli import main
from tests import reference_kinds as ref
from tests.corpus import graph_of

CHAIN = fs.Graph([(0, 1), (1, 2)])
# The entries at (u, v) and (v, u) for an edge from u to v.
CODES = {
    "row_to_column": {"->": (1, 0), "--": (1, 1)},
    "gadjid": {"->": (1, 0), "--": (2, 0)},
    "causal_learn": {"->": (-1, 1), "--": (-1, -1)},
    "pcalg_pag": {"->": (2, 3), "--": (3, 3)},
}


def matrix_of(n, edges, convention="row_to_column"):
    matrix = np.zeros((n, n), int)
    for u, edge_type, v in edges:
        matrix[u, v], matrix[v, u] = CODES[convention][edge_type]
    return matrix


def by_compare(truth, result, **options):
    return tuple(fs.compare(truth, result, as_drawn=a, **options).shd for a in (True, False))


def by_distance(truth, guess):
    return tuple(np.max(fs.distance(truth, guess, metric).count) for metric in ("shd", "class_shd"))


@pytest.fixture
def by_command(tmp_path, capsys):
    def score(truth, path, *options):
        fs.write(truth, tmp_path / "truth.npz")
        metrics = "--metric", "shd", "--metric", "class_shd"
        with pytest.raises(SystemExit):
            main(["compare", str(tmp_path / "truth.npz"), str(path), "--json", *metrics, *options])
        (guess,) = json.loads(capsys.readouterr().out)["guesses"]
        return guess["shd"]["count"], guess["class_shd"]["count"]

    return score


def marks(edges):
    return {frozenset((u, v)): v if edge_type == "->" else None for u, edge_type, v in edges}


def hamming(these, those):
    return len({pair for pair, _ in marks(these).items() ^ marks(those).items()})


def colliders(edges):
    arrows, pairs = combinations(sorted(ref.of_type(edges, "->")), 2), marks(edges)
    return {(a, c, b) for (a, c), (b, d) in arrows if c == d and frozenset((a, b)) not in pairs}


def class_of(edges):
    """The CPDAG of a DAG with these arrows and no other v-structure, or else the edges."""
    arrows = {edge for edge in edges if edge[1] == "->"}
    for cpdag, dags in ref.all_cpdags(4).items():
        has_skeleton = marks(cpdag).keys() == marks(edges).keys()
        if has_skeleton and any(arrows <= d and colliders(d) == colliders(edges) for d in dags):
            return cpdag
    return edges


def test_every_way_to_load_a_result(tmp_path, by_command):
    rng, dags = random.Random(0), sorted(map(sorted, ref.all_mags(4, ("->",))))
    for edges in rng.sample(sorted(map(sorted, ref.all_graphs(4, ("->", "--")))), 30):
        true_edges = rng.choice(dags)
        truth = fs.Graph(true_edges, range(4))
        expected = hamming(true_edges, edges), hamming(class_of(true_edges), class_of(edges))
        digraph = networkx.DiGraph(matrix_of(4, edges))
        held = [
            fs.Graph(edges, range(4), kind="unchecked"),
            fs.Graph.from_networkx(digraph, "unchecked"),
            fs.Ensemble.from_adjacency([matrix_of(4, edges)], kind="unchecked")[0],
        ]
        others = digraph, rustworkx.networkx_converter(digraph)
        scores = [by_compare(truth, each) for each in (*others, *held)]
        scores += [by_distance(truth, each) for each in (*held, fs.Ensemble(held))]
        for convention in CODES:
            scores.append(by_compare(truth, matrix_of(4, edges, convention), convention=convention))
        convention = rng.choice(list(CODES))
        np.savetxt(tmp_path / "matrix.csv", matrix_of(4, edges, convention), "%d", ",")
        scores.append(by_command(truth, tmp_path / "matrix.csv", "--other-convention", convention))
        networkx.write_graphml(digraph, tmp_path / "arcs.graphml")
        scores.append(by_command(truth, tmp_path / "arcs.graphml"))
        assert set(scores) == {expected}, (true_edges, edges)


def test_as_drawn_comes_before_meeks_rules():
    assert by_compare(CHAIN, [[0, 1, 0], [0, 0, 1], [0, 1, 0]]) == (1, 0)


def test_weights_in_both_directions_are_a_cycle():
    weights = np.array([[0, 1.2, 0], [0.15, 0, -0.9], [0, 0, 0]])
    held = fs.Graph.from_adjacency(weights, convention="row_to_column", kind="unchecked")
    reports = [
        fs.compare(CHAIN, weights, convention="row_to_column"),
        fs.compare(CHAIN, networkx.DiGraph(weights)),
        fs.compare(CHAIN, held),
    ]
    for report in reports:
        assert (report.equivalent, report.shd, "cycle" in report.fault) == (False, 2, True)
    assert by_distance(CHAIN, held) == (1, 2)


@pytest.mark.parametrize(
    ("truth", "matrix"),
    [
        ("A->C<-B, A->D<-B, C->D", [[0, 0, 2, 2], [0, 0, 2, 2], [3, 3, 0, 3], [3, 3, 3, 0]]),
        ("A->B->C", [[0, 3, 0], [3, 0, 3], [0, 3, 0]]),
    ],
)
def test_a_cpdag_in_pcalgs_end_codes(truth, matrix):
    truth = fs.Graph(graph_of(truth).edges(), list("ABCD"[: len(matrix)]))
    report = fs.compare(truth, matrix, convention="pcalg_pag")
    assert (report.equivalent, report.between, report.shd) == (True, "cpdag", 0)


def test_a_conflict_in_pcalgs_end_codes(tmp_path, by_command):
    matrix, codes = [[0, 2, 0], [2, 0, 2], [0, 3, 0]], {"convention": "pcalg_pag"}
    held = fs.Graph.from_adjacency(matrix, kind="unchecked", **codes)
    assert by_compare(CHAIN, matrix, **codes) == by_compare(CHAIN, held) == (1, 2)
    np.savetxt(path := tmp_path / "matrix.csv", matrix, "%d", ",")
    options = "--other-convention", "pcalg_pag"
    assert by_command(CHAIN, path, *options) == (1, 2)
    assert by_command(CHAIN, path, *options, "--other-kind", "mag") == (1, 0)


def test_a_stack_in_pcalgs_end_codes_has_one_kind_however_long_it_is():
    collider, lines = [(0, "->", 1), (2, "->", 1)], [(0, "--", 1), (1, "--", 2)]
    stack = [matrix_of(3, collider, "pcalg_pag")] * 3000 + [matrix_of(3, lines, "pcalg_pag")]
    assert set(fs.Ensemble.from_adjacency(stack, convention="pcalg_pag").kinds) == {"cpdag"}


def test_a_valid_result_held_as_unchecked(client):
    truth = fs.Graph([(i, i + 1) for i in range(9)])
    cpdag = fs.to_cpdag(truth)
    held = fs.Graph(cpdag.edges(), kind="unchecked")
    assert by_compare(truth, held) == by_distance(client.put(truth), fs.Ensemble([held])) == (9, 0)
    assert list(fs.compare(truth, held).lost()) == []
    for metric in ("parent_aid", "separation"):
        assert fs.distance(truth, held, metric) == fs.distance(truth, cpdag, metric)
    assert "between='classes'" in repr(fs.distance(client.put(truth), held, "class_shd"))
    assert "between='drawn'" in repr(fs.distance(truth, held, "shd"))


def test_results_beside_a_truth_with_latent_nodes():
    truth = graph_of("a->b<-u->c<-d", latent="u")
    for result in (fs.to_pag(truth), fs.to_mag(truth), graph_of("a->b->c<-d"), truth):
        held = fs.Graph(result.edges(), kind="unchecked", latent=result.latent)
        scores = {score(truth, g) for score in (by_compare, by_distance) for g in (result, held)}
        assert len(scores) == 1
    other = graph_of("a->b->u->c<-d", latent="u")
    assert by_compare(truth, other) == by_distance(truth, other)


def test_a_pair_with_two_edges_counts_once():
    truth, guess = graph_of("a->b, a<->b, b->c"), fs.Graph([("b", "c")], "a")
    assert by_compare(truth, guess)[0] == by_distance(truth, guess)[0] == 1


def test_the_command_matches_a_matrix_without_names_by_order(tmp_path, by_command):
    (tmp_path / "matrix.csv").write_text("0,1,0\n0,0,1\n0,1,0\n")
    assert by_command(graph_of("a->b->c"), tmp_path / "matrix.csv") == (1, 0)
