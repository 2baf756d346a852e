"""A dagitty or DOT graph within prose, or within a string of an R or Python script."""

import re
from typing import NamedTuple

from fastsep.core.names import show
from fastsep.formats.scanner import BEFORE_BRACE, Scanner
from fastsep.interop.builder import GraphBuilder

_OPENING = rf"\b(?:strict\s++)?(?:dag|pdag|mag|pag|digraph){BEFORE_BRACE}"
_GRAPH = re.compile(
    rf"^[ \t]*+#[^\n]*+|(?P<start>(?={_OPENING}))|\bdagitty\(\s*+[\"'](?P<bare>)", re.MULTILINE
)
_QUOTE = re.compile(r"""(?P<raw>\b[rR])?(?P<quote>"{3}|'{3}|["'](?(raw)[([]?))(?:\s|\\n)*+\Z""")
_VARIABLE = re.compile(r"([\w.]++)\s*+(?:<-|=)\s*+(?:[\w.:]++\(\s*+(?:x\s*+=\s*+)?)?\Z")
_MADE = re.compile(r"(?<![\w.])([\w.]++)\s*+(?:<-|=)\s*+(?:dagitty::)?dagitty\(([\w.]++)\)")
# An escaped line end becomes a carriage return, so that errors keep the script's line numbers.
_ESCAPES = {"n": "\r", "r": "\r", "t": " ", '"': '"', "'": "'", "\\": "\\"}
_MARKS = {"latents": "latent", "exposures": "exposure", "outcomes": "outcome"}
_MARKS |= {"adjustedNodes": "adjusted"}
_NAME = r"""(?:"[^"\\\n]*+"|'[^'\\\n]*+')"""
_MARK = "|".join(_MARKS)
_AFTERWARDS = re.compile(
    rf"#[^\n]*+|{_NAME}|(?P<unread>\bsetVariableStatus\b|->>?\s*+(?:{_MARK})\()"
    rf"|\b(?P<mark>{_MARK})\(\s*+(?P<of>[^()\s]*+)\s*+\)\s*+(?:<<?-|=(?!=))"
)
_NAMES = re.compile(
    rf"\s*+(?:{_NAME}|(?:c|list)\((?:\s*+{_NAME}\s*+,?)*+\s*+\))(?=[ \t]*+(?:[;#\n]|\Z))"
)


class String(NamedTuple):
    """A string that holds a graph: the script up to its `end`, with the escapes in it undone."""

    text: str
    end: int
    variable: str | None


def find_graph(text: str, start: int = 0) -> int | None:
    """Where the first graph starts that is not commented out."""
    return next((found.end() for found in _GRAPH.finditer(text, start) if found.lastgroup), None)


def string_at(text: str, start: int) -> String | None:
    """The string that opens just before `start`, if one does."""
    if not (opening := _QUOTE.search(text, max(0, start - 200), start)):
        return None
    is_raw, quote = opening["raw"], opening["quote"]
    closer = {"(": ")", "[": "]"}[quote[1]] + quote[0] if quote[-1] in "([" else quote
    escape = "" if is_raw else r"\\.|"
    content = re.compile(rf"(?:{escape}(?!{re.escape(closer)}).)*+", re.DOTALL).match(text, start)
    assert content
    plain = (
        content[0] if is_raw else re.sub(r"\\.", lambda e: _ESCAPES.get(e[0][1], e[0]), content[0])
    )
    variable = _VARIABLE.search(text, max(0, opening.start() - 200), opening.start())
    return String(
        text[:start] + plain, content.end() + len(closer), variable[1] if variable else None
    )


def read_afterwards(scanner: Scanner, string: String, builder: GraphBuilder) -> None:
    """Follow R's `latents(g) <- "U"` and the like. Other code cannot add to a dagitty graph."""
    script = scanner.source
    if (second := find_graph(script, string.end)) is not None:
        scanner.fail("a second graph starts here; keep one graph to a file", second)
    # The string may be named first, and made a graph later.
    made = _MADE.findall(script, string.end)
    variables = {string.variable, *(graph for graph, text in made if text == string.variable)}
    for found in _AFTERWARDS.finditer(script, string.end):
        if not found.lastgroup:
            continue
        names = _NAMES.match(script, found.end())
        if not names or not found["mark"] or found["of"] not in variables:
            reason = "this code marks nodes in a way that is not read; mark them in the graph's "
            scanner.fail(reason + "text, as in `U [latent]`", found.start())
        nodes = [name[1:-1] for name in re.findall(_NAME, names[0])]
        if unknown := [name for name in nodes if name not in builder.ids]:
            scanner.fail(f"the graph has no node {show(unknown[0])}", found.start())
        builder.marks[_MARKS[found["mark"]]] = {builder.ids[name] for name in nodes}
