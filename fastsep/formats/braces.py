"""The grammar that dagitty and DOT share.

    graph      = ["strict"] type [name] block
    block      = "{" {statement [";"]} "}"
    statement  = name "=" name | keyword attributes | operand {arrow operand} [attributes]
    operand    = name | ["subgraph" [name]] block
    attributes = {"[" {name ["=" name] ["," | ";"]} "]"}

The type picks the dialect. Only DOT has ports, lists of nodes, and defaults for nodes and edges.
"""

import re
from collections.abc import Mapping
from itertools import product

from fastsep.errors import LimitExceeded
from fastsep.formats.draft import NODE_ATTRIBUTES, Draft, clipped
from fastsep.formats.scanner import C_COMMENTS, MAX_DEPTH, Scanner, lexicon, unix_lines

Attributes = dict[str, str]

# `{a b} -> {c d}` makes edges by the square of its length.
MAX_GROUP_EDGES = 2_000_000
# The kind of graph that each type declares. With None, the edges decide.
KINDS = {"dag": None, "pdag": "cpdag", "mag": "mag", "pag": "pag"}
KINDS |= {"digraph": None, "graph": "undirected"}
# Neither dialect can escape these: a control character, and a backslash before a quote or the end.
UNSPELLABLE = r'[\x00-\x1f\x7f\ud800-\udfff]|\\(?="|\Z)'

# Anything but ASCII punctuation, spaces, typographic quotes and dashes, and arrow symbols.
_LETTER = r"[^\x00-\x2d/:-@[-^`{-\xa0\s\u2000-\u206f\u2190-\u2bff\ufeff]"
_LEXICON = lexicon(
    rf"#[^\n]*+|{C_COMMENTS}",
    arrow=r"(?<=[ \t])(?:o->|o-o|<-o)(?=[ \t])|<->|<-@|@->|@-@|@--|--@|->|<-|--",
    word=rf"(?<![\w.])-?[\d.]++[eE][-+]\d++|(?:(?<![\w.])-)?{_LETTER}++",
    string=r'"(?:[^"\\]++|\\.)*+"',
)
_OPENING = r'(?:strict\s++)?(?:{})(?:\s*+"[^"]*+"|\s++[\w.]++)?\s*+\{{'
_AFTERWARDS = re.compile(r"(?:#|//)[^\n]*+|/\*.*?(?:\*/|\Z)|([{}[]|->|<-)", re.DOTALL)
_FLAGS = {"e": "exposure", "source": "exposure", "o": "outcome", "target": "outcome"}
_FLAGS |= {"u": "latent", "l": "latent", "a": "adjusted", "s": "selected"}
_RELEVANT = {*NODE_ATTRIBUTES, "label", "kind", "style", "dir", "arrowhead", "arrowtail"}
_ARROWHEADS = {"none": "", "odot": "o"}


def quoted(name: str) -> str:
    """A name that has nothing `UNSPELLABLE`, as both dialects read it."""
    plain = re.fullmatch(r"[A-Za-z_][A-Za-z_0-9]*", name)
    if plain and name.lower() not in ("node", "edge", "graph", "digraph", "subgraph", "strict"):
        return name
    return '"' + name.replace('"', '\\"') + '"'


def read(text: str, max_depth: int = MAX_DEPTH) -> Draft:
    """The one graph in a text, which may have prose or code around it."""
    text = unix_lines(text)
    scanner = Scanner(text, _LEXICON, max_depth=max_depth)
    if not re.compile(_OPENING.format("|".join(KINDS)), re.I).match(text, scanner.at):
        if not (found := re.search(r"\b" + _OPENING.format("dag|pdag|mag|pag|digraph"), text)):
            return _Parser(scanner).bare()
        scanner.seek(found.start())
    return _Parser(scanner).graph()


class _Parser:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner, self.draft = scanner, Draft()
        self.is_dot = False
        self.labels: dict[int, str] = {}
        self.subgraphs: dict[str, dict[int, None]] = {}
        self.group_edges = 0

    def graph(self) -> Draft:
        scanner = self.scanner
        if scanner.text.lower() == "strict":
            scanner.take()
        type = scanner.take().casefold()
        if type not in KINDS:
            scanner.fail("expected a type of graph, such as dag or digraph", 0)
        self.draft.kind, self.is_dot = KINDS[type], type in ("digraph", "graph")
        if scanner.text != "{":
            self.name()
        self.block({"node": {}, "edge": {}})
        # Prose may follow, but more of a graph means a stray brace or a second graph.
        for found in _AFTERWARDS.finditer(scanner.source, scanner.at):
            if found[1]:
                reason = "more follows the graph's closing brace; keep one graph to a file"
                scanner.fail(reason, found.start())
        if self.is_dot and all(map(str.isdigit, self.draft.names)):
            self.draft.rename(self.labels)  # as causal-learn writes them
        return self.draft

    def bare(self) -> Draft:
        """Statements with nothing around them. In these, `a b -> c` is more likely a slip."""
        scanner = self.scanner
        while scanner.type != "end":
            if scanner.accept(";"):
                continue
            self.statement({"node": {}, "edge": {}})
            gap = scanner.source[scanner.previous_end : scanner.at]
            if "\n" not in gap and scanner.text not in (";", ""):
                scanner.expected("an arrow or a new line (put a name with spaces in quotes)")
        return self.draft

    def block(self, outer: Mapping[str, Attributes]) -> dict[int, None]:
        """Read a block, and return its nodes in order."""
        scanner, defaults = self.scanner, dict(outer)
        nodes: dict[int, None] = {}
        with scanner.nested():
            scanner.expect("{")
            while not scanner.accept("}"):
                if scanner.type == "end":
                    scanner.expected("'}'")
                if not scanner.accept(";"):
                    nodes.update(dict.fromkeys(self.statement(defaults)))
        return nodes

    def statement(self, defaults: dict[str, Attributes]) -> list[int]:
        """Read a statement, and return its nodes."""
        scanner = self.scanner
        start, first = scanner.at, None
        if not self.at_block():
            keyword = scanner.text.lower() if self.is_dot else scanner.text
            first = self.name()
            if scanner.accept("="):
                self.set_graph({first: self.name()})
                return []
            if scanner.text == "[" and keyword == "graph":
                self.set_graph(self.attributes())
                return []
            if scanner.text == "[" and self.is_dot and keyword in defaults:
                defaults[keyword] = defaults[keyword] | clipped(self.attributes())
                return []
        operands, arrows = [self.operand(defaults, first)], []
        while scanner.type == "arrow":
            arrows.append(scanner.take())
            operands.append(self.operand(defaults))
        attributes = self.attributes()
        if arrows or len(operands[0]) > 1:
            attributes = clipped(attributes)
        if not arrows:
            self.describe(operands[0], attributes, start)
        for left, arrow, right in zip(operands, arrows, operands[1:], strict=False):
            self.join(left, arrow, right, defaults["edge"] | attributes)
        return [v for operand in operands for v in operand]

    def at_block(self) -> bool:
        return self.scanner.text == "{" or (self.is_dot and self.scanner.text.lower() == "subgraph")

    def operand(self, defaults: Mapping[str, Attributes], first: str | None = None) -> list[int]:
        """Read a block, or nodes of which the name `first` may have been taken already."""
        scanner = self.scanner
        if first is None and self.at_block():
            title = None
            if scanner.text != "{":
                scanner.take()
                title = None if scanner.text == "{" else self.name()
            members = {} if title is None else self.subgraphs.setdefault(title, {})
            self.multiply(len(members))
            members.update(self.block(defaults))
            return list(members)
        nodes = [self.node(self.name() if first is None else first, defaults["node"])]
        while self.is_dot and scanner.accept(","):
            nodes.append(self.node(self.name(), defaults["node"]))
        return nodes

    def node(self, id: str, defaults: Attributes) -> int:
        while self.is_dot and self.scanner.accept(":"):
            self.name()  # a port only says where an edge touches the node
        is_new = id not in self.draft.ids
        v = self.draft.node(id)
        if is_new and defaults:
            self.describe([v], defaults, self.scanner.previous_end)
        return v

    def describe(self, nodes: list[int], attributes: Attributes, at: int) -> None:
        with self.scanner.blame(at):
            for v in nodes:
                self.draft.describe(v, attributes)
                if attributes.get("label", "\\N") != "\\N":
                    self.labels[v] = attributes["label"]

    def join(self, left: list[int], arrow: str, right: list[int], attributes: Attributes) -> None:
        if self.is_dot and attributes:
            if "invis" in attributes.get("style", ""):
                return  # it only steers the layout
            arrow = _as_drawn(arrow, attributes)
        if len(left) > 1 and len(right) > 1:
            self.multiply(len(left) * len(right))
        for u, v in product(left, right):
            self.draft.edge(u, arrow, v)

    def multiply(self, count: int) -> None:
        """Count what costs no text: edges between groups, and nodes of a reopened subgraph."""
        self.group_edges += count
        if self.group_edges > MAX_GROUP_EDGES:
            raise LimitExceeded(f"groups make edges past the limit of {MAX_GROUP_EDGES:,}")

    def set_graph(self, attributes: Attributes) -> None:
        self.draft.kind = attributes.get("kind", self.draft.kind)

    def attributes(self) -> Attributes:
        """Read lists of attributes. Only the few that matter are kept, as they get copied on."""
        scanner, attributes = self.scanner, {}
        while scanner.accept("["):
            while not scanner.accept("]"):
                key = self.name("an attribute or ']'").lower()
                if scanner.accept("="):
                    attributes[key] = self.name("a value")
                else:
                    attributes[_FLAGS.get(key, key)] = ""
                if scanner.text in (",", ";"):
                    scanner.take()
        return {key: value for key, value in attributes.items() if key in _RELEVANT}

    def name(self, what: str = "a name (in quotes, if it has spaces or punctuation)") -> str:
        scanner = self.scanner
        if scanner.type == "word":
            return scanner.take()
        if self.is_dot and scanner.text == "<":
            return scanner.take_bracketed("<", ">", re.compile("[<>]"))[1:-1]
        parts: list[str] = []
        while not parts or (self.is_dot and scanner.accept("+")):
            if scanner.type != "string":
                scanner.expected(what)
            parts.append(scanner.take()[1:-1].replace('\\"', '"').replace("\\\n", ""))
        return "".join(parts)


def _as_drawn(arrow: str, attributes: Attributes) -> str:
    """The arrow that Graphviz draws for an edge."""
    if arrow not in ("->", "--"):
        return arrow
    direction = attributes.get("dir") or ("forward" if arrow == "->" else "none")
    tail = _ARROWHEADS.get(attributes.get("arrowtail", ""), "<")
    head = _ARROWHEADS.get(attributes.get("arrowhead", ""), ">")
    return "{}--{}".format(
        tail if direction in ("back", "both") else "",
        head if direction in ("forward", "both") else "",
    )
