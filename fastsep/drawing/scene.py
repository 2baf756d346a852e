"""A question and its answer, as the things that a picture highlights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from fastsep.algorithms.explanations import NO_EFFECT
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Name, Nodes
from fastsep.core.names import show as quoted
from fastsep.core.structure import UNCHECKED, Structure
from fastsep.drawing.moral import anterior_graph, shortest_path
from fastsep.queries.adjustment import find_adjustment_set
from fastsep.queries.asking import GraphLike
from fastsep.queries.explanations import (
    Reason,
    has_causal_path,
    why_no_adjustment,
    why_not_adjustment_set,
)
from fastsep.queries.paths import Path, open_paths, whose
from fastsep.queries.separation import is_separated

Show = Literal["separation", "bias", "adjustment", "roles"]
SHOWS = get_args(Show)


@dataclass(frozen=True)
class Scene:
    """A graph with a question on it. Nodes are named, as the graph drawn may be another."""

    graph: Structure
    x: Sequence[Name]
    y: Sequence[Name]
    given: Sequence[Name]
    is_marked: bool  # whether the question is the one that the graph's marks ask
    paths: Sequence[Path] = ()  # those that the captions speak of
    named: Sequence[Name] = ()  # the other nodes that they speak of
    adjusts: bool = False  # whether `given` is a valid adjustment set
    is_moral: bool = False  # whether the moral graph of `graph` is drawn in its place
    verdict: str = ""  # the caption that answers the question
    captions: list[str] = field(default_factory=list)

    def saying(self, verdict: str, path: Path | None = None, why: Sequence[Reason] = ()) -> Scene:
        """The scene with a verdict, the path that it speaks of, and the reasons beside that one."""
        member = whose(self.graph.kind) if path and not self.is_moral else ""
        reasons = [each for each in why if each.cause != "no_causal_path"]
        texts = [each.text for each in reasons if not each.path or each.path != path]
        paths = filter(None, [path, *(each.path for each in reasons)])
        return replace(
            self,
            verdict=f"{verdict}{member}.",
            captions=[*self.captions, f"{verdict}{member}.", *texts],
            paths=list(dict.fromkeys(paths)),
            named=[name for each in reasons for name in each.nodes],
        )


def answered(g: GraphLike, scene: Scene, show: str | None, moral: bool) -> Scene:
    """The scene with what `draw` was asked to show."""
    if show is None and scene.graph.kind == UNCHECKED:
        show = "roles"
    if show is None:
        has_effects = scene.graph.kind not in ("chain", "undirected")
        from_marks = scene.is_marked and has_effects and not moral
        show = ("bias" if from_marks else "separation") if scene.x and scene.y else "roles"
    if show not in SHOWS:
        raise InvalidQuery(f"show must be one of {', '.join(SHOWS)}, not {quoted(show)}")
    if show != "roles" and not (scene.x and scene.y):
        raise InvalidQuery(f"to show {show}, name x and y, or mark an exposure and an outcome")
    if moral:
        return _moral(g, scene, show)
    if show == "separation":
        return _separation(g, scene)
    if show == "roles":
        return scene
    scene = _bias(g, scene) if show == "bias" else _adjustment(g, scene)
    if has_causal_path(g, scene.x, scene.y):
        return scene
    return replace(scene, captions=[NO_EFFECT, *scene.captions])


def scene_of(graph: Structure, x: Nodes | None, y: Nodes | None, given: Nodes | None) -> Scene:
    """The question, with no answer yet."""
    # The diagram's marks are the defaults only if the caller names neither x nor y.
    own = x is None and y is None
    roles = []
    for nodes, mark in ((x, "exposure"), (y, "outcome"), (given, "adjusted")):
        marked = graph.marks[mark].tolist() if own else []
        positions = marked if nodes is None else sorted(set(graph.names.positions(nodes)))
        roles.append([graph.names.nodes[v] for v in positions])
    return Scene(graph, roles[0], roles[1], roles[2], own)


def _separation(g: GraphLike, scene: Scene) -> Scene:
    return _with_open_path(scene, next(open_paths(g, scene.x, scene.y, scene.given), None))


def _with_open_path(scene: Scene, path: Path | None) -> Scene:
    return scene.saying("Not separated: the thick path is open" if path else "Separated", path)


def _bias(g: GraphLike, scene: Scene) -> Scene:
    if not (reasons := why_not_adjustment_set(g, scene.x, scene.y, scene.given)):
        verdict = "The adjustment set is valid" if scene.given else "No adjustment is needed"
        return replace(scene, adjusts=True).saying(verdict)
    path = next((each.path for each in reasons if each.cause == "open_path"), None)
    if reasons[-1].cause == "inconclusive":
        shown = ": the thick path is open, and is not causal" if path else ""
        return scene.saying(f"Not shown to be unbiased{shown}", path, reasons)
    if path:
        return scene.saying("Biased: the thick path is open, and is not causal", path, reasons)
    verdict = "The adjustment set is not valid" if scene.given else "No valid adjustment"
    return scene.saying(f"{verdict}, though no biasing path is open", why=reasons)


def _adjustment(g: GraphLike, scene: Scene) -> Scene:
    found = find_adjustment_set(g, scene.x, scene.y, include=scene.given)
    if found is None:
        verdict = f"No adjustment set {'holds the given nodes' if scene.given else 'exists'}"
        if scene.graph.kind == "cyclic":
            verdict = f"No adjustment set was found{' with the given nodes' if scene.given else ''}"
        return scene.saying(
            verdict, why=why_no_adjustment(g, scene.x, scene.y, include=scene.given)
        )
    verdict = f"A minimal adjustment set{' that holds the given nodes' if scene.given else ''}"
    scene = replace(scene, given=sorted(found, key=scene.graph.names.position), adjusts=True)
    return scene.saying(verdict if found else "No adjustment is needed")


def _moral(g: GraphLike, scene: Scene, show: str) -> Scene:
    if show not in ("separation", "roles"):
        raise InvalidQuery(f"the moral graph shows separation, and not {show}")
    within = [*scene.x, *scene.y, *scene.given]
    title = "The moral graph of the question's ancestors" if within else "The moral graph"
    scene = replace(scene, graph=anterior_graph(g, within), is_moral=True).saying(title)
    if show == "roles":
        return scene
    if is_separated(g, scene.x, scene.y, scene.given):
        return _with_open_path(scene, None)
    x, y, given = map(set, (scene.x, scene.y, scene.given))
    return _with_open_path(scene, shortest_path(scene.graph, x, y, given))
