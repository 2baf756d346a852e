"""Arguments that every entry point takes, and names in text."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
import rustworkx
from numpy.typing import NDArray

import fastsep as fs

if TYPE_CHECKING:
    from fastsep.queries.asking import GraphLike

Array: TypeAlias = NDArray[Any]
Name: TypeAlias = str | int
Nodes: TypeAlias = Name | Iterable[Name]

_printer = reprlib.Repr()
_printer.maxstring = _printer.maxother = 80


def as_graph(g: GraphLike) -> fs.Graph:
    """Something with the attributes of a `Graph`, which a remote graph has too."""
    if isinstance(g, rustworkx.PyDiGraph):
        return fs.Graph.from_rustworkx(g)
    if not hasattr(g, "latent"):
        raise fs.InvalidGraph(
            "expected a fastsep Graph, a remote graph or a rustworkx PyDiGraph, "
            f"not {type(g).__name__}"
        )
    return cast(fs.Graph, g)


def observed(g: fs.Graph) -> list[Name]:
    """The nodes that need a column. A selection node has one value in every row."""
    hidden = g.latent | g.selected
    return [v for v in g.nodes if v not in hidden]


def listed(nodes: Nodes) -> list[Name]:
    """The distinct names of a node argument, in an order that no hash seed changes."""
    if isinstance(nodes, str) or not isinstance(nodes, Iterable):
        return [nodes]
    return sorted(nodes, key=str) if isinstance(nodes, set | frozenset) else [*dict.fromkeys(nodes)]


def require_nodes(g: fs.Graph, nodes: Iterable[Name]) -> None:
    """Refuse an unknown name, with the error that any query gives."""
    if nodes := list(nodes):
        fs.ancestors(g, nodes)


def require_fraction(name: str, value: float) -> None:
    if not isinstance(value, Real) or not 0 < value < 1:
        raise fs.InvalidQuery(f"{name} must be between 0 and 1, not {show(value)}")


def show(value: object) -> str:
    """A name or a value as messages quote it: escaped, and cut if long."""
    value = value.item() if isinstance(value, np.generic) else value
    return _printer.repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def spell(name: Name) -> str:
    """A name in running text: bare, unless it could be misread or a terminal would act on it."""
    text = str(name)
    return text if text.isprintable() and text and not {*",|{}"} & {*text} else repr(text)


def spell_all(names: Iterable[Name]) -> str:
    return ", ".join(map(spell, names))


def spell_values(values: Mapping[Name, object]) -> str:
    return ", ".join(f"{spell(name)} = {show(value)}" for name, value in values.items())


def spell_rows(rows: int, dropped: int) -> str:
    return f"{rows:,} rows" + (f", after dropping {dropped:,} with missing values" * bool(dropped))


def require_count(name: str, value: int) -> None:
    if not isinstance(value, Integral) or value < 0:
        raise fs.InvalidQuery(f"{name} must be a whole number from 0, not {show(value)}")
