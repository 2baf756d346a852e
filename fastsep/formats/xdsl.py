"""The structure of a Bayesian network in GeNIe's XDSL."""

from fastsep.formats import markup
from fastsep.graph.builder import GraphBuilder


def read(text: str) -> GraphBuilder:
    """Read each element of `nodes`, whatever its sort, with its `parents`."""
    root, builder = markup.parse(text, "smile"), GraphBuilder()
    if dynamic := root.all("dynamic"):
        dynamic[0].fail("this network has time lags, which a graph has not; unroll it in GeNIe")
    if len(root.all("nodes")) != 1:
        root.fail("expected one <nodes>")
    nodes = [node for node in root.all("nodes/*") if node.tag != "property"]
    for node in nodes:
        if "id" not in node.attrib:
            node.fail("this node has no id")
        with node.locating_errors():
            builder.declare(node.attrib["id"])
    for node in nodes:
        with node.locating_errors():
            builder.family(node.attrib["id"], node.findtext("parents", "").split())
    for drawn in root.all("extensions/genie//node"):
        corner = drawn.findtext("position", "").split()[:2]
        if len(corner) == 2 and (v := builder.ids.get(drawn.get("id", ""))) is not None:
            builder.place(v, *corner)
    return builder
