"""Why a set is no adjustment set, or why there is none: every cause that applies.

A class of graphs is examined in one of its members, which gives the class's verdict wherever the
effect is amenable. Selection nodes are examined as nodes that are given. Where feedback carries
the effect, that is the one cause: the other conditions presume that it does not.
"""

from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastsep.algorithms.links import Links
from fastsep.backend.costs import Costs
from fastsep.backend.job import Job
from fastsep.core.arrays import Bools
from fastsep.core.edges import flipped, mask_of, where
from fastsep.core.sets import Chunk, NodeSets

NO_EFFECT = "No causal path leads from the exposure to the outcome, so there is no effect."
_BELOW = "it is, or descends from, {source}."


class Cause(Enum):
    """Each one's public name and its words. It travels as its `number`, so new ones go last.

    The first release's clients fail on a number past `INCONCLUSIVE`, but read only the first number
    of a finding. So `NO_CAUSAL_PATH` travels as a second number of the first finding.
    """

    OVERLAP = "overlap", "It holds {nodes}, of the exposure or the outcome."
    LATENT = "latent", "It holds {nodes}, which is not observed."
    NOT_AMENABLE = (
        "not_amenable",
        "The {kind} does not settle whether a path from the exposure to the outcome is causal: "
        "its first edge may point back, or be confounded.",
    )
    FORBIDDEN_IN_SET = "forbidden", "{nodes} may not be adjusted for{whose}: " + _BELOW
    FORBIDDEN_SELECTED = "forbidden", "{nodes} biases the sample that it selects: " + _BELOW
    FORBIDDEN_EXPOSURE = "forbidden", "{nodes} is part of the exposure: " + _BELOW
    SELECTION = (
        "selection",
        "The outcome is associated with selection, apart from the effect: {path}",
    )
    OPEN_GIVEN_SET = "open_path", "It leaves a biasing path open{whose}: {path}"
    OPEN_GIVEN_ALL = (
        "open_path",
        "Adjusting for all that may help leaves a biasing path open{whose}: {path}",
    )
    EXCLUDED_ON_PATH = "excluded", "{nodes} is on it, but excluded."
    EXCLUDED_ELSEWHERE = "excluded", "{nodes} would block another path, but is excluded."
    UNMEASURED = "latent", "If {nodes} were measured, {z} would be an adjustment set."
    FEEDBACK = "feedback", "The effect passes through {nodes}, which feeds back into the exposure."
    INCONCLUSIVE = (
        "inconclusive",
        "This is no proof that adjustment fails: with feedback, the criterion is sufficient but "
        "not known to be necessary.",
    )
    NO_CAUSAL_PATH = "no_causal_path", NO_EFFECT

    @property
    def number(self) -> int:
        return list(Cause).index(self)


class Finding(NamedTuple):
    """A cause, the nodes that it concerns, a set that would work without it, and a path."""

    cause: list[int]
    sets: list[int]
    z: list[int]
    nodes: list[int]
    edges: list[int]


def against_set(job: Job) -> Iterator[Chunk]:
    """Why z does not adjust."""
    effect, z = _Effect(job), set(job.nodes("z").tolist())
    rest = z - effect.x - effect.y
    effect.note(Cause.OVERLAP, z - rest)
    effect.note(Cause.LATENT, rest & effect.latent)
    if not effect.note_feedback():
        effect.examine(rest)
        effect.note_path(Cause.OPEN_GIVEN_SET, rest)
    yield from effect.chunks()


def against_all(job: Job) -> Iterator[Chunk]:
    """Why no set that holds `include` and avoids `exclude` adjusts."""
    effect = _Effect(job)
    if not effect.note_feedback():
        _explain_failed_search(
            effect, *(set(job.nodes(name).tolist()) for name in ("include", "exclude"))
        )
    yield from effect.chunks()


def _explain_failed_search(effect: "_Effect", include: set[int], exclude: set[int]) -> None:
    effect.examine(include)
    # If any set works, all the permitted ancestors together do.
    include, ends = include - effect.forbidden, effect.x | effect.y
    ancestors = effect.member.ask("ancestors", x=ends | include | effect.selected).indices
    permitted = set(ancestors.tolist()) - effect.forbidden - effect.latent - exclude - ends
    if path := effect.note_path(Cause.OPEN_GIVEN_ALL, permitted):
        helpful = exclude - effect.forbidden - effect.latent
        needed = effect.fewest(effect.latent | exclude, include)
        effect.note(Cause.EXCLUDED_ON_PATH, _non_colliders(path) & helpful)
        effect.note(Cause.EXCLUDED_ELSEWHERE, needed & helpful - _non_colliders(path))
        effect.note(Cause.UNMEASURED, needed & effect.latent, needed)


class _Effect:
    """The effect in question, and the findings so far."""

    def __init__(self, job: Job) -> None:
        self.job, self.kind, graph = job, job.request.options["effect"], job.graph
        self.x, self.y = (set(job.nodes(name).tolist()) for name in ("x", "y"))
        self.latent, self.selected = (set(graph.marks[m].tolist()) for m in ("latent", "selected"))
        self.is_class = graph.kind not in ("dag", "admg", "cyclic")
        self.member = job
        if self.is_class or self.selected:
            self.member = job.on(replace(job.engine.member(), kind="admg").without("selected"))
        self.forbidden = self._forbidden()
        self.findings: list[Finding] = []

    def _forbidden(self) -> set[int]:
        if self.job.graph.kind != "cyclic":
            nodes = self.member.ask("forbidden_nodes", x=self.x, y=self.y, effect=self.kind)
        elif len(mediators := self.job.graph.edges["->"][1][self._is_first_edge()]):
            nodes = self.job.ask("descendants", x=mediators)
        else:
            return set()
        return set(nodes.indices.tolist())

    def note_feedback(self) -> bool:
        """Record the first steps of the effect that lead back to where they start, if any do."""
        if self.job.graph.kind != "cyclic":
            return False
        firsts = Links(
            len(self.job.graph.names), where(self.job.graph.edges["->"], self._is_first_edge())
        )
        x = sorted(self.x)
        above = self.job.ask("ancestors", x=NodeSets(x)).tolist()
        looping = {w for v, row in zip(x, above, strict=True) for w in firsts[v].intersection(row)}
        self.note(Cause.FEEDBACK, looping)
        return bool(looping)

    def note(self, cause: Cause, nodes: Set[int], would_work: Iterable[int] = ()) -> None:
        """Record a cause, unless there is no node that it is about."""
        if nodes:
            self.findings.append(Finding([cause.number], sorted(nodes), sorted(would_work), [], []))

    def examine(self, chosen: Set[int]) -> None:
        """Record the causes that adjusting for more nodes cannot remove."""
        if self.is_class and not self.job.ask("is_amenable", x=self.x, y=self.y)[0]:
            self.findings.append(Finding([Cause.NOT_AMENABLE.number], [], [], [], []))
        self.note(Cause.FORBIDDEN_IN_SET, self.forbidden & chosen)
        self.note(Cause.FORBIDDEN_SELECTED, self.forbidden & self.selected)
        self.note(Cause.FORBIDDEN_EXPOSURE, self.forbidden & self.x)
        if self.kind == "total" and (others := self.selected - self.forbidden):
            self._first_path(Cause.SELECTION, self._back_door_graph(), x=self.y, y=others)

    def note_path(self, cause: Cause, z: Set[int]) -> Finding | None:
        """Record a shortest biasing path that z leaves open, if there is one."""
        given = z | self.selected
        return self._first_path(
            cause, self.member, x=self.x, y=self.y, given=given, effect=self.kind
        )

    def _first_path(self, cause: Cause, job: Job, **question: str | Set[int]) -> Finding | None:
        if (chunk := next(job.ask("open_paths", None, **question), None)) is None:
            return None
        self.findings.append(Finding([cause.number], [], [], *next(chunk.rows())))
        return self.findings[-1]

    def _is_first_edge(self) -> Bools:
        """Whether each of the member's arrows starts a proper causal path."""
        graph = self.member.graph
        n, arrows = len(graph.names), graph.edges["->"]
        from_x = mask_of(n, list(self.x))[arrows[0]]
        leads_to_y = mask_of(n, Links(n, flipped(where(arrows, ~from_x))).reach(self.y))
        return from_x & leads_to_y[arrows[1]]

    def _back_door_graph(self) -> Job:
        graph = self.member.graph
        kept = where(graph.edges["->"], ~self._is_first_edge())
        return self.job.on(graph.with_edges("admg", {**graph.edges, "->": kept}))

    def fewest(self, barred: Set[int], include: Set[int]) -> set[int]:
        """An adjustment set with the fewest of the barred nodes, or else no nodes."""
        if not barred:
            return set()
        job = self.job.on(self.job.graph.without("latent"))
        costs = Costs(np.array(sorted(barred)), np.full(len(barred), float(len(job.graph.names))))
        question = {"x": self.x, "y": self.y, "include": include, "effect": self.kind}
        found = job.ask("find_adjustment_set", costs, method="minimum", **question)
        return set(found.sets.indices.tolist())

    def _lacks_causal_path(self) -> bool:
        """In a class, one member's answer holds for all only if the effect is amenable."""
        if any(finding.cause[0] == Cause.NOT_AMENABLE.number for finding in self.findings):
            return False
        return self.y.isdisjoint(self.member.ask("descendants", x=self.x).indices.tolist())

    def chunks(self) -> Iterator[Chunk]:
        """The findings, as a listing."""
        plain = (Cause.OVERLAP.number, Cause.LATENT.number)
        if self.job.graph.kind == "cyclic" and any(f.cause[0] not in plain for f in self.findings):
            self.findings.append(Finding([Cause.INCONCLUSIVE.number], [], [], [], []))
        if self.findings and self._lacks_causal_path():
            self.findings[0].cause.append(Cause.NO_CAUSAL_PATH.number)
        if self.findings:
            columns = map(NodeSets.from_rows, zip(*self.findings, strict=True))
            yield Chunk(**dict(zip(Finding._fields, columns, strict=True)))


def _non_colliders(path: Finding) -> set[int]:
    # The steps are numbered as "->", "<-" and "<->".
    turns = zip(path.nodes[1:-1], pairwise(path.edges), strict=True)
    return {v for v, (into, out) in turns if into == 1 or out == 0}
