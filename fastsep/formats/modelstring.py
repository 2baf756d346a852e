"""bnlearn's model strings, such as `[A][B][C|A:B]`, bare or as R prints them."""

import re

from fastsep.formats.scanner import Scanner, lexicon
from fastsep.interop.builder import GraphBuilder
from fastsep.text.reading import unix_lines

_LEXICON = lexicon('"', family=r"\[[^][]*+\]")
# `[1] "..."` from printing the string, and `model:` from printing the network.
_PRINTED = re.compile(r'\A\s*+\[1\] ++(?=")|^ *+(model:)', re.MULTILINE)


def read(text: str) -> GraphBuilder:
    """Read a model string."""
    text = unix_lines(text)
    printed = _PRINTED.search(text)
    scanner = Scanner(text, _LEXICON, printed.end() if printed else 0)
    if scanner.text in ("[partially directed graph]", "[undirected graph]"):
        scanner.fail(
            "bnlearn prints no edges of a graph that has undirected ones; save them with "
            "write.csv(arcs(g)), and read that with `kind` (or --kind), such as cpdag"
        )
    builder, families = GraphBuilder(), []
    while scanner.type == "family":
        at = scanner.at
        child, bar, rest = scanner.take()[1:-1].partition("|")
        parents = [parent.strip() for parent in rest.split(":")] if bar else []
        if not child.strip() or not all(parents):
            scanner.fail("expected [node] or [node|parent:parent]", at)
        with scanner.locating_errors(at):
            builder.declare(child.strip())
        families.append((at, child.strip(), parents))
    is_whole = text.startswith("nodes:", scanner.at) if printed and printed[1] else not scanner.text
    if not families or not is_whole:
        scanner.expected("[node] or [node|parent:parent]")
    if text.count('"') == 1:
        scanner.fail("the string's quote is never closed, so the text may be cut short")
    for at, child, parents in families:
        with scanner.locating_errors(at):
            builder.family(child, parents)
    return builder
