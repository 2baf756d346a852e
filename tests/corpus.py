"""Known answers, and checks that hold any stand-in for a graph to them.

`stand_in(graph)` returns what the queries take as `g`: the graph itself, an engine with a forced
plan, or a graph on a server. Use as:

    @pytest.mark.parametrize("path", corpus.answer_files())
    def test_answers(path):
        corpus.check_answers(path, stand_in)

    @pytest.mark.parametrize("fact", [*corpus.PITFALLS, *corpus.WORKED_EXAMPLES], ids=str)
    def test_facts(fact):
        corpus.check_fact(fact, stand_in)
"""

import json
import os
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

import fastsep as fs
from tests.facts import PITFALLS, WORKED_EXAMPLES

__all__ = ["PITFALLS", "WORKED_EXAMPLES"]

ROOT = Path(os.environ["FASTSEP_CORPUS"]) if os.environ.get("FASTSEP_CORPUS") else None
needs_corpus = pytest.mark.skipif(ROOT is None, reason="FASTSEP_CORPUS names no corpus folder")


def files(pattern):
    """A pytest parameter for each corpus file that matches, or one skipped without a corpus."""
    if ROOT is None:
        return [pytest.param(None, marks=needs_corpus, id="corpus")]
    paths = sorted(ROOT.glob(pattern))
    assert paths, f"FASTSEP_CORPUS is {ROOT}, which holds no {pattern}"
    return [pytest.param(path, id=path.name) for path in paths]


def answer_files():
    """The files of R dagitty's answers."""
    return files("answers/*/*.json")


def graph_of(text, latent=()):
    """A graph from chains such as "a->b<-c, b<->d"."""
    edges = []
    for chain in text.split(","):
        parts = re.split(r"(<->|->|<-)", chain.strip())
        for (u, v), arrow in zip(pairwise(parts[::2]), parts[1::2], strict=True):
            edges.append((v, "->", u) if arrow == "<-" else (u, arrow, v))
    return fs.Graph(edges, latent=latent)


def check_fact(fact, stand_in):
    """Ask a pitfall or a worked example, and compare."""

    def ask():
        g = stand_in(graph_of(fact.graph, fact.latent))
        return getattr(fs, fact.query)(g, *fact.arguments)

    if isinstance(fact.expected, type):
        with pytest.raises(fact.expected):
            ask()
    elif fact.query == "implied_independencies":
        assert _statements(ask()) == _pairs_and_sets(fact.expected)
    elif fact.query == "moralize":
        edges = {frozenset((u, v)) for u, _, v in ask().edges()}
        assert edges == set(map(frozenset, fact.expected))
    elif isinstance(fact.expected, list):
        assert Counter(ask()) == Counter(map(frozenset, fact.expected))
    else:
        assert ask() == fact.expected


def check_answers(path, stand_in):
    """Reproduce every separation, independence and adjustment answer of one file."""
    known = json.loads(path.read_text(encoding="utf-8"))
    if not known["acyclic"]:
        with pytest.raises(fs.InvalidGraph, match="cycle"):
            fs.Graph(known["edges"], known["nodes"])
        return
    g = stand_in(fs.Graph(known["edges"], known["nodes"], latent=known["latent"]))
    _check_separation(g, known["separation"])
    if "implied_missing_edge" in known:
        _check_independencies(g, known["implied_missing_edge"])
    for row in known.get("adjustment", ()):
        for effect in ("total", "direct"):
            if f"minimal_{effect}" in row:
                _check_minimal_sets(g, row["x"], row["y"], effect, row[f"minimal_{effect}"])
        if "canonical" in row:
            expected = None if row["canonical"] is None else frozenset(row["canonical"])
            assert fs.find_adjustment_set(g, row["x"], row["y"], method="canonical") == expected


def _check_separation(g, rows):
    x, y, z, expected = ([row[key] for row in rows] for key in ("x", "y", "z", "separated"))
    assert fs.batch.is_separated(g, x, y, z).tolist() == expected
    assert [fs.is_separated(g, *row) for row in zip(x, y, z, strict=True)] == expected


def _check_independencies(g, rows):
    expected = _pairs_and_sets((row["x"], row["y"], row["z"]) for row in rows)
    assert _statements(fs.implied_independencies(g)) == expected
    pairwise_basis = _statements(fs.implied_independencies(g, basis="pairwise"))
    assert pairwise_basis <= expected
    assert sorted(sorted(pair) for pair, _ in pairwise_basis.elements()) == sorted(
        map(sorted, {pair for pair, _ in expected})
    )


def _check_minimal_sets(g, x, y, effect, sets):
    expected, where = Counter(map(frozenset, sets)), f"{effect} effect of {x} on {y}"
    assert Counter(fs.adjustment_sets(g, x, y, effect=effect)) == expected, where
    assert fs.find_adjustment_set(g, x, y, effect=effect) in (expected or [None]), where
    if sets:
        assert fs.batch.is_adjustment_set(g, set(x), set(y), sets, effect=effect).all(), where


def _statements(independencies):
    return Counter((s.x | s.y, s.given) for s in independencies)


def _pairs_and_sets(rows):
    return Counter((frozenset((x, y)), frozenset(given)) for x, y, given in rows)
