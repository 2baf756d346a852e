import io
import json
from pathlib import Path

import numpy as np
import pytest

import fastsep as fs
from fastsep.formats import native

VERSION_1 = Path(__file__).with_name("version1.npz")


def rewritten(tmp_path, arrays=(), **changes):
    """The fixture, with other arrays or manifest entries."""
    with np.load(VERSION_1) as file:
        content = dict(file)
    manifest = json.dumps(json.loads(content["manifest"].tobytes()) | changes)
    content["manifest"] = np.frombuffer(manifest.encode(), np.uint8)
    np.savez(path := tmp_path / "g.npz", **content | dict(arrays))
    return path


def test_version_1_stays_readable_and_keeps_its_digest():
    g = fs.read(VERSION_1)
    assert g.nodes == ("U", "Größe", 7, "7")
    assert g.edges() == [("U", "->", "Größe"), ("Größe", "->", 7), (7, "<->", "7")]
    assert (g.kind, g.latent, g.exposure, g.outcome) == ("admg", {"U"}, {"Größe"}, {7})
    assert g.layout == {"U": (0.5, -1.0)}
    digest = "ab5eead91955d5ab292ad2e5fd5dd3053beda776c8a78e855e608426dd3f7dee"
    assert native.digest_of(g.structure) == digest


@pytest.mark.parametrize("name", ["g.npz", "g.npz.gz"])
@pytest.mark.parametrize(
    "g",
    [
        fs.Graph(),
        fs.Graph.from_arrays(5, [0, 3], [4, 1], latent=[2]),
        fs.Graph([("", "\0\n"), ("\udc80", 10**40)], selected="", adjusted=10**40),
        fs.Graph(nodes=map(str, range(40_000))),
        fs.Graph(undirected=[("A", "B")], kind="undirected"),
        fs.Graph([("A", "B")], kind="admg"),
    ],
    ids=repr,
)
def test_round_trip(tmp_path, g, name):
    fs.write(g, tmp_path / name)
    back = fs.read(tmp_path / name)
    assert (back, list(back.nodes)) == (g, list(g.nodes))
    assert native.digest_of(back.structure) == native.digest_of(g.structure)


def test_graphs_that_differ_have_different_digests():
    graphs = [
        fs.Graph([("A", "B")]),
        fs.Graph([("A", "B")], nodes=["B"]),
        fs.Graph([("A", "B")], kind="admg"),
        fs.Graph([("A", "B")], latent="A"),
        fs.Graph([("A", "B")], selected="A"),
        fs.Graph(bidirected=[("A", "B")]),
        fs.Graph([(1, 2)]),
        fs.Graph([("1", "2")]),
    ]
    assert len({native.digest_of(g.structure) for g in graphs}) == len(graphs)


def test_no_damage_gives_another_graph():
    data, g = VERSION_1.read_bytes(), fs.read(VERSION_1)
    flips = (data[:i] + bytes([data[i] ^ 1 << i % 8]) + data[i + 1 :] for i in range(len(data)))
    for damaged in (*flips, *(data[:i] for i in range(0, len(data), 7))):
        try:
            structure = native.load(io.BytesIO(damaged))
        except fs.InvalidGraph:
            continue
        assert fs.Graph.from_structure(structure) == g


def test_additions_that_bear_on_no_answer_are_passed_over(tmp_path):
    path = rewritten(tmp_path, {"colours": np.zeros(4)}, colours="colours")
    assert fs.read(path) == fs.read(VERSION_1)


@pytest.mark.parametrize(
    ("arrays", "changes", "words"),
    [
        ({}, {"version": 3}, "version 3.*upgrade"),
        ({}, {"format": "other"}, "no graph that fastsep wrote"),
        ({}, {"marks": {"cursed": "mark0"}}, "'cursed' is no edge type or mark"),
        ({}, {"marks": {}}, "does not match its digest"),
        ({"mark0": np.array([9])}, {}, "has 4 nodes"),
        ({"mark0": np.array([0], object)}, {}, "damaged"),
    ],
)
def test_refusals(tmp_path, arrays, changes, words):
    with pytest.raises(fs.InvalidGraph, match=words):
        fs.read(rewritten(tmp_path, arrays, **changes))
