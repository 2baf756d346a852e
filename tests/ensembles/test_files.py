"""An ensemble in one native file."""

import json
from pathlib import Path

import numpy as np
import pytest

import fastsep as fs
from fastsep.formats.native import digest_of
from tests.ensembles.cases import KINDS, graphs_of

STORED = Path(__file__).parents[1] / "formats" / "version2.npz"
DIGEST = "c42f68a37e471a42fdf9319c639ac19011220a9005e377fe445089c1b72fc677"
GRAPHS = [
    fs.Graph([("a", "b"), ("b", 3)], latent="a"),
    fs.Graph([(3, "b")], bidirected=[("a", "b")], selected=3, exposure="b"),
    fs.Graph(undirected=[("a", 3)], nodes="b", kind="cpdag"),
    fs.Graph([("a", "b"), ("b", "a"), ("a", "o->", 3)], kind="unchecked"),
]


def test_version_2_stays_readable_and_keeps_its_digest():
    assert list(e := fs.read(STORED)) == GRAPHS
    assert digest_of(e.members) == digest_of(fs.Ensemble(GRAPHS).members) == DIGEST


def test_a_released_file_of_every_kind_keeps_its_digest():
    """Both fixtures are byte for byte what release 0.2.0 writes."""
    e = fs.read(STORED.with_name("version2_kinds.npz"))
    edges = {
        "dag": [(0, "->", 1), (2, "->", 1)],
        "admg": [(0, "->", 1), (0, "<->", 1)],
        "cyclic": [(0, "->", 1), (1, "->", 0)],
        "chain": [(0, "->", 1), (1, "--", 2)],
        "undirected": [(0, "--", 2)],
        "cpdag": [(0, "--", 1), (1, "--", 2)],
        "mpdag": [(0, "--", 1), (1, "->", 2)],
        "mag": [(0, "->", 1), (1, "<->", 2)],
        "pag": [(0, "o->", 1), (2, "o->", 1)],
    }
    assert list(e) == [fs.Graph(each, range(3), kind=kind) for kind, each in edges.items()]
    assert (
        digest_of(e.members) == "b017f3b64bfdccdfccca9365497351a6ec5685514a2fa6a29375b369cc0b2fd7"
    )


@pytest.mark.parametrize("name", ["e.npz", "e.npz.gz"])
def test_every_kind_and_mark_comes_back(tmp_path, name):
    graphs = [g for kind in KINDS for g in graphs_of(kind, 2, selected=True)]
    for e in fs.Ensemble(graphs), fs.Ensemble([fs.Graph()] * 2):
        fs.write(e, tmp_path / name)
        assert fs.read(tmp_path / name) == e
    assert [g.latent for g in fs.read(STORED, latent="b")] == [{"a", "b"}, {"b"}, {"b"}, {"b"}]


def test_the_digest_follows_the_members_and_not_the_order_of_rows():
    def digest(member, u, v, count=2):
        return digest_of(fs.Ensemble.from_arrays(count, 3, member, u, v).members)

    usual = [0, 0, 1], [0, 1, 0], [1, 2, 2]
    assert digest(*usual) == digest([1, 0, 0, 0], [0, 1, 0, 1], [2, 2, 1, 2])
    assert len({digest(*usual), digest(*usual, count=3), digest([1, 1, 0], *usual[1:])}) == 3


@pytest.mark.parametrize(
    ("arrays", "manifest", "cause"),
    [
        ({"targets0": [1, 0, 1, 1, 0]}, {}, "member 0: the graph has a cycle"),
        ({"kinds": [2, 0, 2, 3]}, {}, "member 2: a graph of kind 'dag' cannot hold '--'"),
        ({"kinds": [2, 0, 1, 9]}, {}, "member 3: it has no kind"),
        ({"mark0": [3]}, {}, "member 0: .* is 3"),
        ({"mark0": [1]}, {}, "does not match its digest"),
        ({}, {"kinds": ["admg", "cpdag", "dag", "new"]}, "'new' is no"),
        ({}, {"kind_index": None}, "damaged"),
    ],
)
def test_a_changed_file_is_refused(tmp_path, arrays, manifest, cause):
    with np.load(STORED) as file:
        text = json.dumps(json.loads(file["manifest"].tobytes()) | manifest).encode()
        changed = {**file, **arrays, "manifest": np.frombuffer(text, np.uint8)}
    np.savez(tmp_path / "e.npz", **changed)
    with pytest.raises(fs.InvalidGraph, match=cause):
        fs.read(tmp_path / "e.npz")


def test_other_formats_and_kinds_are_refused(tmp_path):
    with pytest.raises(fs.InvalidGraph, match=r"write an ensemble to a \.npz"):
        fs.write(fs.Ensemble(GRAPHS), tmp_path / "e.dot")
    assert not list(tmp_path.iterdir())
    with pytest.raises(fs.InvalidGraph, match="holds an ensemble of kind admg or"):
        fs.read(STORED, kind="dag")
