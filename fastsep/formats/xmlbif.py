"""The structure of a Bayesian network in XMLBIF."""

from fastsep.formats import markup
from fastsep.graph.builder import GraphBuilder


def read(text: str) -> GraphBuilder:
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
