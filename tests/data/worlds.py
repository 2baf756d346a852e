"""Graphs, brute-force distributions and assertions that the tests of fastsep.data share."""

import re
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats
from scipy.signal import lfilter
from scipy.special import expit

import fastsep as fs
from fastsep.data import DiscreteModel, LinearModel, estimate_effect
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


CONFOUNDED = dag("c->x->y, c->y")
INSTRUMENTED = dag("z->x->y, x<->y")
FORMULAS = {
    "adjustment": (dag("a->u->x->y, a->c->y", latent="u"), "x"),
    "front door": (dag("x->m->y, x<-u->y", latent="u"), "x"),
    "g-formula": (dag("a->l->b->y, a->b, a->y, l->y"), ["a", "b"]),
    "ID": (dag("w->z->x->y, w<-u->x, w<-v->y", latent="uv"), "x"),
}
PARTS = 70
CHAIN = dag("a->b->c")
APART = fs.Graph(nodes=["a", "b"])
TEN = dag("X->W->Y, Z2->Y, Z3->Y, Z1->X, Z3->X, Z1->Z3, Z2->Z3")


def assert_calibrated(g, frame, x, truth, method, **options):
    """The whole frame finds the truth. The intervals of its `PARTS` parts cover, and are about as
    wide as their estimates spread."""
    whole = estimate_effect(g, frame, x, "y", level=0.9999, **options)
    assert whole.method == method and whole.interval[0] < truth < whole.interval[1]
    effects = [estimate_effect(g, frame[i::PARTS], x, "y", **options) for i in range(PARTS)]
    low, high = np.transpose([effect.interval for effect in effects])
    assert np.sum((low < truth) & (truth < high)) > stats.binom.isf(0.05, PARTS, 0.8)
    assert np.mean(high - low) < 1.3 * 3.92 * np.std([effect.estimate for effect in effects])


def assert_mostly(succeeds, runs=50):
    """`succeeds(rng)` is true in more runs than a rate of 80% reaches, at the level 5%.

    That is 45 of 50 runs, which a rate of 95% reaches 96 times in 100.
    """
    assert runs >= 50
    successes = sum(bool(succeeds(np.random.default_rng(seed))) for seed in range(runs))
    assert successes > stats.binom.isf(0.05, runs, 0.8), f"{successes} of {runs}"


def assert_covers(world, width, runs=50):
    """`world(rng)` gives a result and the truth. Intervals cover, and most are under `width`."""
    widths = []

    def covers(rng):
        estimate, truth = world(rng)
        low, high = estimate.interval
        widths.append(high - low)
        return low <= truth <= high

    assert_mostly(covers, runs)
    assert np.median(widths) < width


def coin(rng, probability, rows=None):
    return 1 * (rng.random(rows or len(probability)) < probability)


def assert_near(effect, truth, width):
    """The interval is no wider than that, and would hold the truth at the level 99.7%."""
    low, high = effect.interval
    assert abs(effect.estimate - truth) < 0.75 * (high - low) < 0.75 * width


def confounded(outcome, rows, seed=0, c=None):
    """A binary treatment, and the true average effect in this sample."""
    rng = np.random.default_rng(seed)
    c, noise = rng.standard_normal(rows) if c is None else c, rng.logistic(size=rows)
    x = (rng.random(rows) < expit(c - 1)) * 1
    frame = pd.DataFrame({"c": c, "x": x, "y": outcome(x, c, noise)})
    return frame, np.mean(outcome(1, c, noise) * 1.0 - outcome(0, c, noise))


def linear(g, rows=300, seed=0):
    return LinearModel.random(g, seed).simulate(rows, seed)
