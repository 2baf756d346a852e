"""Bayesian networks in BIF and Hugin NET: headings, each followed by a body that is passed over.

BIF has `variable A {...}` and `probability (A | B, C) {...}`. Hugin has `node A {...}` and
`potential (A | B C) {...}`, after `net {...}` or within `class Name {...}`.
"""

import re

from fastsep.core.names import show
from fastsep.formats.scanner import C_COMMENTS, Scanner, lexicon
from fastsep.graph.builder import GraphBuilder
from fastsep.text.reading import unix_lines

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_LEXICON = lexicon(
    rf"%[^\n]*+|{C_COMMENTS}", string=_STRING, word=r'(?:[^\s{}(),|;"/]++|/(?![/*]))++'
)
# Bodies are mostly numbers, so they are searched for their braces instead of being scanned.
_BRACE = re.compile(
    rf"{_STRING}?|//[^\n]*+|(?<!\S)%(?=\s)[^\n]*+|/\*.*?(?:\*/|\Z)|[{{}}]", re.DOTALL
)
_PLACE = re.compile(r"position\s*+=\s*+\(\s*+([-\d.]++)[\s,]++([-\d.]++)")
_ATTRIBUTE = re.compile(r'\w++\s*+=(?:"(?:[^"\\]++|\\.)*+"|[^";{}]++)*+;', re.DOTALL)
_ADJECTIVES = ("discrete", "continuous")
_FAMILIES = ("probability", "potential")
# Only chance nodes must have a table. The others are those of an influence diagram.
_CHANCE_NODES = ("variable", "node")
_NODES = (*_CHANCE_NODES, "decision", "utility", "function")


def read(text: str) -> GraphBuilder:
    """Read the nodes and each one's parents."""
    scanner, builder = Scanner(unix_lines(text), _LEXICON), GraphBuilder()
    is_bif = scanner.text.lower() == "network"
    node_word, family_word = ("variable", "probability") if is_bif else ("node", "potential")
    closer = _heading(scanner)
    families, missing = [], set()
    while not scanner.accept(closer):
        at, word = scanner.at, scanner.text.lower()
        if word in _ADJECTIVES:
            scanner.take()
        elif word in _FAMILIES:
            scanner.take()
            families.append((at, _family(scanner)))
            _body(scanner)
        elif word in _NODES:
            scanner.take()
            name = _name(scanner)
            with scanner.locating_errors(at):
                v = builder.declare(name)
            if place := _PLACE.search(_body(scanner)):
                builder.place(v, *place.groups())
            if word in _CHANCE_NODES:
                missing.add(name)
        elif word in ("instance", "temporal"):
            scanner.fail(f"`{word}` nodes are not read; save the network as a flat one")
        elif closer and (attribute := _ATTRIBUTE.match(scanner.source, at)):
            scanner.seek(attribute.end())
        else:
            scanner.expected(f"`{node_word}` or `{family_word}`")
    if scanner.type != "end":
        scanner.fail("more follows the class; keep one class to a file")
    for at, family in families:
        with scanner.locating_errors(at):
            builder.family(*family)
    # Editors leave a spare node without a table. More than that is a file that was cut short.
    missing -= {child for _, (child, _) in families}
    if not closer and (
        len(missing) > 1 or any(missing & set(parents) for _, (_, parents) in families)
    ):
        scanner.fail(f"the text ends without the `{family_word}` of {show(min(missing))}")
    return builder


def _heading(scanner: Scanner) -> str:
    """Pass over the network's heading, and return the token that will end the network."""
    if (word := scanner.text.lower()) not in ("network", "net", "class"):
        scanner.expected("`network`, `net` or `class`")
    while scanner.type in ("word", "string") or scanner.text in ("(", ")", ","):
        scanner.take()
    if word == "class":
        scanner.expect("{")
        return "}"
    _body(scanner)
    return ""


def _name(scanner: Scanner) -> str:
    if scanner.type not in ("word", "string"):
        scanner.expected("a name")
    return scanner.take().strip('"')


def _family(scanner: Scanner) -> tuple[str, list[str]]:
    """`(child | parent, parent)`. Older files leave out the bar and the commas."""
    scanner.expect("(")
    child, parents = _name(scanner), []
    scanner.accept("|")
    while not scanner.accept(")"):
        if not scanner.accept(","):
            parents.append(_name(scanner))
    return child, parents


def _body(scanner: Scanner) -> str:
    if scanner.text != "{":
        scanner.expected("'{'")
    return scanner.take_bracketed("{", "}", _BRACE)
