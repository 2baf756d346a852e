"""Why a set is no adjustment set, or why there is none."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise

import fastsep as fs
from fastsep.algorithms.equivalence.classes import member_of
from fastsep.cli import options
from fastsep.cli.output import in_order
from fastsep.core.names import Name
from fastsep.core.spelling import spell_set, spell_side
from fastsep.core.structure import Structure
from fastsep.graph.kinds import CLASSES
from fastsep.queries.asking import GraphLike
from fastsep.queries.paths import spell_path, whose


@dataclass
class Reason:
    """One cause of a "no", and the keys of its JSON."""

    cause: str
    text: str
    nodes: list[Name] = field(default_factory=list)
    path: dict[str, object] | None = None


@dataclass
class Inquiry:
    """The effect in question. `g` answers for `graph`, here or on `server`."""

    graph: fs.Graph
    g: GraphLike
    server: str | None
    x: list[Name]
    y: list[Name]
    effect: str

    def against_set(self, z: list[Name]) -> list[Reason]:
        """Why `z` does not adjust."""
        if ends := set(z) & {*self.x, *self.y}:
            return [self._about("overlap", ends, "It holds {}, of the exposure or the outcome.")]
        if latent := self.graph.latent.intersection(z):
            return [self._about("latent", latent, "It holds {}, which is not observed.")]
        with options.answering(self._plain(), self.server) as plain:
            forbidden = fs.forbidden_nodes(plain, self.x, self.y, effect=self.effect)
            if reason := self._unamenable() or self._forbidding(forbidden, z):
                return [reason]
            path = self._open_path(plain, z)
        return [self._shown(path, "It leaves a biasing path open") if path else _BIASED]

    def against_all(self, include: list[Name], exclude: list[Name]) -> list[Reason]:
        """Why no set within the bounds adjusts."""
        with options.answering(self._plain(), self.server) as plain:
            forbidden = fs.forbidden_nodes(plain, self.x, self.y, effect=self.effect)
            if reason := self._unamenable() or self._forbidding(forbidden, include):
                return [reason]
            # If any set works, all the permitted ancestors together do.
            area = fs.ancestors(plain, [*self.x, *self.y, *include, *self.graph.selected])
            barred = forbidden | self.graph.latent | {*exclude, *self.x, *self.y}
            path = self._open_path(plain, area - barred)
        if path is None:
            return [_BIASED]
        reasons = [self._shown(path, "Adjusting for all that may help leaves a biasing path open")]
        if excluded := _blockers(path).intersection(exclude) - forbidden - self.graph.latent:
            reasons.append(self._about("excluded", excluded, "{} is on it, but excluded."))
        return reasons + self._to_measure(include, exclude)

    def _plain(self) -> fs.Graph:
        """The graph, or a member of its class, as an ADMG without marks of selection."""
        return _unmarked(replace(member_of(self.graph.structure), kind="admg"), "selected")

    def _unamenable(self) -> Reason | None:
        if self.graph.kind not in CLASSES or fs.is_amenable(self.g, self.x, self.y):
            return None
        return Reason(
            "not_amenable",
            f"The {self.graph.kind.upper()} does not settle whether a path from the exposure to "
            "the outcome is causal: its first edge may point back, or be confounded.",
        )

    def _forbidding(self, forbidden: frozenset[Name], chosen: list[Name]) -> Reason | None:
        source = "the outcome" if self.effect == "direct" else "a node on a causal path"
        for nodes, role in (
            (chosen, "may not be adjusted for"),
            (self.graph.selected, "biases the sample that it selects"),
            (self.x, "is part of the exposure"),
        ):
            if found := forbidden.intersection(nodes):
                return self._about(
                    "forbidden", found, f"{{}} {role}: it is, or descends from, {source}."
                )
        return None

    def _open_path(self, plain: GraphLike, z: Iterable[Name]) -> fs.Path | None:
        given = self.graph.selected.union(z)
        return next(fs.open_paths(plain, self.x, self.y, given, effect=self.effect), None)

    def _to_measure(self, include: list[Name], exclude: list[Name]) -> list[Reason]:
        """The fewest latent nodes that would allow a set, if any would."""
        if not (latent := self.graph.latent):
            return []
        costs = dict.fromkeys(latent, len(self.graph.nodes))
        with options.answering(_unmarked(self.graph.structure, "latent"), self.server) as g:
            found = fs.find_adjustment_set(
                g, self.x, self.y, include=include, exclude=exclude, effect=self.effect,
                method="minimum", costs=costs,
            )  # fmt: skip
        if found is None:
            return []
        whole = spell_set(in_order(self.graph.structure.names, found))
        reason = self._about("latent", found & latent, "If {} were measured, ")
        return [replace(reason, text=f"{reason.text}{whole} would be an adjustment set.")]

    def _about(self, cause: str, nodes: Iterable[Name], text: str) -> Reason:
        ordered = in_order(self.graph.structure.names, nodes)
        return Reason(cause, text.format(spell_side(ordered)), ordered)

    def _shown(self, path: fs.Path, text: str) -> Reason:
        return Reason(
            "open_path", f"{text}{whose(self.graph.kind)}: {spell_path(path)}", [], path._asdict()
        )


_BIASED = Reason("selection", "The outcome is associated with selection, apart from the effect.")


def _unmarked(structure: Structure, mark: str) -> fs.Graph:
    marks = {**structure.marks, mark: structure.marks[mark][:0]}
    return fs.Graph.from_structure(replace(structure, marks=marks))


def _blockers(path: fs.Path) -> set[Name]:
    """The inner nodes that are no colliders."""
    turns = zip(path.nodes[1:-1], pairwise(path.edges), strict=True)
    return {v for v, (into, out) in turns if not (into.endswith(">") and out.startswith("<"))}
