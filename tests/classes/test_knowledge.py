"""`Knowledge`, and Tetrad's file of it."""

import itertools

import pytest

import fastsep as fs
from fastsep.core.edges import ends_of
from fastsep.core.names import Names


def forbidden_by(knowledge, nodes):
    pairs = list(itertools.permutations(range(len(nodes)), 2))
    flags = knowledge.by_position(Names(nodes)).forbids(ends_of(pairs))
    return {nodes[u] + nodes[v] for (u, v), flag in zip(pairs, flags, strict=True) if flag}


def test_what_each_rule_forbids():
    tiers = [["a", "b"], "c", {"d"}]
    backwards = {"ca", "cb", "da", "db", "dc"}
    assert forbidden_by(fs.Knowledge(tiers), "abcde") == backwards
    assert forbidden_by(fs.Knowledge(tiers, forbidden=[("e", "a")]), "abcde") == backwards | {"ea"}
    assert forbidden_by(fs.Knowledge(tiers, no_edges_within=0), "abcde") == backwards | {"ab", "ba"}
    assert forbidden_by(fs.Knowledge(tiers, next_tier_only=0), "abcde") == backwards | {"ad", "bd"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tiers": ["a", ["b", "a"]]}, "'a' is in two tiers"),
        ({"tiers": {"a": 1}}, "a list of groups"),
        ({"tiers": [[1.5]]}, "a node name is a str or an int"),
        ({"tiers": ["a", "b"], "required": [("b", "a")]}, "requires and forbids 'b' -> 'a'"),
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "requires and forbids"),
        ({"required": [("a", "b"), ("b", "a")]}, "form a cycle"),
        ({"required": ("ab", "cd")}, "an arrow is a .cause, effect. pair, not 'ab'"),
        ({"forbidden": [{"a", "b"}]}, "an arrow is a"),
        ({"tiers": ["a"], "no_edges_within": [1]}, "indices of tiers"),
    ],
)
def test_bad_knowledge_is_refused(arguments, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        fs.Knowledge(**arguments)


def read(tmp_path, text):
    (tmp_path / "k.txt").write_text(text)
    return fs.read_knowledge(tmp_path / "k.txt")


def test_every_section_of_a_file(tmp_path):
    text = """/knowledge
        addtemporal
        // the numbers give the order
        4 e
        1*- a b
        2\tc "d d"

        forbiddirect
        c e
        requiredirect
        a c
        forbiddengroup
        f g
        g a
    """
    assert read(tmp_path, text) == fs.Knowledge(
        [["a", "b"], ["c", "d d"], [], ["e"]],
        required=[("a", "c")],
        forbidden=[("c", "e"), ("f", "g"), ("f", "a"), ("g", "a")],
        no_edges_within=[0],
        next_tier_only=[0],
    )


def test_names_between_commas(tmp_path):
    text = '/knowledge comma\naddtemporal\n0 blood pressure , "a, b"\nrequiredirect\nx y, z\n'
    assert read(tmp_path, text) == fs.Knowledge([["blood pressure", "a, b"]], [("x y", "z")])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a section"),
        ("a b", "line 1: expected one of the sections"),
        ("addtemporal\na b", "line 2: expected a tier's number"),
        ("addtemporal\n1 a\ntierstructure second\n1 b", "line 3: expected one of the sections"),
        ("forbiddirect\na b c", "line 2: expected a cause and an effect"),
        ("requiredgroup\na b", "line 2: expected a line of effects"),
        ("addtemporal\n1 a\n2 a", "'a' is in two tiers"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(fs.InvalidQuery, match=rf"k\.txt: .*{message}"):
        read(tmp_path, text)
