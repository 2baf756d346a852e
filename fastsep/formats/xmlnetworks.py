"""The structure of a Bayesian network in XMLBIF or GeNIe's XDSL."""

from fastsep.formats import markup
from fastsep.interop.builder import GraphBuilder


def read_xmlbif(text: str) -> GraphBuilder:
    """Read each `VARIABLE`, and the `GIVEN` of each `DEFINITION`."""
    root, builder = markup.parse(text, "bif"), GraphBuilder()
    if len(root.all("network")) != 1:
        root.fail("expected one <NETWORK>")
    for variable in root.all("network/variable"):
        with variable.locating_errors():
            builder.declare(variable.findtext("name", "").strip())
    for family in root.all("network/definition") + root.all("network/probability"):
        parents = [(given.text or "").strip() for given in family.all("given")]
        with family.locating_errors():
            builder.family(family.findtext("for", "").strip(), parents)
    return builder


def read_xdsl(text: str) -> GraphBuilder:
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
