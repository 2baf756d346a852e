"""Beyond adjustment: front doors, instruments, the g-formula, do-calculus, and all in one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from fastsep import catalog
from fastsep.backend import GraphLike, backend_of
from fastsep.core.names import Name, Nodes
from fastsep.core.sets import Instruments, SetAnswers
from fastsep.formula import Formula, Hedge
from fastsep.request import require_order


class Instrument(NamedTuple):
    """A node that is an instrument once `given` is conditioned on."""

    node: Name
    given: frozenset[Name]


def identify(g: GraphLike, x: Nodes, y: Nodes, given: Nodes = ()) -> Formula | Hedge:
    """P(y | do(x), given) in terms of the observed distribution, or the proof that there is no way.

    The formula is from the first method that applies: adjustment, the front door, the g-formula,
    or the ID algorithm, which is complete (Shpitser and Pearl 2006). All three sets must be
    observed.

    >>> import fastsep as fs
    >>> print(identify(fs.Graph([("X", "M"), ("M", "Y")], bidirected=[("X", "Y")]), "X", "Y"))
    P(Y | do(X)) = Σ_{M} P(M | X) Σ_{X'} P(Y | X', M) P(X')
    >>> print(identify(fs.Graph([("X", "Y")], bidirected=[("X", "Y")]), "X", "Y"))
    P(Y | do(X)) is not identifiable: {Y} and {X, Y} form a hedge
    """
    backend = backend_of(g)
    return backend.identify(backend.request(catalog.IDENTIFY, (x, y, given), {}))


def is_frontdoor_set(g: GraphLike, x: Nodes, y: Nodes, z: Nodes) -> bool:
    """Whether `z` meets the front-door criterion (Pearl 1995).

    `z` is observed and meets every directed path from `x` to `y`. No path from `x` to `z` is open
    once the edges out of `x` are deleted, and `x` blocks every path from `z` to `y` once the
    edges out of `z` are.

    >>> import fastsep as fs
    >>> g = fs.Graph([("X", "M"), ("M", "Y")], bidirected=[("X", "Y")])
    >>> is_frontdoor_set(g, "X", "Y", "M"), is_frontdoor_set(g, "X", "Y", [])
    (True, False)
    """
    return backend_of(g).ask(catalog.IS_FRONTDOOR_SET, (x, y, z), {}) is not None


def find_frontdoor_set(
    g: GraphLike,
    x: Nodes,
    y: Nodes,
    *,
    include: Nodes = (),
    exclude: Nodes = (),
    method: str = "minimal",
) -> frozenset[Name] | None:
    """A front-door set that holds `include` and avoids `exclude`, or None if there is none.

    It takes linear time (Wienöbst, van der Zander and Liśkiewicz 2024).

    - `"minimal"`: no smaller subset that holds `include` is a front-door set.
    - `"maximal"`: the one that holds all the others.

    If no directed path leads from `x` to `y`, the empty set is an answer, so compare with None.

    >>> import fastsep as fs
    >>> g = fs.Graph([("X", "A"), ("A", "B"), ("B", "Y")], bidirected=[("X", "Y")])
    >>> find_frontdoor_set(g, "X", "Y"), sorted(find_frontdoor_set(g, "X", "Y", method="maximal"))
    (frozenset({'B'}), ['A', 'B'])
    """
    nodes = (x, y, include, exclude)
    return backend_of(g).ask(catalog.FIND_FRONTDOOR_SET, nodes, {"method": method})


def is_instrument(g: GraphLike, x: Nodes, y: Nodes, z: Nodes, given: Nodes = ()) -> bool:
    """Whether Cov(z, y | given) / Cov(z, x | given) is the total effect in linear models.

    `x`, `y` and `z` are one node each. `z` and `given` are observed and not forbidden, `z` is
    connected to `x`, and it is separated from `y` once the first edges of the causal paths are
    deleted (Henckel, Buttenschoen and Maathuis 2024).

    >>> import fastsep as fs
    >>> g = fs.Graph([("Z", "X"), ("X", "Y"), ("C", "Z"), ("C", "Y")], bidirected=[("X", "Y")])
    >>> is_instrument(g, "X", "Y", "Z"), is_instrument(g, "X", "Y", "Z", given="C")
    (False, True)
    """
    return backend_of(g).ask(catalog.IS_INSTRUMENT, (x, y, z, given), {}) is not None


def instruments(g: GraphLike, x: Nodes, y: Nodes) -> Iterator[Instrument]:
    """The instruments for the effect of `x` on `y`, lazily, each with one conditioning set.

    A node is listed if some ancestors of it and `y` make it an instrument, and so the list is
    empty only if no instrument exists (van der Zander, Textor and Liśkiewicz 2015). Other sets
    may work too, also for nodes that are not listed: `is_instrument` tests them.

    >>> import fastsep as fs
    >>> g = fs.Graph([("Z", "X"), ("X", "Y"), ("C", "Z"), ("C", "Y")], bidirected=[("X", "Y")])
    >>> list(instruments(g, "X", "Y"))
    [Instrument(node='Z', given=frozenset({'C'}))]
    """
    backend = backend_of(g)
    names, request = backend.names, backend.request(catalog.INSTRUMENTS, (x, y), {})
    return (
        Instrument(names.nodes[node], names.at(given))
        for chunk in cast(Iterator[Instruments], backend.stream(request))
        for node, given in zip(chunk.z.indices.tolist(), chunk.given.tolist(), strict=True)
    )


def is_sequential_backdoor(g: GraphLike, x: Nodes, y: Nodes, history: Sequence[Name]) -> bool:
    """Whether the g-formula over `history` gives the effect of `x` on `y` (Pearl and Robins 1995).

    `history` has the treatments `x` and some covariates in order of time, and ends with a
    treatment. It is observed, and nothing in it is an effect of a later treatment. What comes
    before each treatment separates it from `y`, once the edges out of it and into later
    treatments are deleted.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "L"), ("L", "B"), ("L", "R"), ("A", "R"), ("B", "R")])
    >>> is_sequential_backdoor(g, {"A", "B"}, "R", ["A", "L", "B"])
    True
    """
    nodes = (x, y, require_order("history", history))
    return backend_of(g).ask(catalog.IS_SEQUENTIAL_BACKDOOR, nodes, {}) is not None


def find_sequential_backdoor(
    g: GraphLike, x: Name | Sequence[Name], y: Nodes, *, exclude: Nodes = ()
) -> tuple[Name, ...] | None:
    """A history for `is_sequential_backdoor` that has the treatments in the order of `x`.

    None if that order has none, though another may. Each treatment follows a minimal set of new
    covariates, none of which is in `exclude`.

    >>> import fastsep as fs
    >>> g = fs.Graph([("A", "L"), ("L", "B"), ("L", "R"), ("A", "R"), ("B", "R")])
    >>> find_sequential_backdoor(g, ["A", "B"], "R")
    ('A', 'L', 'B')
    """
    backend, nodes = backend_of(g), (require_order("x", x), y, exclude)
    request = backend.request(catalog.FIND_SEQUENTIAL_BACKDOOR, nodes, {})
    answers = cast(SetAnswers, backend.answer_one(request))
    history = tuple(backend.names.nodes[v] for v in answers.sets.indices.tolist())
    return history if answers.found[0] else None


def do_rule_applies(
    g: GraphLike, x: Nodes, y: Nodes, given: Nodes = (), *, rule: int, do: Nodes = ()
) -> bool:
    """Whether a rule of do-calculus (Pearl 1995) applies to `x`, with `do` set and `given` seen.

    1. Seeing `x` does not matter: P(y | do(do), x, given) = P(y | do(do), given).
    2. Setting `x` is like seeing it: P(y | do(do, x), given) = P(y | do(do), x, given).
    3. Setting `x` does not matter: P(y | do(do, x), given) = P(y | do(do), given).

    The four sets must be disjoint, and may hold latent nodes.

    >>> import fastsep as fs
    >>> g = fs.Graph([("C", "X"), ("C", "Y"), ("X", "Y")])
    >>> do_rule_applies(g, "X", "Y", rule=2), do_rule_applies(g, "X", "Y", "C", rule=2)
    (False, True)
    """
    nodes = (x, y, given, do)
    return backend_of(g).ask(catalog.DO_RULE_APPLIES, nodes, {"rule": str(rule)}) is not None
