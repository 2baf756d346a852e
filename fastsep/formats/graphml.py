"""GraphML. A yEd drawing is read as drawn: by its labels and its arrowheads."""

import html
import re
from collections.abc import Iterator

from fastsep.formats import markup, writing
from fastsep.formats.draft import (
    EDGE_TYPE,
    NODE_ATTRIBUTES,
    Draft,
    clipped,
    declared_arrow,
    drawn_arrow,
    truth,
)
from fastsep.formats.markup import Element
from fastsep.graph import Structure

_UNSPELLABLE = r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]"
_RELEVANT = {*NODE_ATTRIBUTES, EDGE_TYPE, "type", "bidirected", "kind"}


class _Keys:
    """The declared attributes of one sort of element."""

    def __init__(self, root: Element, tag: str) -> None:
        keys = [key for key in root.all("key") if key.get("for", "all") in (tag, "all")]
        self.names = {
            key.get("id"): key.get("attr.name", key.get("id", "")).lower() for key in keys
        }
        defaults = {self.names[key.get("id")]: key.findtext("default", "") for key in keys}
        self.defaults = clipped(
            {name: value for name, value in defaults.items() if name in _RELEVANT}
        )

    def of(self, element: Element) -> dict[str, str]:
        """An element's attributes that are not blank."""
        own = {
            self.names.get(d.get("key"), d.get("key", "")): d.text or ""
            for d in element.all("data")
        }
        return {name: value for name, value in (self.defaults | own).items() if value.strip()}


def read(text: str) -> Draft:
    """Read the one graph of a document. The nodes of groups count, and the groups do not."""
    root = markup.parse(text, "graphml")
    if len(graphs := root.all("graph")) != 1:
        root.fail(f"expected one <graph>, found {len(graphs)}")
    (graph,) = graphs
    for hyperedge in graph.all(".//hyperedge"):
        hyperedge.fail("hyperedges are not read")
    if any("yfiles-for-html" in value for value in root.attrib.values()):
        root.fail("yEd Live keeps arrowheads in styles, which are not read; save it from yEd")
    draft = Draft(_Keys(root, "graph").of(graph).get("kind"))
    _add_nodes(draft, graph, _Keys(root, "node"))
    keys, directed = _Keys(root, "edge"), graph.get("edgedefault") != "undirected"
    for edge in graph.all(".//edge"):
        with edge.blamed():
            u, v = (draft.declared(edge.get(end, "")) for end in ("source", "target"))
            draft.edge(u, _arrow(edge, keys.of(edge), directed), v)
    if not directed and draft.edges.keys() <= {"--"}:
        draft.kind = draft.kind or "undirected"
    return draft


def _add_nodes(draft: Draft, graph: Element, keys: _Keys) -> None:
    labels = {}
    for node in graph.all(".//node"):
        if node.all("graph"):
            continue
        if (id := node.get("id")) is None:
            node.fail("this node has no id")
        attributes = keys.of(node)
        if "suid" in attributes:
            attributes.pop("selected", None)  # in Cytoscape, with the mouse
        for geometry in node.all("data/*/geometry"):
            attributes |= {axis: geometry.get(axis, "") for axis in "xy"}
        with node.blamed():
            v = draft.declare(id)
            draft.describe(v, attributes)
        # yEd, igraph and Gephi make up identifiers, and keep the name apart.
        if re.fullmatch(r"(?:n\d++::)*+n?\d++", id):
            labels[v] = _drawn_label(node) or attributes.get("name") or attributes.get("label", "")
    draft.rename(labels)


def _drawn_label(node: Element) -> str:
    label = node.findtext("data/*/nodelabel", "")
    if label.lstrip().lower().startswith("<html>"):
        label = html.unescape(re.sub(r"<[^<>]*+>", "", label))
    return " ".join(label.split())


def _arrow(edge: Element, attributes: dict[str, str], directed: bool) -> str:
    for ends in edge.all("data/*/arrows"):
        return drawn_arrow(ends.get("source", "none"), ends.get("target", "none"))
    return declared_arrow(attributes, truth("directed", edge.get("directed", str(directed))))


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
    for u, type, v in writing.edges(graph, ids):
        # Marked as undirected too, so that no other reader takes it for a cause.
        rest = "/>" if type == "->" else f' directed="false">{_data(EDGE_TYPE, type)}</edge>'
        yield f"    <edge source={u} target={v}{rest}"
    yield from ("  </graph>", "</graphml>")


def _data(key: str, value: str) -> str:
    return f'<data key="{key}">{html.escape(value)}</data>'
