"""Damaged and hostile input gets one of fastsep's own errors."""

import gzip
import random

import pytest

import fastsep as fs
from fastsep.formats.registry import FORMATS
from tests.formats.test_languages import NETWORKS, SPELLINGS
from tests.formats.test_tables import EDGE_LISTS, MATRICES

SEEDS = [*SPELLINGS.values(), *NETWORKS.values(), *EDGE_LISTS.values(), *MATRICES.values()]
PIECES = [
    *"{}[]()<>\"'\\,;|:=#%&@-.\t\n\r \0\ud800\u017f\u0130²٣",
    "->",
    "<->",
    "--",
    "o-o",
    "/*",
    "\n\n",
]
PIECES += [
    "1e999",
    "nan",
    "0",
    "1",
    "subgraph",
    "node",
    "kind",
    "pos",
    'fastsep_name="%ff"',
    "&#0;",
]


def mutated(text, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(text))
        stop = start + rng.choice((0, 0, 1, 1, 3, 10, 1000))
        donor = rng.choice((text, rng.choice(SEEDS)))
        at = rng.randint(0, len(donor))
        piece = rng.choice(("", rng.choice(PIECES), donor[at : at + rng.randint(1, 20)]))
        text = text[:start] + piece + text[stop:]
    return text


def fuzz(seed, rounds):
    """How many of some mutated texts were read, and how many refused."""
    rng, outcomes = random.Random(seed), [0, 0]
    for _ in range(rounds):
        text = mutated(rng.choice(SEEDS), rng)
        format = rng.choice([*FORMATS, *[None] * 40])
        header = rng.choice((None, None, True, False))
        try:
            fs.parse(text, format, header=header)
            outcomes[0] += 1
        except fs.FastsepError:
            outcomes[1] += 1
        except Exception as error:
            raise AssertionError(f"parse({text!r}, {format!r}, header={header})") from error
    return outcomes


@pytest.mark.parametrize("seed", range(3))
def test_mutated_files(seed):
    assert min(fuzz(seed, 2000)) > 200


@pytest.mark.parametrize(
    "text",
    [
        "dag " + "{" * 10**5,
        "digraph {" + "a -> subgraph {" * 10**5,
        "graph [" + "a [" * 10**5,
        "<graphml>" + "<graph><node>" * 10**5,
    ],
    ids=lambda text: text[:8],
)
def test_deep_nesting(text):
    with pytest.raises(fs.LimitExceeded, match="nesting is past the limit of 100"):
        fs.parse(text)


def test_a_list_with_very_many_columns():
    with pytest.raises(fs.LimitExceeded, match="columns"):
        fs.parse("source,target" + ",x" * 10**5 + "\na,b" * 10**5)


def test_groups_that_multiply():
    group = "{" + " ".join(map(str, range(5000))) + "}"
    with pytest.raises(fs.LimitExceeded, match="groups"):
        fs.parse(f"dag {{ {group} -> {group} }}")


@pytest.mark.parametrize("root", ["graphml", "BIF"])
@pytest.mark.parametrize("entity", ['"ha"', 'SYSTEM "secret.txt"'])
def test_xml_entities(root, entity):
    with pytest.raises(fs.InvalidGraph, match="entities are not accepted"):
        fs.parse(f"<!DOCTYPE {root} [<!ENTITY a {entity}>]><{root}>&a;</{root}>")


def test_a_gzip_bomb(tmp_path):
    member = gzip.compress(b"a,b\n" * (1 << 20))
    (tmp_path / "g.csv.gz").write_bytes(member * 1000)
    with pytest.raises(fs.LimitExceeded, match="expands past the limit"):
        fs.read(tmp_path / "g.csv.gz")


def test_a_gzip_file_that_was_cut_short(tmp_path):
    (tmp_path / "g.csv.gz").write_bytes(gzip.compress(EDGE_LISTS["clean"].encode())[:-9])
    with pytest.raises(fs.InvalidGraph, match="gzip data is damaged"):
        fs.read(tmp_path / "g.csv.gz")
