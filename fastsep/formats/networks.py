"""The grammar that BIF and Hugin NET share: headings, each followed by a body in braces."""

import re

from fastsep.core.names import show
from fastsep.formats.draft import Draft
from fastsep.formats.scanner import C_COMMENTS, Scanner, lexicon
from fastsep.text import unix_lines

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_LEXICON = lexicon(
    rf"%[^\n]*+|{C_COMMENTS}", string=_STRING, word=r'(?:[^\s{}(),|;"/]++|/(?![/*]))++'
)
# Bodies are mostly numbers, so they are searched for their braces instead of being scanned.
_BRACE = re.compile(
    rf"{_STRING}?|//[^\n]*+|(?<!\S)%(?=\s)[^\n]*+|/\*.*?(?:\*/|\Z)|[{{}}]", re.DOTALL
)
_PLACE = re.compile(r"position\s*+=\s*+\(\s*+([-\d.]++)[\s,]++([-\d.]++)")
_SKIPPED = ("discrete", "continuous")


def read_network(text: str, node_word: str, family_word: str) -> Draft:
    """Read the nodes and each one's parents."""
    scanner, draft, families = Scanner(unix_lines(text), _LEXICON), Draft(), []
    if scanner.text.lower() not in ("network", "net"):
        scanner.expected("`network` or `net`")
    while scanner.type in ("word", "string") or scanner.text in ("(", ")", ","):
        scanner.take()
    _body(scanner)
    while scanner.type != "end":
        at, word = scanner.at, scanner.text.lower()
        if word not in (node_word, family_word, *_SKIPPED):
            scanner.expected(f"`{node_word}` or `{family_word}`")
        scanner.take()
        if word == family_word:
            families.append((at, _family(scanner)))
            _body(scanner)
        elif word == node_word:
            name = _name(scanner)
            with scanner.blame(at):
                v = draft.declare(name)
            if place := _PLACE.search(_body(scanner)):
                draft.place(v, *place.groups())
    for at, family in families:
        with scanner.blame(at):
            draft.families([family])
    # Editors leave a spare node without a table. More than that is a file that was cut short.
    missing = sorted(draft.ids.keys() - {child for _, (child, _) in families})
    if len(missing) > 1 or any(missing[0] in parents for _, (_, parents) in families if missing):
        scanner.fail(f"the text ends without the `{family_word}` of {show(missing[0])}")
    return draft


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
