"""Bayesian networks in BIF and Hugin NET: headings, each followed by a body that is passed over.

BIF has `variable A {...}` and `probability (A | B, C) {...}`. Hugin has `node A {...}` and
`potential (A | B C) {...}`, after `net {...}` or within `class Name {...}`.
"""

import re

from fastsep.core.names import show
from fastsep.formats.scanner import C_COMMENTS, Scanner, lexicon
from fastsep.interop.builder import GraphBuilder
from fastsep.text.reading import unix_lines

# A node and its parents.
Family = tuple[str, list[str]]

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
_NODES = ("variable", "node", "decision", "utility", "function")
# The DXpress editor saves a node that is joined to nothing without a table.
_OF_DXPRESS = re.compile(r'property Source = "DXPNetwork"')


def read(text: str) -> GraphBuilder:
    """Read the nodes and each one's parents."""
    scanner, builder = Scanner(unix_lines(text), _LEXICON), GraphBuilder()
    is_bif = scanner.text.lower() == "network"
    node_word, family_word = ("variable", "probability") if is_bif else ("node", "potential")
    closer = _heading(scanner)
    is_of_dxpress = _OF_DXPRESS.search(scanner.source, 0, scanner.at) is not None
    families = []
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
    if not closer:  # a class ends in a brace, which shows that it is whole
        _refuse_if_cut(scanner, builder, [family for _, family in families], is_of_dxpress)
    return builder


def _refuse_if_cut(
    scanner: Scanner, builder: GraphBuilder, families: list[Family], may_have_spare: bool
) -> None:
    """Each node has a block that lists its parents, so a missing one shows that the text is cut."""
    if not builder.names:
        scanner.fail("the text ends before its first node, so it may be cut short")
    children = {child for child, _ in families}
    missing = [name for name in builder.names if name not in children]
    if may_have_spare and len(missing) == 1:
        missing = [name for name in missing if any(name in parents for _, parents in families)]
    if missing:
        scanner.fail(
            f"the text ends without the `probability` or `potential` of {show(missing[0])}, so it "
            "may be cut short; a node without parents needs that block too"
        )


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


def _family(scanner: Scanner) -> Family:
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
