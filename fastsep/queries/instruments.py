"""Instruments, for the effect of one node on another in a linear model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Unpack, cast

from fastsep.core.arguments import Rows
from fastsep.core.arrays import Bools
from fastsep.core.loading import late
from fastsep.core.names import Name, Nodes
from fastsep.core.query import Options, Query
from fastsep.core.structure import Structure
from fastsep.queries.asking import GraphLike, Running, ask, ask_rows, in_batch
from fastsep.queries.records import GIVEN, UNSELECTED, X, Y, Z, lazily, listing, verdict

_X, _Y, _Z = (replace(column, single=True) for column in (X, Y, Z))


class Instrument(NamedTuple):
    """A node that is an instrument once `given` is conditioned on."""

    node: Name
    given: frozenset[Name]


IS_INSTRUMENT = Query(
    "is_instrument",
    (_X, _Y, _Z, GIVEN),
    verdict(),
    UNSELECTED,
    rpc="TestInstruments",
    kernels="fastsep.kernels.criteria.instruments:IS_INSTRUMENT",
)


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
    return ask(g, IS_INSTRUMENT, x, y, z, given)


@in_batch
def batch_is_instrument(
    g: GraphLike, x: Rows, y: Rows, z: Rows, given: Rows | None = None, **running: Unpack[Running]
) -> Bools:
    """`fastsep.is_instrument` for each row.

    >>> import fastsep as fs
    >>> fs.batch.is_instrument(fs.Graph([("Z", "X"), ("X", "Y"), ("C", "Y")]), "X", "Y", ["Z", "C"])
    array([ True, False])
    """
    return cast(Bools, ask_rows(g, IS_INSTRUMENT, running, x, y, z, given))


def _instrument(graph: Structure, options: Options, z: list[int], given: list[int]) -> Instrument:
    return Instrument(graph.names.nodes[z[0]], graph.names.at(given))


INSTRUMENTS = Query(
    "instruments",
    (_X, _Y),
    listing("instruments", Instrument, ("z", "given"), _instrument, lazily),
    UNSELECTED,
    rpc="ListInstruments",
    run=late("fastsep.engine.drivers.instruments:instruments"),
)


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
    return ask(g, INSTRUMENTS, x, y)
