"""Formats that users try and fastsep does not read, so that an error can name them."""

import re

_CONVERT = "save the graph in dagitty's own format"
# A sign of each format, what it is called, and what to do.
_OTHERS = (
    (r"\bdagify\(", "ggdag's dagify code", "save the graph with writeLines(dag, path)"),
    (
        r"\A(?:\s|#[^\n]*+)*+\w[\w. ]*+(?:=~|~~?) *+[\w.]",
        "lavaan's model syntax",
        f"{_CONVERT}, by way of dagitty::lavaanToGraph",
    ),
    (r"^[ \t]*+\\(?:node|draw|begin\{tikzpicture)\b", "TikZ code", _CONVERT),
    (r"\Aring \w+ = ", "Singular code", _CONVERT),
    (
        r"""\A\s*+(?:\[1\] ")?\[\s*+\(['"\d]""",
        "a Python list of edges",
        "pass it to fastsep.Graph, or save it as CSV",
    ),
    (r"\A\s*+IGRAPH ", "igraph's summary", "save the graph as GraphML"),
    (r"\A\s*+\*(?:vertices|network)\b", "a Pajek file", "save the graph as GraphML"),
    (r"\A\s*+belief network\b", "a DSC file", "save the network as BIF"),
    (
        r"\A\s*+(?:graph|flowchart) (?:TD|TB|BT|LR|RL)\b(?!\s*+\{)",
        "a Mermaid diagram",
        "keep only its edges, as `A -> B`",
    ),
    (
        r"""\A\s*+(?:\[\s*+)?(?:\{\s*+"[^"]*+"\s*+:|(?<=\[)\[(?:"|\d++,))""",
        "JSON",
        "save the edges as CSV",
    ),
    (r"\A\s*+<(?:!doctype )?html\b", "a web page", "download the file itself"),
    (r"\A\s*+\[\[[ \d.-]++\]\s*+\[", "an array as NumPy prints it", "save it with numpy.savetxt"),
    (r"\A\s*+Edge List: *+\r?$", "pcalg's printed list", 'save as(fit, "amat") with write.csv'),
    (r"\bmodel2network\(", "bnlearn code", "keep only the model string"),
    (r"<graph\b[^>]{0,200}>\s*+<variables>", "Tetrad's XML", "save the graph as text"),
    (r"\A\s*+<(?!graphml|bif|smile|html)\w++>", "XML of another kind", "save it as GraphML"),
    (r"\Aversion https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"),
)


def other_format(text: str) -> str | None:
    """What to say of a text that could not be read, if it is in a format that fastsep lacks."""
    for sign, name, advice in _OTHERS:
        if re.search(sign, text[: 1 << 16], re.IGNORECASE | re.MULTILINE):
            return f"this is {name}, which is not read; {advice}"
    return None
