"""Where a graph contradicts background knowledge."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fastsep.core.constraints import Constraints
from fastsep.core.edges import Ends, among, distinct, flipped, pairs_of, where
from fastsep.core.names import Name, Names, show
from fastsep.core.structure import Structure

_MOST_IN_A_MESSAGE = 50


class Conflict(NamedTuple):
    """The arrow u -> v is `"required"` or `"forbidden"`, but for some `cause` cannot be so."""

    u: Name
    v: Name
    rule: str
    cause: str

    def __str__(self) -> str:
        arrow = f"{show(self.u)} -> {show(self.v)}"
        if self.rule == "required":
            return f"no DAG fits {arrow}: {self.cause}"
        return f"{arrow} is forbidden, but {self.cause}"


def conflicts_of(
    before: Structure, after: Structure, constraints: Constraints, names: Names
) -> Iterator[tuple[int, Conflict]]:
    """What still contradicts the knowledge `after` all that fits was applied, with its member.

    The graphs and the constraints may be those of a union of members on the nodes `names`.
    """
    drawn, arrows = before.edges["->"], after.edges["->"]
    unmet = distinct(where(constraints.required, ~among(constraints.required, arrows)))
    is_reversed, was_reversed = among(flipped(unmet), arrows), among(flipped(unmet), drawn)
    # An arrow whose reverse is required is named once, as that requirement.
    barred = distinct(where(arrows, constraints.forbids(arrows) & ~among(arrows, flipped(unmet))))
    was_drawn, lines = among(barred, drawn), after.edges["--"]
    found: list[tuple[str, str, Ends]] = [
        ("required", "there is no edge", where(unmet, ~is_reversed)),
        ("required", "the edge points the other way", where(unmet, was_reversed)),
        (
            "required",
            "other knowledge reverses the edge",
            where(unmet, is_reversed & ~was_reversed),
        ),
        ("forbidden", "the graph has that arrow", where(barred, was_drawn)),
        ("forbidden", "other knowledge implies that arrow", where(barred, ~was_drawn)),
        (
            "forbidden",
            "the graph has that edge, and its reverse is forbidden too",
            distinct(where(lines, constraints.forbids(lines))),
        ),
    ]
    n = len(names)
    for rule, cause, ends in found:
        for u, v in pairs_of(ends):
            yield u // n, Conflict(names.nodes[u % n], names.nodes[v % n], rule, cause)


def refusal(conflicts: Sequence[Conflict]) -> str:
    """The message of the error for some conflicts."""
    texts = list(map(str, conflicts[:_MOST_IN_A_MESSAGE]))
    if len(conflicts) > len(texts):
        texts.append(f"and {len(conflicts) - len(texts):,} more")
    return (
        f"the known arrows contradict the graph: {'; '.join(texts)}. "
        'With on_conflict="skip" (or --skip-conflicts), what fits is applied and the rest is listed'
    )
