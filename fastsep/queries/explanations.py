"""Why adjustment fails, in words that the commands, the pictures and the service share."""

from typing import Annotated, NamedTuple

from fastsep.algorithms.explanations import Cause, Finding, against_all, against_set
from fastsep.backend.query import NodeArgument, Options
from fastsep.core.names import Name, Nodes
from fastsep.core.spelling import spell_set, spell_side
from fastsep.core.structure import Structure
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import query
from fastsep.queries.paths import Path, path_of, spell_path, whose
from fastsep.queries.records import (
    ADJUSTABLE,
    Effect,
    Exclude,
    Include,
    X,
    Y,
    at_once,
    listing,
)


class Reason(NamedTuple):
    """One reason why adjustment fails: its `cause`, a sentence, and the nodes or the path it names.

    The causes are "open_path", "forbidden", "latent", "excluded", "overlap", "not_amenable",
    "selection" and "feedback". In a cyclic graph a last reason, "inconclusive", says that the
    others prove nothing.
    """

    cause: str
    text: str
    nodes: tuple[Name, ...]
    path: Path | None


def _reason(graph: Structure, options: Options, *row: list[int]) -> Reason:
    finding = Finding(*row)
    cause, words = list(Cause)[finding.cause[0]].value
    nodes, z = ([graph.names.nodes[v] for v in each] for each in (finding.sets, finding.z))
    path = path_of(graph, options, finding.nodes, finding.edges) if finding.nodes else None
    text = words.format(
        nodes=spell_side(nodes),
        z=spell_set(z),
        path=path and spell_path(path),
        kind=graph.kind.upper(),
        whose=whose(graph.kind),
        source="the outcome" if options["effect"] == "direct" else "a node on a causal path",
    )
    return Reason(cause, text, tuple(nodes), path)


_REASONS = at_once(listing("reasons", Reason, Finding._fields, _reason), node_bytes=256)


@query(_REASONS, ADJUSTABLE, rpc="ListReasonsAgainstSet", run=against_set)
def why_not_adjustment_set(
    g: GraphLike, x: X, y: Y, z: Annotated[Nodes, NodeArgument()], *, effect: Effect = "total"
) -> list[Reason]:
    """Every reason why `z` is no adjustment set for the effect of `x` on `y`; none if it is one.

    Each condition of `is_adjustment_set` that fails is a reason. Of the biasing paths, a shortest
    one is given, and `open_paths` lists the rest. Here `z` may hold nodes of `x` and `y`.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "M"), ("M", "Y")])
    >>> for reason in why_not_adjustment_set(g, "X", "Y", "M"):
    ...     print(reason.text)
    M may not be adjusted for: it is, or descends from, a node on a causal path.
    It leaves a biasing path open: X <- C -> Y
    """


@query(_REASONS, ADJUSTABLE, rpc="ListReasonsAgainstAdjustment", run=against_all)
def why_no_adjustment(
    g: GraphLike,
    x: X,
    y: Y,
    *,
    include: Include = (),
    exclude: Exclude = (),
    effect: Effect = "total",
) -> list[Reason]:
    """Every reason why no adjustment set holds `include` and avoids `exclude`; none if one does.

    Where measuring latent nodes or allowing excluded ones would help, the fewest such are named.

    >>> import fastsep as fs
    >>> g = fs.Graph([("U", "X"), ("U", "Y"), ("X", "Y")], latent="U")
    >>> [(reason.cause, reason.nodes) for reason in why_no_adjustment(g, "X", "Y")]
    [('open_path', ()), ('latent', ('U',))]
    """
