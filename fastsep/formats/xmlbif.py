"""The structure of a Bayesian network in XMLBIF."""

from fastsep.formats import markup
from fastsep.formats.draft import Draft


def read(text: str) -> Draft:
    """Read each `VARIABLE`, and the `GIVEN` of each `DEFINITION`."""
    root, draft = markup.parse(text, "bif"), Draft()
    if len(root.all("network")) != 1:
        root.fail("expected one <NETWORK>")
    for variable in root.all("network/variable"):
        with variable.blamed():
            draft.declare(variable.findtext("name", "").strip())
    for family in root.all("network/definition") + root.all("network/probability"):
        parents = [(given.text or "").strip() for given in family.all("given")]
        with family.blamed():
            draft.families([(family.findtext("for", "").strip(), parents)])
    return draft
