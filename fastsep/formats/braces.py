"""The grammar that dagitty and DOT share.

    graph      = ["strict"] type [name] block
    block      = "{" {statement [";"]} "}"
    statement  = name "=" name | keyword attributes | operand {arrow operand} [attributes]
    operand    = name | ["subgraph" [name]] block
    attributes = {"[" {name ["=" name] ["," | ";"]} "]"}

The type picks the dialect. Only DOT has ports, lists of nodes, and defaults for nodes and edges.
Statements need nothing but a space between them, as in both tools.
"""

import re
from dataclasses import dataclass, field
from itertools import product

from fastsep.core.errors import InvalidGraph, LimitExceeded
from fastsep.core.names import show
from fastsep.formats import scripts
from fastsep.formats.scanner import BEFORE_BRACE, C_COMMENTS, MAX_DEPTH, Scanner, lexicon
from fastsep.interop.attributes import GRAPHVIZ_KEYS, clipped, is_edge_key, is_node_key, nearest
from fastsep.interop.builder import EXACT_NAME, GraphBuilder
from fastsep.text.reading import unix_lines

Attributes = dict[str, str]
Defaults = dict[str, Attributes]

# `{a b} -> {c d}` makes edges by the square of its length.
MAX_GROUP_EDGES = 2_000_000
# The kind of graph that each type declares. With None, the edges decide.
KINDS = {"dag": None, "pdag": "cpdag", "mag": "mag", "pag": "pag"}
KINDS |= {"digraph": None, "graph": "undirected"}
# Neither dialect can escape these: a control character, and a backslash before a quote or the end.
UNSPELLABLE = r'[\x00-\x1f\x7f\ud800-\udfff]|\\(?="|\Z)'

# Anything but ASCII punctuation, spaces, typographic quotes and dashes, and arrow symbols.
_LETTER = r"[^\x00-\x2d/:-@[-^`{-\xa0\s\u2000-\u2031\u2035-\u206f\u2190-\u2bff\ufeff]"
_ARROWS = "<->|<-@|@->|@-@|@--|--@|->|<-|--"
# A circle may be spelled `o`, but not in a graph of another type, where that is a node's name.
_LEXICON, _PAG_LEXICON = (
    lexicon(
        rf"#[^\r\n]*+|{C_COMMENTS}",
        arrow=arrows,
        word=rf"(?<![\w.])-?[\d.]++[eE][-+]\d++|(?:(?<![\w.])-)?{_LETTER}++",
        string=r'"(?:[^"\\]++|\\.)*+"',
    )
    for arrows in (_ARROWS, rf"(?<=[ \t])(?:o->|o-o|<-o|--o|o--)(?=[ \t])|{_ARROWS}")
)
_OPENING = re.compile(rf"(?:strict\s++)?(?:{'|'.join(KINDS)}){BEFORE_BRACE}", re.IGNORECASE)
_CUT_OPENING = re.compile(
    rf'(?i)(?:strict\b\s*+\w*+|(?:strict\s++)?(?:{"|".join(KINDS)})(?:\s++[\w."]++)?)\s*+'
)
_UNKNOWN_OPENING = re.compile(rf"(\w++){BEFORE_BRACE}")
_AFTERWARDS = re.compile(r"(?:#|//)[^\n]*+|/\*.*?(?:\*/|\Z)|([{}]|\[(?!\d)|->|<-)", re.DOTALL)
_FLAGS = {"e": "exposure", "source": "exposure", "o": "outcome", "target": "outcome"}
_FLAGS |= {"u": "latent", "l": "latent", "a": "adjusted", "s": "selected"}
# In a DOT label: an HTML tag, a record's fields, or an escape that stands for a name.
_MARKUP = re.compile(r"<\w[^<>]*+>|\A\s*+\{|\\[NG]")
_LINE_BREAK = re.compile(r"\\[nlr]")
_DOT_KEYS = ("label", "name", "key", *GRAPHVIZ_KEYS)


def quoted(name: str) -> str:
    """A name that has nothing `UNSPELLABLE`, as both dialects read it."""
    plain = re.fullmatch(r"[A-Za-z_][A-Za-z_0-9]*", name)
    if plain and name.lower() not in ("node", "edge", "graph", "digraph", "subgraph", "strict"):
        return name
    return '"' + name.replace('"', '\\"') + '"'


def read(text: str, max_depth: int = MAX_DEPTH) -> GraphBuilder:
    """The one graph in a text, which may have prose or code around it."""
    text = unix_lines(text)
    scanner = Scanner(text, _LEXICON, max_depth=max_depth)
    if _OPENING.match(text, scanner.at) or (start := scripts.find_graph(text)) is None:
        return _Parser(scanner).read()
    if (string := scripts.string_at(text, start)) is None:
        scanner.seek(start)
        return _Parser(scanner).read()
    builder = _Parser(Scanner(string.text, _LEXICON, start, max_depth)).read()
    scripts.read_afterwards(scanner, string, builder)
    return builder


@dataclass
class _Block:
    """A block's nodes in order, and the defaults set in it. A named subgraph may be reopened."""

    nodes: dict[int, None] = field(default_factory=dict)
    defaults: Defaults = field(default_factory=lambda: {"node": {}, "edge": {}})
    subgraphs: dict[str, "_Block"] = field(default_factory=dict)


class _Parser:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner, self.builder = scanner, GraphBuilder()
        self.is_dot = self.is_strict = False
        self.labels: dict[int, str] = {}
        # The edges that a later statement can restyle: all in a strict graph, and those with a key.
        self.named_edges: dict[tuple[int, int, str], tuple[int, str, int, Attributes]] = {}
        self.group_edges = 0

    def read(self) -> GraphBuilder:
        scanner = self.scanner
        if _OPENING.match(scanner.source, scanner.at):
            return self.graph()
        if found := _UNKNOWN_OPENING.match(scanner.source, scanner.at):
            meant = nearest(found[1].lower(), (*KINDS, "network", "net", "class"), 0.6)
            advice = f"did you mean `{meant}`?" if meant else f"the types are {', '.join(KINDS)}"
            if meant or scanner.source.rstrip().endswith("}"):  # or else a node, and then a group
                scanner.fail(f"{show(found[1])} is no type of graph; {advice}")
        if _CUT_OPENING.fullmatch(scanner.source, scanner.at):
            scanner.fail("the text ends before the graph's '{', so it may be cut short")
        return self.bare()

    def graph(self) -> GraphBuilder:
        scanner = self.scanner
        if strict := scanner.text.lower() == "strict":
            scanner.take()
        type = scanner.take().casefold()
        if type not in KINDS:
            scanner.fail("expected a type of graph, such as dag or digraph", 0)
        self.is_dot = type in ("digraph", "graph")
        self.is_strict = strict and self.is_dot
        if type == "pag":
            scanner.switch(_PAG_LEXICON)
        if scanner.text != "{":
            self.name()
        self.block(_Block(), _Block().defaults)
        for edge in self.named_edges.values():
            self.builder.edge(*edge)
        # Arrowheads can be drawn on the edges of a `graph`.
        if type != "graph" or self.builder.edges.keys() <= {"--"}:
            self.builder.kind = self.builder.kind or KINDS[type]
        # Prose may follow, but more of a graph means a stray brace or a second graph.
        for found in _AFTERWARDS.finditer(scanner.source, scanner.at):
            if found[1]:
                reason = "more follows the graph's closing brace; keep one graph to a file"
                scanner.fail(reason, found.start())
        if self.is_dot and all(map(str.isdigit, self.builder.names)):
            self.builder.rename(self.labels)  # as causal-learn and igraph write them
        return self.builder

    def keep_label(self, v: int, label: str) -> None:
        """Keep a label for pictures, as one line. One in Graphviz's markup is left out."""
        if self.is_dot:
            label = "" if _MARKUP.search(label) else _LINE_BREAK.sub(" ", label)
        if label := " ".join(label.split()):
            self.builder.labels[v] = label

    def bare(self) -> GraphBuilder:
        """Statements with nothing around them.

        Nothing says that these are dagitty's, so a lone name beside an edge, as in `blood pressure
        -> stroke`, is more likely a part of a name than a node.
        """
        scanner, block = self.scanner, _Block()
        scanner.switch(_PAG_LEXICON)
        was_lone = None
        while scanner.type != "end":
            if scanner.accept(";"):
                was_lone = None
                continue
            start, first = scanner.at, scanner.text
            is_beside = "\n" not in scanner.source[scanner.previous_end : start]
            self.statement(block, block.defaults)
            is_lone = scanner.previous_end == start + len(first) and first[0] != '"'
            if is_beside and was_lone is not None and is_lone != was_lone:
                reason = "put a name with spaces in quotes, or a `;` between two statements"
                scanner.fail(reason, start)
            was_lone = is_lone
        return self.builder

    def block(self, block: _Block, outer: Defaults) -> None:
        scanner = self.scanner
        defaults = {keyword: outer[keyword] | own for keyword, own in block.defaults.items()}
        with scanner.nested():
            scanner.expect("{")
            while not scanner.accept("}"):
                if scanner.type == "end":
                    scanner.expected("'}'")
                if not scanner.accept(";"):
                    self.statement(block, defaults)

    def statement(self, block: _Block, defaults: Defaults) -> None:
        scanner = self.scanner
        start, first = scanner.at, None
        if not self.at_block():
            keyword = scanner.text.lower() if self.is_dot else scanner.text
            first = self.name()
            if scanner.accept("="):
                self.set_graph({first: self.name()})
                return
            if scanner.text == "[" and keyword == "graph":
                self.set_graph(self.attributes())
                return
            if scanner.text == "[" and self.is_dot and keyword in defaults:
                block.defaults[keyword] = clipped(block.defaults[keyword] | self.attributes())
                defaults[keyword] |= block.defaults[keyword]
                return
        operands, arrows = [self.operand(block, defaults, first)], []
        while scanner.type == "arrow":
            arrows.append(scanner.take())
            operands.append(self.operand(block, defaults))
        attributes = self.attributes()
        if attributes and (arrows or len(operands[0]) > 1):
            attributes = clipped(attributes)
        if not arrows:
            self.describe(operands[0], attributes, start)
        for left, arrow, right in zip(operands, arrows, operands[1:], strict=False):
            if len(left) > 1 and len(right) > 1:
                self.count_implied(len(left) * len(right))
            try:
                for u, v in product(left, right):
                    self.join(u, arrow, v, defaults["edge"], attributes)
            except InvalidGraph as error:
                scanner.fail(str(error), start)
        block.nodes.update((v, None) for operand in operands for v in operand)

    def at_block(self) -> bool:
        return self.scanner.text == "{" or (self.is_dot and self.scanner.text.lower() == "subgraph")

    def operand(self, block: _Block, defaults: Defaults, first: str | None = None) -> list[int]:
        """Read a block, or nodes of which the name `first` may have been taken already."""
        scanner = self.scanner
        if first is None and self.at_block():
            inner = _Block()
            if scanner.text != "{":
                scanner.take()
                if scanner.text != "{":
                    inner = block.subgraphs.setdefault(self.name(), inner)
            self.count_implied(len(inner.nodes))
            self.block(inner, defaults)
            return list(inner.nodes)
        nodes = [self.node(self.name() if first is None else first, defaults["node"])]
        while self.is_dot and scanner.accept(","):
            nodes.append(self.node(self.name(), defaults["node"]))
        return nodes

    def node(self, id: str, defaults: Attributes) -> int:
        while self.is_dot and self.scanner.accept(":"):
            self.name()  # a port only says where an edge touches the node
        is_new = id not in self.builder.ids
        v = self.builder.node(id)
        if is_new and defaults:
            self.describe([v], defaults, self.scanner.previous_end)
        return v

    def describe(self, nodes: list[int], attributes: Attributes, at: int) -> None:
        with self.scanner.locating_errors(at):
            for v in nodes:
                self.builder.describe(v, attributes)
                if "label" in attributes:
                    self.keep_label(v, attributes["label"])
                label = attributes.get("label", "\\N")
                if label := attributes.get("name", "") if label == "\\N" else label:
                    self.labels[v] = label

    def join(self, u: int, arrow: str, v: int, defaults: Attributes, own: Attributes) -> None:
        key = "" if self.is_strict else own.get("key") if self.is_dot else None
        if key is None:
            self.builder.edge(u, arrow, v, defaults | own)
            return
        ends = (v, u) if arrow == "--" and v < u else (u, v)
        self.named_edges.setdefault((*ends, key), (u, arrow, v, dict(defaults)))[3].update(own)

    def count_implied(self, count: int) -> None:
        """Count what costs no text: edges between groups, and nodes of a reopened subgraph."""
        self.group_edges += count
        if self.group_edges > MAX_GROUP_EDGES:
            raise LimitExceeded(f"groups make edges past the limit of {MAX_GROUP_EDGES:,}")

    def set_graph(self, attributes: Attributes) -> None:
        self.builder.kind = attributes.get("kind") or self.builder.kind

    def attributes(self) -> Attributes:
        """Read lists of attributes. Only the few that matter are kept, as they get copied on."""
        scanner, attributes = self.scanner, {}
        while scanner.accept("["):
            while not scanner.accept("]"):
                key = self.name("an attribute or ']'")
                word, value = key.lower(), self.name("a value") if scanner.accept("=") else None
                if value is None or not self.is_dot:  # to dagitty, `[u]` and `[u=1]` are the same
                    word, value = _FLAGS.get(word, word), value or "true"
                if word in _DOT_KEYS:
                    # Graphviz knows only the lower case. Of these, dagitty has only the label.
                    is_kept = key == word and (self.is_dot or word == "label")
                else:
                    is_kept = word in ("pos", EXACT_NAME) or is_node_key(word) or is_edge_key(word)
                if is_kept:
                    attributes[word] = value
                if scanner.text in (",", ";"):
                    scanner.take()
        return attributes

    def name(self, what: str = "a name (in quotes, if it has spaces or punctuation)") -> str:
        scanner = self.scanner
        if scanner.type == "word":
            return scanner.take()
        if self.is_dot and scanner.text == "<":
            return scanner.take_bracketed("<", ">", re.compile("[<>]"))[1:-1]
        parts: list[str] = []
        while not parts or scanner.accept("+"):
            if scanner.type != "string":
                scanner.expected(what)
            parts.append(scanner.take()[1:-1].replace('\\"', '"').replace("\\\n", ""))
        return "".join(parts)
