"""The errors that data cause, the arguments that every entry point takes, and names in text."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias, cast

from numpy.typing import NDArray
from tqdm.auto import tqdm

import fastsep as fs
from fastsep.core import names
from fastsep.core.names import Name as Name
from fastsep.core.names import Nodes as Nodes
from fastsep.core.spelling import spell as spell
from fastsep.core.spelling import spell_list as spell_list
from fastsep.queries.asking import GraphLike as GraphLike
from fastsep.queries.asking import converted

Array: TypeAlias = NDArray[Any]

# No test or estimate is made from fewer rows than this, after one is set aside for each parameter.
MIN_FREE_ROWS = 10
# This is added to a divisor that may be 0. It is far below the square of any spread in the data.
TINY = 1e-100


class InvalidData(fs.InvalidQuery):
    """The data, or the numbers of a model, cannot be used as they were given."""


class NotEstimable(fs.UnsupportedQuery):
    """The graph or the data do not support a number. The message says what stands in the way."""


class PoorOverlap(NotEstimable):
    """Too few rows could have had either treatment.

    `propensities` is the data frame that `Effect.propensities` would have been, so
    `frame[error.propensities.overlaps]` keeps the rows that overlap.
    """

    propensities: Any


def as_graph(g: GraphLike) -> fs.Graph:
    """Something with the attributes of a `Graph`, which a remote graph has too."""
    return cast(fs.Graph, converted(g))


def observed(g: fs.Graph) -> list[Name]:
    """The nodes that need a column. A selection node has one value in every row."""
    hidden = g.latent | g.selected
    return [v for v in g.nodes if v not in hidden]


def listed(nodes: Nodes) -> list[Name]:
    """The distinct names of a node argument, in an order that no hash seed changes."""
    distinct = [*dict.fromkeys(names.each(nodes))]
    return sorted(distinct, key=str) if isinstance(nodes, set | frozenset) else distinct


def require_nodes(g: fs.Graph, nodes: Iterable[Name]) -> None:
    """Refuse an unknown name, with the error that any query gives."""
    if nodes := list(nodes):
        fs.ancestors(g, nodes)


def require_fraction(name: str, value: float) -> None:
    if not isinstance(value, Real) or not 0 < value < 1:
        raise fs.InvalidQuery(f"{name} must be between 0 and 1, not {show(value)}")


def require_choice(name: str, value: object, choices: Iterable[str]) -> None:
    choices = tuple(choices)
    if not isinstance(value, str) or value not in choices:
        raise fs.InvalidQuery(f"{name} is one of {choices}, not {show(value)}")


def require_count(name: str, value: int) -> None:
    if not isinstance(value, Integral) or value < 0:
        raise fs.InvalidQuery(f"{name} must be a whole number from 0, not {show(value)}")


def show(value: object) -> str:
    """A name or a value as messages quote it: escaped, and cut if long."""
    return names.show(int(value) if isinstance(value, float) and value.is_integer() else value)


def spell_values(values: Mapping[Name, object]) -> str:
    return ", ".join(f"{spell(name)} = {show(value)}" for name, value in values.items())


def progress(title: str, unit: str, items: Iterable[Any] | None = None) -> Any:
    """A progress bar, which shows after two seconds, and only on a terminal or in a notebook."""
    return tqdm(items, title, leave=False, disable=None, unit=f" {unit}", delay=2)
