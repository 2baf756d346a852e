"""What a single query takes, and what it refuses. A listing refuses at the call, unread."""

import copy
import pickle

import networkx
import numpy as np
import pytest

import fastsep as fs
from tests.corpus import graph_of

G = graph_of("hidden->age->dose->cure, age->cure, dose->rash", latent="hidden")
TESTS = [fs.is_separated, fs.is_minimal_separator, fs.is_adjustment_set, fs.is_backdoor_set]
SEARCHES = [fs.find_separator, fs.minimal_separators, fs.find_adjustment_set, fs.adjustment_sets]
CLOSURES = [fs.ancestors, fs.descendants, fs.connected, fs.moralize]


def ask(query, g, x, y="cure"):
    if query in CLOSURES:
        return query(g, x)
    return query(g, x, y, ()) if query in TESTS else query(g, x, y)


@pytest.mark.parametrize(
    "form",
    [str, np.str_, lambda v: [v, v], lambda v: {v}, lambda v: iter([v]), lambda v: np.array([v])],
)
def test_forms_of_a_node_argument(form):
    assert fs.is_separated(G, form("age"), form("rash"), form("dose")) is True
    assert fs.is_separated(G, form("age"), form("rash"), form("cure")) is False
    assert fs.find_adjustment_set(G, form("dose"), form("cure"), exclude=form("rash")) == {"age"}


def test_integers_are_names_not_positions():
    g = fs.Graph([(2, 0), (0, -1)])
    assert fs.find_separator(g, np.int64(2), -1) == {0}
    assert fs.is_separated(g, 2, -1, given=0)


@pytest.mark.parametrize("name", [-1, 3, 2**32, 2**70, 1.0, True, "1", None, b"\x01"], ids=repr)
@pytest.mark.parametrize("g", [fs.Graph.from_arrays(3, [0], [1]), fs.Graph([(0, 1)], [2])])
def test_values_that_only_look_like_a_node(g, name):
    for arguments in ((name, 2), (0, name), (0, 2, [name])):
        with pytest.raises(fs.InvalidQuery, match=r"unknown node|a str or an int"):
            fs.is_separated(g, *arguments)


@pytest.mark.parametrize("query", TESTS + SEARCHES + CLOSURES)
def test_an_unknown_name_suggests_the_nearest(query):
    with pytest.raises(fs.InvalidQuery, match=r"^unknown node 'Dos'; did you mean 'dose'\?"):
        ask(query, G, "Dos")


@pytest.mark.parametrize("query", TESTS + SEARCHES + CLOSURES)
def test_empty_x(query):
    with pytest.raises(fs.InvalidQuery, match=r"^(?!row).*empty"):
        ask(query, G, [])


@pytest.mark.parametrize("query", TESTS + SEARCHES)
def test_empty_y(query):
    with pytest.raises(fs.InvalidQuery, match=r"\by\b.*empty"):
        ask(query, G, "dose", [])


@pytest.mark.parametrize("query", TESTS + SEARCHES)
@pytest.mark.parametrize("x", ["cure", ["dose", "cure"]])
def test_x_overlaps_y(query, x):
    with pytest.raises(fs.InvalidQuery, match=r"^(?!row).*'cure'"):
        ask(query, G, x)


@pytest.mark.parametrize("query", TESTS)
@pytest.mark.parametrize("node", ["dose", "cure"])
def test_the_set_overlaps_x_or_y(query, node):
    with pytest.raises(fs.InvalidQuery, match=f"'{node}'"):
        query(G, "dose", "cure", ["hidden", node])


def test_given_overlaps_x_in_connected():
    with pytest.raises(fs.InvalidQuery, match="'dose'"):
        fs.connected(G, "dose", "dose")


@pytest.mark.parametrize("query", SEARCHES)
@pytest.mark.parametrize("node", ["dose", "cure", "hidden", "rash"])
def test_include_holds_x_or_y_or_a_latent_or_an_excluded_node(query, node):
    with pytest.raises(fs.InvalidQuery, match=f"'{node}'"):
        query(G, "dose", "cure", include=["age", node], exclude="rash")


def test_a_refusal_leaves_nothing_behind():
    with pytest.raises(fs.InvalidQuery):
        fs.is_separated(G, "age", "rash", ["dose", "rash"])
    assert not fs.is_separated(G, "age", "rash")


@pytest.mark.parametrize(
    ("query", "arguments", "option"),
    [
        (fs.find_separator, ("age", "rash"), "method"),
        (fs.find_adjustment_set, ("dose", "cure"), "method"),
        (fs.find_adjustment_set, ("dose", "cure"), "effect"),
        (fs.adjustment_sets, ("dose", "cure"), "effect"),
        (fs.is_adjustment_set, ("dose", "cure", ()), "effect"),
        (fs.implied_independencies, (), "basis"),
        (fs.batch.implied_independencies, (), "basis"),
    ],
)
def test_an_unknown_option_lists_the_known_ones(query, arguments, option):
    with pytest.raises(fs.InvalidQuery, match=f"{option} must be one of '.*, not 'best'"):
        query(G, *arguments, **{option: "best"})


@pytest.mark.parametrize("g", [None, "A -> B", networkx.DiGraph([("A", "B")])], ids=type)
def test_what_is_no_graph(g):
    with pytest.raises(fs.InvalidGraph, match="expected a fastsep Graph"):
        fs.ancestors(g, "A")


def test_a_rustworkx_graph_is_read_afresh_after_an_edit():
    editable = fs.Graph(nodes=["A", "B"]).to_rustworkx()
    assert fs.is_separated(editable, "A", "B")
    editable.add_edge(0, 1, None)
    assert not fs.is_separated(editable, "A", "B")


def test_a_graph_that_has_answered_can_still_be_copied():
    assert fs.is_separated(G, "age", "rash", "dose")
    for twin in (copy.deepcopy(G), pickle.loads(pickle.dumps(G))):
        assert fs.is_separated(twin, "age", "rash", "dose")
