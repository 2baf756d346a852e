"""GraphML. A yEd drawing is read as drawn: by its labels and its arrowheads."""

import html
import re
from collections.abc import Iterator

from fastsep.core.names import show
from fastsep.core.structure import SYMMETRIC, Structure
from fastsep.formats import markup, writing
from fastsep.formats.markup import Element
from fastsep.interop.attributes import (
    EDGE_TYPE,
    clipped,
    drawn_arrow,
    is_edge_key,
    is_node_key,
    nearest,
    truth,
)
from fastsep.interop.builder import GraphBuilder

_UNSPELLABLE = r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]"


class _Keys:
    """The declared attributes of one sort of element."""

    def __init__(self, root: Element, tag: str) -> None:
        keys = [key for key in root.all("key") if key.get("for", "all") in (tag, "all")]
        self.names = {
            key.get("id"): key.get("attr.name", key.get("id", "")).lower() for key in keys
        }
        defaults = {self.names[key.get("id")]: key.findtext("default", "") for key in keys}
        known = (name for name in defaults if is_node_key(name) or is_edge_key(name))
        self.defaults = clipped({name: defaults[name] for name in known if defaults[name]})

    def of(self, element: Element) -> dict[str, str]:
        """An element's attributes that are not blank."""
        own = {
            self.names.get(d.get("key"), d.get("key", "")): d.text or ""
            for d in element.all("data")
        }
        return {name: value for name, value in (self.defaults | own).items() if value.strip()}


def read(text: str) -> GraphBuilder:
    """Read the one graph of a document. The nodes of groups count, and the groups do not."""
    root = markup.parse(text, "graphml")
    if len(graphs := root.all("graph")) != 1:
        root.fail(f"expected one <graph>, found {len(graphs)}")
    (graph,) = graphs
    if hyperedges := graph.all(".//hyperedge"):
        hyperedges[0].fail("hyperedges are not read")
    for child in graph.all("*"):
        if (meant := nearest(child.tag, ("node", "edge"), 0.75)) not in (None, child.tag):
            child.fail(f"unknown element <{child.tag}>; did you mean <{meant}>?")
    if any("yfiles-for-html" in value for value in root.attrib.values()):
        root.fail("yEd Live keeps arrowheads in styles, which are not read; save it from yEd")
    builder = GraphBuilder(_Keys(root, "graph").of(graph).get("kind"))
    _add_nodes(builder, graph, _Keys(root, "node"))
    usual = graph.get("edgedefault", "directed").lower()
    if usual not in ("directed", "undirected"):
        graph.fail(f"edgedefault is directed or undirected, not {show(usual)}")
    keys, directed = _Keys(root, "edge"), usual == "directed"
    for edge in graph.all(".//edge"):
        with edge.locating_errors():
            u, v = (builder.declared(edge.get(end, "")) for end in ("source", "target"))
            builder.edge(u, _arrow(edge, directed), v, keys.of(edge))
    if not directed and builder.edges.keys() <= {"--"}:
        builder.kind = builder.kind or "undirected"
    return builder


def _add_nodes(builder: GraphBuilder, graph: Element, keys: _Keys) -> None:
    labels = {}
    for node in graph.all(".//node"):
        if node.all("graph"):
            continue
        if (id := node.get("id")) is None:
            node.fail("this node has no id")
        attributes = keys.of(node)
        for geometry in node.all("data/*/geometry"):
            attributes |= {axis: geometry.get(axis, "") for axis in "xy"}
        with node.locating_errors():
            v = builder.declare(id)
            builder.describe(v, attributes)
        # yEd, igraph and Gephi make up identifiers, and keep the name apart.
        if re.fullmatch(r"(?:n\d++::)*+n?\d++", id):
            labels[v] = _drawn_label(node) or attributes.get("name") or attributes.get("label", "")
    builder.rename(labels)


def _drawn_label(node: Element) -> str:
    label = node.findtext("data/*/nodelabel", "")
    if label.lstrip().lower().startswith("<html>"):
        label = html.unescape(re.sub(r"<[^<>]*+>", "", label))
    return " ".join(label.split())


def _arrow(edge: Element, directed: bool) -> str:
    if (ends := edge.find("data/*/arrows")) is not None:
        return drawn_arrow(ends.get("source", "none"), ends.get("target", "none"))
    return "->" if truth("directed", edge.get("directed") or directed) else "--"


def write(graph: Structure) -> Iterator[str]:
    """The lines of a GraphML document."""
    ids, attributes = writing.described(graph, _UNSPELLABLE)
    ids = [f'"{html.escape(id)}"' for id in ids]
    for own in attributes:
        if "pos" in own:
            own["x"], own["y"] = own.pop("pos").split(",")
    types = dict.fromkeys(graph.marks, "boolean") | {"x": "double", "y": "double"}
    keys = [("node", key) for key in sorted(set[str]().union(*attributes))]
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for tag, key in [("graph", "kind"), *keys, ("edge", EDGE_TYPE)]:
        type = types.get(key, "string")
        yield f'  <key id="{key}" for="{tag}" attr.name="{key}" attr.type="{type}"/>'
    yield f'  <graph edgedefault="{"undirected" if graph.kind == "undirected" else "directed"}">'
    yield f"    {_data('kind', graph.kind)}"
    for id, own in zip(ids, attributes, strict=True):
        data = "".join(map(_data, own, own.values()))
        yield f"    <node id={id}>{data}</node>" if own else f"    <node id={id}/>"
    for u, type, v in graph.edges_between(ids):
        rest = "/>" if type == "->" else f">{_data(EDGE_TYPE, type)}</edge>"
        yield f"    <edge source={u} target={v}{rest}"
        # networkx and igraph have no undirected edge in a directed graph. With an arc each way,
        # a reader that ignores the type at least does not take the edge for a cause.
        if type in SYMMETRIC and graph.kind != "undirected":
            yield f"    <edge source={v} target={u}{rest}"
    yield from ("  </graph>", "</graphml>")


def _data(key: str, value: str) -> str:
    return f'<data key="{key}">{html.escape(value)}</data>'
