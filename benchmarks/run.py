"""The settings of one run, and the cross-check that stands before every reported time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np

from benchmarks import networks
from benchmarks.networks import Network, Unavailable
from benchmarks.peers import PEERS
from benchmarks.timing import TimedOut, Timing
from benchmarks.workloads import Row

T = TypeVar("T")
# A row of a table: numbers, or text in the place of one. "details" goes only to the JSON.
Record: TypeAlias = dict[str, Any]
# From this size, a peer's time grows at least as fast as the graph.
_LINEAR_FROM = 10_000
_FEWEST_CALLS = 4
# The largest graphs have no figure without these, so they get longer.
_CHECKERS = ("Bayes-ball", "ciflypy")


class Disagreement(Exception):
    """Two tools gave different answers, so no time of theirs means anything."""


@dataclass
class Run:
    graphs: Sequence[str]
    peers: Sequence[str]
    seed: int
    timeout: float
    tiny: bool
    # For each (peer, task, generated shape), the size past which the peer would time out.
    _outgrown: dict[tuple[str, str, str], float] = field(default_factory=dict)

    @property
    def budget(self) -> float:
        """The seconds for which a tool that takes one question a call is kept asking."""
        return self.sized(0.25, tiny=0.01)

    def sized(self, full: T, tiny: T) -> T:
        return tiny if self.tiny else full

    def rng(self) -> np.random.Generator:
        """The same stream at each call, so that a row does not depend on the rows before it."""
        return np.random.default_rng([self.seed, 1])

    def each_graph(
        self, usual: Sequence[str], measure: Callable[[Network], Iterable[Record]]
    ) -> Iterator[Record]:
        """The records of the graphs that the user named, or else of the usual ones."""
        for name in self.graphs or self.sized(usual, tiny=["wide-12", "deep-16"]):
            try:
                network = networks.load(name, self.seed)
                for record in measure(network):
                    yield {"graph": name, "nodes": network.n, **record}
            except Unavailable as reason:
                yield {"graph": name, "note": str(reason)}

    def ask(
        self, peer: str, network: Network, task: str, rows: Sequence[Row], expected: Sequence[Any]
    ) -> Timing:
        """A peer's timing on the first of the rows, once its answers equal the expected ones."""
        if peer not in self.peers:
            raise Unavailable("left out")
        generated = networks.GENERATED.fullmatch(network.name)
        key = peer, task, generated[1] if generated else network.name
        if network.n > self._outgrown.get(key, network.n):
            raise Unavailable("not tried")
        timeout = self.timeout * (6 if peer in _CHECKERS else 1)
        try:
            timing = PEERS[peer].run(network, task, rows, self.budget, timeout)
        except TimedOut:
            self._outgrown[key] = network.n
            raise
        if network.n >= _LINEAR_FROM:
            self._outgrown[key] = network.n * timeout / (_FEWEST_CALLS * timing.seconds)
        cross_check(f"{peer}, {task} in {network.name}", rows, timing.answers, expected)
        return timing

    def verify(
        self, peer: str, network: Network, task: str, rows: Sequence[Row], expected: Sequence[Any]
    ) -> Timing:
        """`ask`, for a figure that this one peer vouches for."""
        try:
            return self.ask(peer, network, task, rows, expected)
        except Unavailable as reason:
            raise Unavailable(f"no time, as {peer} could not check it: {reason}") from None


def cross_check(
    who: str, rows: Sequence[Row], answers: Sequence[Any], expected: Sequence[Any]
) -> None:
    for row, answer, wanted in zip(rows, answers, expected, strict=False):
        if answer != wanted:
            raise Disagreement(f"{who}: {row} gives {answer}, but {wanted} in fastsep's batch")
