"""Instruments, for the effect of one node on another in a linear model."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from fastsep.backend.query import NodeArgument, Options
from fastsep.core.names import Name, Nodes
from fastsep.core.structure import Structure
from fastsep.queries.asking import GraphLike
from fastsep.queries.functions import query
from fastsep.queries.records import UNSELECTED, Exclude, Given, Include, listing, verdict

_X = Annotated[Nodes, NodeArgument(required=True, single=True)]
_Y = Annotated[Nodes, NodeArgument(required=True, single=True, apart_from=("x",))]
_Z = Annotated[Nodes, NodeArgument(single=True, apart_from=("x", "y"))]


class Instrument(NamedTuple):
    """A node that is an instrument once `given` is conditioned on."""

    node: Name
    given: frozenset[Name]


@query(verdict(), UNSELECTED, rpc="TestInstruments", kernels="criteria.instruments:IS_INSTRUMENT")
def is_instrument(g: GraphLike, x: _X, y: _Y, z: _Z, given: Given = ()) -> bool:
    """Whether Cov(z, y | given) / Cov(z, x | given) is the total effect in linear models.

    `x`, `y` and `z` are one node each. `z` and `given` are observed and not forbidden, `z` is
    connected to `x`, and it is separated from `y` once the first edges of the causal paths are
    deleted (Henckel, Buttenschoen and Maathuis 2024).

    >>> import fastsep as fs
    >>> g = fs.Graph([("Z", "X"), ("X", "Y"), ("C", "Z"), ("C", "Y")], bidirected=[("X", "Y")])
    >>> fs.is_instrument(g, "X", "Y", "Z"), fs.is_instrument(g, "X", "Y", "Z", given="C")
    (False, True)
    >>> fs.batch.is_instrument(g, "X", "Y", "Z", [[], ["C"]])
    array([False,  True])
    """


def _instrument(graph: Structure, options: Options, z: list[int], given: list[int]) -> Instrument:
    return Instrument(graph.names.nodes[z[0]], graph.names.at(given))


@query(
    listing("instruments", Instrument, ("z", "given"), _instrument),
    UNSELECTED,
    rpc="ListInstruments",
    run="engine.drivers.instruments:instruments",
)
def instruments(
    g: GraphLike, x: _X, y: _Y, *, include: Include = (), exclude: Exclude = ()
) -> Iterator[Instrument]:
    """The instruments for the effect of `x` on `y`, lazily, each with one conditioning set.

    Those with the fewest edges between them and `x` come first. Each set holds `include`. A node
    of `exclude` is in no set and is no instrument, as if latent.

    A node is listed if it is an instrument given some of the ancestors of itself, `y` and
    `include`. So the list is empty only if no instrument exists (van der Zander, Textor and
    Liśkiewicz 2015). Other sets may work too, also for nodes that are not listed: `is_instrument`
    tests them.

    >>> import fastsep as fs
    >>> g = fs.Graph([("Z", "X"), ("X", "Y"), ("C", "Z"), ("C", "Y")], bidirected=[("X", "Y")])
    >>> list(instruments(g, "X", "Y"))
    [Instrument(node='Z', given=frozenset({'C'}))]
    >>> g = fs.Graph([("U", "Y"), ("U", "W"), ("W", "Z"), ("Z", "X"), ("X", "Y")])
    >>> list(instruments(g, "X", "Y", exclude="U"))
    [Instrument(node='Z', given=frozenset({'W'}))]
    """
