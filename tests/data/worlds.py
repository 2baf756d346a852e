"""Graphs and brute-force distributions that the tests of fastsep.data share."""

import re
from itertools import product

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import fastsep as fs
from fastsep.data import DiscreteModel
from tests import corpus

# How a cause is recorded, and how hard it pushes, from a normal draw.
CROOKED = {
    "parabola": lambda u: (u, u**2),
    "threshold": lambda u: (u, 3 * (u > 0.4)),
    "wave": lambda u: (u, 2 * np.sin(2 * u)),
    "skewed": lambda u: (np.exp(1.5 * u), u),
    "site codes": lambda u: (site := (u * 1e4 // 1) % 40, np.sin(site**2)),
}


def crooked(name, rows=1500):
    """A cause, its push, and three further columns of noise."""
    u, *noise = np.random.default_rng(0).standard_normal((4, rows))
    return *CROOKED[name](u), noise


def series(rng, rows):
    """Each value is 0.9 times the last, plus noise."""
    return lfilter([0.44], [1, -0.9], rng.standard_normal(rows + 50))[50:]


def dag(text, latent=()):
    return corpus.graph_of(text, latent=list(latent))


def without(g, u, v):
    return fs.Graph([edge for edge in g.edges() if edge != (u, "->", v)], g.nodes)


def alarm():
    """The alarm network with its own probabilities."""
    path = corpus.ROOT / "networks" / "alarm.bif"
    text = path.read_text()
    declared = re.findall(r"variable (\w+) \{.*?\{ (.*?) \}", text, re.DOTALL)
    states = {v: values.split(", ") for v, values in declared}
    tables = {}
    for family, body in re.findall(r"probability \( (.*?) \) \{(.*?)\}", text, re.DOTALL):
        v, *parents = re.findall(r"\w+", family)
        table = tables[(*parents, v)] = np.zeros([len(states[u]) for u in (*parents, v)])
        for case, numbers in re.findall(r"(?:table|\((.*?)\)) (.*?);", body):
            at = [states[u].index(s) for u, s in zip(parents, case.split(", "), strict=False)]
            table[tuple(at)] = [float(number) for number in numbers.split(",")]
    return DiscreteModel(fs.read(path), states, tables)


def enumerated(components, tables, do):
    """Every binary state's probability: each component's potentials, clamped and normalised.

    `components` pairs the members of each with the keys of its tables.
    """
    nodes = [v for members, _ in components for v in members]

    def weight(keys, state):
        return np.prod([tables[key][tuple(state[v] for v in key)] for key in keys])

    rows = []
    for values in product((0, 1), repeat=len(nodes)):
        state = dict(zip(nodes, values, strict=True))
        p = float(all(state[v] == value for v, value in do.items()))
        for members, keys in components:
            free = [v for v in members if v not in do]
            others = (dict(zip(free, c, strict=True)) for c in product((0, 1), repeat=len(free)))
            p *= weight(keys, state) / sum(weight(keys, state | other) for other in others)
        rows.append({**state, "p": p})
    return pd.DataFrame(rows)


def from_counts(names, counts):
    """A frame with each combination, such as "101", as many times as its count."""
    rows = np.repeat([list(map(int, key)) for key in counts], list(counts.values()), axis=0)
    return pd.DataFrame(rows, columns=list(names))
