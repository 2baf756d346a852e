"""Why adjustment fails, in words that the commands, the pictures and the service share."""

from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

from fastsep.algorithms.explanations import Cause, Finding, against_all, against_set
from fastsep.backend.query import ListingAnswer, NodeArgument, Options, Shape
from fastsep.core.names import Name, Nodes
from fastsep.core.sets import Chunk
from fastsep.core.spelling import spell_set, spell_side
from fastsep.core.structure import Structure
from fastsep.graph.kinds import CLASSES
from fastsep.queries.adjustment import is_amenable
from fastsep.queries.asking import GraphLike, structure_of
from fastsep.queries.closures import descendants
from fastsep.queries.functions import query
from fastsep.queries.paths import Path, path_of, spell_path, whose
from fastsep.queries.records import ADJUSTABLE, Effect, Exclude, Include, X, Y


class Reason(NamedTuple):
    """One reason why adjustment fails: its `cause`, a sentence, and the nodes or the path it names.

    The causes are "open_path", "forbidden", "latent", "excluded", "overlap", "not_amenable",
    "selection" and "feedback". If there is no effect to estimate, "no_causal_path" comes before
    them. In a cyclic graph a last reason, "inconclusive", says that the others prove nothing.
    """

    cause: str
    text: str
    nodes: tuple[Name, ...]
    path: Path | None


def _reasons(graph: Structure, options: Options, chunk: Chunk) -> Iterator[Reason]:
    for row in chunk.rows():
        finding = Finding(*row)
        if Cause.NO_CAUSAL_PATH.number in finding.cause:
            yield Reason(*Cause.NO_CAUSAL_PATH.value, (), None)
        yield _reason(graph, options, finding)


def _all_reasons(graph: Structure, options: Options, chunks: Iterable[Chunk]) -> list[Reason]:
    return [reason for chunk in chunks for reason in _reasons(graph, options, chunk)]


def _reason(graph: Structure, options: Options, finding: Finding) -> Reason:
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


_REASONS = ListingAnswer(
    Shape.LISTING, "reasons", _all_reasons, Finding._fields, Reason, _reasons, node_bytes=256
)


def has_causal_path(g: GraphLike, x: Nodes, y: Nodes) -> bool:
    """Whether a directed path leads from `x` to `y`: in a class of graphs, in some member."""
    graph = structure_of(g)
    outcomes = graph.names.at(graph.names.positions(y))
    if not outcomes.isdisjoint(descendants(g, x)):
        return True
    return graph.kind in CLASSES and not is_amenable(g, x, y)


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
