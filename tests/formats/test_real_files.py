"""Other people's files, each against what its own tool reads from it."""

import json
import re

import pytest

import fastsep as fs
from fastsep.core.structure import MARKS
from tests import corpus


def edge_set(edges):
    return {(t, (u, v) if t in ("->", "o->") else frozenset((u, v))) for u, t, v in edges}


def known(name):
    return json.loads((corpus.ROOT / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("path", corpus.files("formats/*/*") + corpus.files("networks/*.bif"))
def test_formats(path):
    expected = known("formats/expected.json")[path.relative_to(corpus.ROOT).as_posix()]
    nodes, edges = expected["nodes"], expected.get("edges_as_drawn", expected["edges"])
    if not expected["directed_part_acyclic"] and "edges_as_drawn" not in expected:
        with pytest.raises(fs.InvalidGraph, match=r"has a cycle: .* -> "):
            fs.read(path)
        return
    g = fs.read(path)
    if "labels" in expected:
        name = dict(zip(nodes, g.nodes, strict=True))
        nodes, edges = g.nodes, [(name[u], t, name[v]) for u, t, v in edges]
        assert set(nodes) in ({"X", "W", "Z", "Y"}, {"X", "Y", "Z₁", "Z₂", "Z₃"})
    assert sorted(g.nodes) == sorted(nodes)
    assert edge_set(g.edges()) == edge_set(edges)
    # The content alone tells the format.
    assert fs.parse(path.read_text(encoding="utf-8")) == g


@pytest.mark.parametrize("path", corpus.files("diagrams/*"))
def test_every_line_of_a_diagram_counts(path):
    try:
        g = fs.read(path)
    except fs.InvalidGraph as error:
        assert "has a cycle" in str(error)
    else:
        assert len(g.edges()) == len(re.findall("<->|->|<-", path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("answers", corpus.files("answers/diagrams/*"))
def test_diagrams(answers):
    expected = known(answers)
    path = corpus.ROOT / expected["graph"]
    if not expected["acyclic"]:
        with pytest.raises(fs.InvalidGraph, match=r"has a cycle: .* -> "):
            fs.read(path)
        return
    g = fs.read(path)
    assert sorted(g.nodes) == sorted(expected["nodes"])
    assert edge_set(g.edges()) == edge_set(expected["edges"])
    assert {m: getattr(g, m) for m in MARKS} == {m: set(expected[m]) for m in MARKS}


@pytest.mark.parametrize("path", corpus.files("networks/**/*.csv*"))
def test_networks(path):
    expected = known("networks/counts.json")[path.relative_to(corpus.ROOT).as_posix()]
    g = fs.read(path)
    assert (len(g.nodes), len(g.edges())) == (expected["nodes"], expected["edges"])
