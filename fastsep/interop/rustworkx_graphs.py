"""To and from rustworkx's `PyDiGraph`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from itertools import repeat
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsep.core.errors import InvalidGraph
from fastsep.core.loading import load
from fastsep.core.names import Name, as_name, each, types_of
from fastsep.core.structure import MARKS, Structure
from fastsep.interop.attributes import Attributes, arrow_of, is_edge_mark, is_weighted
from fastsep.interop.builder import GraphBuilder

if TYPE_CHECKING:
    import rustworkx

# Where a dict that is a node's payload has its name: after `networkx_converter`, and otherwise.
_NAME_KEYS = ("__networkx_node__", "name", "id", "label")
_NO_PAYLOADS = {type(None)}
_NAMES = {str, int}
# Payloads that can hold no mark of a node.
_PLAIN_PAYLOADS = {type(None), str, int, float, bool}


class _Payload:
    """A name that refers to the `attrs` of the digraph that it was made for.

    rustworkx drops `attrs` in `subgraph` and `compose`, but hands the payloads on. Through them, a
    node keeps its marks and its kind of graph wherever it goes.
    """

    __slots__ = ()
    attrs: dict[str, Any]


class _Text(_Payload, str):
    __slots__ = ("attrs",)


class _Number(_Payload, int):
    pass


def to_rustworkx(structure: Structure) -> rustworkx.PyDiGraph[Name, str]:
    """See `Graph.to_rustworkx`."""
    import rustworkx

    nodes = structure.names.nodes
    marks = {mark: [nodes[v] for v in at.tolist()] for mark, at in structure.marks.items()}
    attrs = {"kind": structure.kind, **marks}
    payloads = [_Text(name) if isinstance(name, str) else _Number(name) for name in nodes]
    for payload in payloads:
        payload.attrs = attrs
    digraph: rustworkx.PyDiGraph[Name, str] = rustworkx.PyDiGraph(attrs=attrs)
    digraph.add_nodes_from(payloads)
    for edge_type, (sources, targets) in structure.edges.items():
        digraph.add_edges_from(zip(sources.tolist(), targets.tolist(), repeat(edge_type)))
    return digraph


def of_rustworkx(digraph: rustworkx.PyDiGraph[Any, Any], kind: str | None) -> GraphBuilder:
    """See `Graph.from_rustworkx`.

    A query converts its digraph on each call. So nodes and edges are taken by the column, and only
    the types of payload that can hold a mark are looked at one by one.
    """
    if not isinstance(digraph, load("rustworkx:PyDiGraph")):
        raise InvalidGraph(f"expected a rustworkx PyDiGraph, not {type(digraph).__name__}")
    payloads, indices = digraph.nodes(), digraph.node_indices()
    types = types_of(payloads)
    builder = GraphBuilder(None, [*indices] if types == _NO_PAYLOADS else payloads, is_text=False)
    if types <= _NAMES:
        builder.name_types = types
    if digraph.attrs is not None or not types <= _PLAIN_PAYLOADS:
        _add_kind_and_marks(builder, digraph.attrs, types, kind)
    ends = digraph.edge_list().__array__()  # np.asarray first tries three other protocols
    if len(ends):
        if indices[-1] >= len(indices):  # removed nodes have left holes in the indices
            position = np.zeros(indices[-1] + 1, np.int32)
            position[np.asarray(indices)] = np.arange(len(indices))
            ends = position[ends]
        _add_edges(builder, ends, digraph.edges())
    return builder


def _add_kind_and_marks(
    builder: GraphBuilder, attrs: object, types: set[type], kind: str | None
) -> None:
    """From the digraph's `attrs`, and from the nodes' payloads, which are of these `types`."""
    own = attrs if isinstance(attrs, dict) else {}
    origins = {}
    if any(issubclass(each_type, _Payload) for each_type in types):
        origins = {id(p.attrs): p.attrs for p in builder.names if isinstance(p, _Payload)}
        origins.pop(id(own), None)
    if any(issubclass(each_type, Mapping) for each_type in types):
        _name_by_attributes(builder)
    _add_marks(builder, own, origins)
    builder.kind = None if kind else _kind(own, origins.values())


def _name_by_attributes(builder: GraphBuilder) -> None:
    for v, payload in enumerate(builder.names):
        if isinstance(payload, Mapping):
            builder.names[v] = next((payload[k] for k in _NAME_KEYS if k in payload), payload)
            builder.mark(v, payload)


def _add_marks(builder: GraphBuilder, own: Mapping[str, Any], origins: Mapping[int, Any]) -> None:
    """Mark the nodes that the digraph lists, and those that the digraph they came from lists."""
    for mark in MARKS:
        here = _names_in(own.get(mark))
        there = {key: found for key in origins if (found := _names_in(origins[key].get(mark)))}
        if here or there:  # A mark on a node that has since been removed goes with the node.
            builder.marks[mark].update(
                v
                for v, name in enumerate(builder.names)
                if as_name(name) in here or name in there.get(id(getattr(name, "attrs", None)), ())
            )


def _names_in(value: object) -> set[Any]:
    return {name for name in each(value) if isinstance(name, str | int | np.integer)}


def _kind(own: Mapping[str, Any], origins: Iterable[Mapping[str, Any]]) -> str | None:
    kinds = {str(attrs["kind"]) for attrs in (own, *origins) if attrs.get("kind")}
    if len(kinds) > 1 and kinds != {"dag", "admg"}:
        raise InvalidGraph(
            f"the nodes come from graphs of the kinds {' and '.join(sorted(kinds))}; "
            "say what the edges mean now, with `kind` in Graph.from_rustworkx"
        )
    # A DAG that has since gained a bidirected edge is simply an ADMG.
    return next(iter(kinds - {"dag"}), None)


def _add_edges(builder: GraphBuilder, ends: Any, payloads: list[Any]) -> None:
    """An edge's payload is its type, its weight or its attributes."""
    types = _NO_PAYLOADS if _are_all_none(payloads) else set(map(type, payloads))
    if types == _NO_PAYLOADS or (types <= {int, float} and all(payloads)):
        builder.edges["->"] = ends[:, 0], ends[:, 1]
        builder.arcs_may_be_lines = types == _NO_PAYLOADS or all(w == 1 for w in payloads)
        return
    # Texts and numbers are judged once for each value, and any other object once for each edge.
    keys: list[Any] = payloads if types <= _PLAIN_PAYLOADS else list(map(id, payloads))
    distinct = dict(zip(keys, payloads, strict=True))
    attributes = {key: _attributes_of(payload) for key, payload in distinct.items()}
    # A payload of text is the edge's type, and would say so if the edge were `--`.
    builder.arcs_may_be_lines = str not in types and not any(map(is_weighted, attributes.values()))
    numbers: dict[str | None, int] = {}
    number_of = {
        key: numbers.setdefault(arrow_of(each), len(numbers)) for key, each in attributes.items()
    }
    codes = np.fromiter(map(number_of.__getitem__, keys), np.int32, len(keys))
    for arrow, number in numbers.items():
        if arrow:
            builder.columns(ends[codes == number, 0], arrow, ends[codes == number, 1])


def _are_all_none(payloads: list[Any]) -> bool:
    """Counting finds None by identity, forty times as fast as a look at each type."""
    try:
        return payloads[0] is None and payloads.count(None) == len(payloads)
    except (TypeError, ValueError):  # such as an array, which has no single answer to `==`
        return False


def _attributes_of(payload: Any) -> Attributes:
    if isinstance(payload, Enum):
        return {"type": payload.value if isinstance(payload.value, str) else payload.name}
    if isinstance(payload, str):
        return {"type": payload}
    if isinstance(payload, Number | np.bool_):
        return {"weight": payload}
    if isinstance(payload, Mapping):
        return payload
    if hasattr(payload, "_asdict"):
        return dict(payload._asdict())
    if isinstance(payload, tuple | list):
        marks = [part for part in payload if isinstance(part, str) and is_edge_mark(part)]
        return {"type": marks[0]} if marks else {}
    if is_dataclass(payload):
        return {field.name: getattr(payload, field.name) for field in fields(payload)}
    return getattr(payload, "__dict__", {})
