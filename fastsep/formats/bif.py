"""The structure of a Bayesian network in BIF. Its probabilities are passed over."""

from fastsep.formats.draft import Draft
from fastsep.formats.networks import read_network


def read(text: str) -> Draft:
    """Read `variable A {...}` and `probability (A | B, C) {...}`."""
    return read_network(text, node_word="variable", family_word="probability")
