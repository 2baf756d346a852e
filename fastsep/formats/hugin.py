"""The structure of a Bayesian network in Hugin's NET language."""

from fastsep.formats.draft import Draft
from fastsep.formats.networks import read_network


def read(text: str) -> Draft:
    """Read `node A {...}` and `potential (A | B C) {...}`."""
    return read_network(text, node_word="node", family_word="potential")
