"""The graphs of the benchmarks, as arrays that any tool can load."""

from __future__ import annotations

import math
import os
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import fastsep as fs

Array: TypeAlias = NDArray[Any]
GENERATED = re.compile(r"(wide|deep)-([1-9][0-9]*)")


class Unavailable(Exception):
    """Why a figure could not be taken. The table shows the reason in its place."""


@dataclass(frozen=True)
class Lists:
    """A list of nodes for each index: list i is `members[starts[i]:starts[i + 1]]`."""

    starts: Array
    members: Array

    @classmethod
    def of(cls, n: int, owners: Array, members: Array) -> Lists:
        keys = np.sort(owners.astype(np.int64) << 32 | members)
        return cls(np.r_[0, np.bincount(owners, minlength=n).cumsum()], keys.astype(np.int32))

    def __getitem__(self, i: int) -> Array:
        return self.members[self.starts[i] : self.starts[i + 1]]

    def sizes(self, at: Array) -> Array:
        return np.asarray(self.starts[at + 1] - self.starts[at])


@dataclass(frozen=True, eq=False)
class Network:
    """A graph on the nodes 0..n-1. An array of edges has a row for each edge."""

    name: str
    n: int
    directed: Array
    bidirected: Array = field(default_factory=lambda: np.empty((0, 2), np.int32))
    latent: Array = field(default_factory=lambda: np.empty(0, np.int32))
    undirected: Array = field(default_factory=lambda: np.empty((0, 2), np.int32))

    def graph(self) -> fs.Graph:
        if len(self.undirected):
            arrows, lines = self.directed.tolist(), self.undirected.tolist()
            return fs.Graph(arrows, range(self.n), undirected=lines, kind="chain")
        sources, targets = self.directed.T
        spouses = self.bidirected[:, 0], self.bidirected[:, 1]
        return fs.Graph.from_arrays(self.n, sources, targets, self.latent, bidirected=spouses)

    @cached_property
    def parents(self) -> Lists:
        return Lists.of(self.n, self.directed[:, 1], self.directed[:, 0])

    @cached_property
    def children(self) -> Lists:
        return Lists.of(self.n, self.directed[:, 0], self.directed[:, 1])

    @cached_property
    def neighbours(self) -> Lists:
        edges = np.r_[self.directed, self.bidirected]
        return Lists.of(self.n, edges.ravel(), edges[:, ::-1].ravel())

    def as_dag(self) -> Network:
        """For tools without `<->`: each such edge becomes a latent parent of its two ends."""
        added = np.arange(self.n, self.n + len(self.bidirected), dtype=np.int32)
        directed = np.r_[self.directed, np.c_[added.repeat(2), self.bidirected.ravel()]]
        return Network(self.name, self.n + len(added), directed, latent=np.r_[self.latent, added])

    def with_latents(self, rng: np.random.Generator) -> Network:
        """A tenth of the nodes made latent, unless the graph has latent nodes of its own."""
        if len(self.latent):
            return self
        return replace(self, latent=rng.choice(self.n, self.n // 10, replace=False))

    def with_bidirected(self, rng: np.random.Generator) -> Network:
        """A tenth of the directed edges made bidirected, and at least one."""
        turned, kept = np.split(rng.permutation(self.directed), [max(1, len(self.directed) // 10)])
        return replace(self, directed=kept, bidirected=np.r_[self.bidirected, turned])

    def renumbered(self, number: Array) -> Network:
        """Node v becomes `number[v]`."""
        arrays = self.directed, self.bidirected, self.latent
        return Network(self.name, self.n, *(number[array] for array in arrays))


def load(name: str, seed: int) -> Network:
    """A generated graph, a graph file, or a corpus network, with its nodes shuffled."""
    rng = np.random.default_rng(seed)
    if match := GENERATED.fullmatch(name):
        network = generate(match[1], int(match[2]), rng)
    else:
        network = read(name)
    if network.n - len(network.latent) < 2:
        raise Unavailable("the graph has no pair to ask about")
    return network.renumbered(rng.permutation(network.n).astype(np.int32))


def generate(shape: str, n: int, rng: np.random.Generator) -> Network:
    """Each node draws three parents: from all earlier nodes (wide), or from the last √n (deep)."""
    children = np.arange(1, n, dtype=np.int32)
    reach = children if shape == "wide" else np.minimum(children, math.isqrt(n))
    parents = children[:, None] - 1 - rng.integers(reach[:, None], size=(n - 1, 3), dtype=np.int32)
    parents.sort()
    distinct = np.diff(parents, prepend=np.int32(-1)) > 0
    edges = np.c_[parents[distinct], children.repeat(distinct.sum(axis=1))]
    return Network(f"{shape}-{n}", n, edges)


def read(name: str) -> Network:
    path = Path(name) if Path(name).is_file() else corpus_file(name)
    if path is None:
        raise Unavailable("no such file, generated graph or network in FASTSEP_CORPUS")
    g = fs.read(path)
    if g.kind not in ("dag", "admg") or g.selected:
        raise Unavailable("not a DAG or an ADMG without selection")
    directed, bidirected = (np.stack(g.structure.edges[t], axis=1) for t in ("->", "<->"))
    return Network(name, len(g.nodes), directed, bidirected, g.structure.marks["latent"])


def corpus_file(name: str) -> Path | None:
    root = os.environ.get("FASTSEP_CORPUS")
    paths = sorted(Path(root, "networks").rglob("*.csv*")) if root else []
    return next((path for path in paths if path.name.partition(".")[0] == name), None)
