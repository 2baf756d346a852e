"""Which formats there are, and which of them a file is in."""

import re
from pathlib import PurePath
from typing import Literal, cast, get_args

from typing_extensions import TypeAliasType

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.formats.scanner import BEFORE_BRACE
from fastsep.text import reading

Format = TypeAliasType(
    "Format",
    Literal[
        "dagitty",
        "dot",
        "edgelist",
        "parquet",
        "matrix",
        "tetrad",
        "gml",
        "graphml",
        "bif",
        "xmlbif",
        "hugin",
        "xdsl",
        "modelstring",
        "native",
    ],
)
WritableFormat = TypeAliasType(
    "WritableFormat", Literal["dagitty", "dot", "edgelist", "graphml", "tetrad", "matrix", "native"]
)
# The usual suffixes of each format.
FORMATS = {
    "dagitty": (".dagitty", ".dag"),
    "dot": (".dot", ".gv"),
    "edgelist": (".csv", ".tsv", ".edgelist", ".edges"),
    "parquet": (".parquet", ".pq"),
    "matrix": (),
    "tetrad": (".tetrad",),
    "gml": (".gml",),
    "graphml": (".graphml",),
    "bif": (".bif",),
    "xmlbif": (".xmlbif", ".bifxml"),
    "hugin": (".net", ".oobn"),
    "xdsl": (".xdsl",),
    "modelstring": (),
    "native": (".npz",),
}
WRITABLE: tuple[str, ...] = get_args(WritableFormat.__value__)
# The values of `format` under which a file may be an edge list in Parquet.
MAY_BE_PARQUET = (None, "edgelist", "parquet")
# Any other format is read by `read` in a module of its own name.
READERS = {"dot": "braces:read", "bif": "networks:read", "hugin": "networks:read"}
READERS |= {"xmlbif": "xmlnetworks:read_xmlbif", "xdsl": "xmlnetworks:read_xdsl"}

_HEAD = 1 << 16
_COMMENTS = r"(?:\s|(?://|#|%)[^\r\n]*+|/\*(?>.*?\*/))*+"
_OPERAND = r'(?:[\w.]++|"[^"\n]*+"|\{[^}]*+\})'
# Openings that no other format has, and which therefore count for more than a suffix.
_OPENINGS = {
    "dagitty": rf"(?:strict\s+)?(?:dag|pdag|mag|pag){BEFORE_BRACE}",
    "dot": rf"(?:strict\s+)?(?:di)?graph{BEFORE_BRACE}",
    "gml": r"(?:(?:creator|version)\s[^\r\n]*+\s*+)*+graph\s*+\[",
    "bif": r"network\s[^{\r\n,]*+\s*+\{",
    "hugin": r"(?:net|class\s++\w++)\s*+\{|\*vertices\s",  # Pajek's .net must not pass for a table
    "tetrad": r"graph nodes:",
    "xmlbif": r"<(?=[?!]|bif).*?(?<=<)bif[\s>]",
    "xdsl": r"<(?=[?!]|smile).*?(?<=<)smile[\s>]",
    "graphml": r"<(?:\?xml|!--|!doctype|graphml)",
}
# Signs anywhere near the start, for a file whose suffix says nothing.
_SIGNS = {
    "tetrad": r"^gr[a-z]{2,4} (?:no|ed)[a-z]{1,4}: *+\r?$",
    "gml": r"\A\s*+\w++\s*+\[\s*+(?:directed\s++\d|node\s*+\[)",
    "dot": rf"\bdigraph{BEFORE_BRACE}",
    "dagitty": rf"\b(?:dag|pdag|mag|pag){BEFORE_BRACE}"
    # In a script, and after a misspelt type.
    rf"|\bdagitty\(\s*+[\"']|\A{_COMMENTS}\w++(?:[ \t]++\w++)?\s*+\{{(?!['}}])(?s:.*)\}}\s*+\Z"
    # The syntax before version 2, without and with positions.
    r"|\A\s*+(?:\S++ (?-i:[1EOAUS])++(?: @\S++)?[ \r]*+\n){2,}+[ \r]*+\n\s*+\S"
    r"|\A\s*+\S++ [1EOAUS]++ @"
    # Bare statements, unless the arrow is a cell of an edge list: `a b ->` or `a;->;b`,
    # or is Tetrad's `-->`.
    r'|\A(?![^{#/"]*?(?:-->|<--))'
    rf'{_COMMENTS}(?:{_OPERAND}|{_OPERAND}(?:[ ;]++{_OPERAND})++(?= *+[-<>]++ *+[\w"{{]| *+\[))'
    r" *+(?:->|<-|--[ \w]|\[\w++[],=])",
    "modelstring": r'\A\s*+(?:\[1\] *+)?"?\[(?!,)(?:[^][]++\]\s*+\[|[^][,]++\]\s*+"?\s*+\Z)'
    r"|^ *+model:\s*+\[",
}

_CONVERT = "save the graph in dagitty's own format"
# Formats that users try and fastsep does not read: a sign of each, its name, and what to do.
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


def known(format: str) -> str:
    """`format`, if there is such a format."""
    if format not in FORMATS:
        raise InvalidGraph(f"unknown format {show(format)}; the formats are {', '.join(FORMATS)}")
    return format


def suffix(path: str) -> str:
    """A path's suffix, looking past a `.gz`."""
    return PurePath(path.lower().removesuffix(".gz")).suffix


def by_suffix(path: str) -> str | None:
    """The format that a path's suffix stands for."""
    return next((format for format, usual in FORMATS.items() if suffix(path) in usual), None)


def is_native(data: bytes, path: str, format: str | None) -> bool:
    """Whether a file is in the native format: a zip archive that starts with its manifest."""
    if format:
        return format == "native"
    return by_suffix(path) == "native" or (data[:2] == b"PK" and data[30:42] == b"manifest.npy")


def is_parquet(data: bytes, path: str, format: str | None = None) -> bool:
    """Whether a file is Parquet, or is named so."""
    if format not in MAY_BE_PARQUET:
        return False
    return "parquet" in (format, by_suffix(path)) or reading.is_parquet(data)


def detect(text: str, path: str, is_matrix: bool = False) -> str:
    """The format of a text: by its opening, or else its suffix, or else other signs.

    With `is_matrix`, a table is taken for a matrix, whatever it looks like.
    """
    head = text[:_HEAD]
    opening = re.sub(rf"\A{_COMMENTS}", "", head, flags=re.DOTALL)
    format = _first_found(_OPENINGS, r"(?is)\A(?:{})", opening) or by_suffix(path)
    format = format or _first_found(_SIGNS, "(?im){}", head) or "edgelist"
    if format != "edgelist":
        return format
    from fastsep.formats import matrix

    return "matrix" if is_matrix or matrix.is_matrix(text) else "edgelist"


def other_format(text: str) -> str | None:
    """What to say of a text that could not be read, if it is in a format that fastsep lacks."""
    for sign, name, advice in _OTHERS:
        if re.search(sign, text[:_HEAD], re.IGNORECASE | re.MULTILINE):
            return f"this is {name}, which is not read; {advice}"
    return None


def _first_found(patterns: dict[str, str], frame: str, text: str) -> str | None:
    found = (name for name, pattern in patterns.items() if re.search(frame.format(pattern), text))
    return next(found, None)


def for_writing(format: str | None, path: str) -> WritableFormat:
    """The format to write `path` in."""
    format = known(format) if format else by_suffix(path)
    if format not in WRITABLE:
        cause = f"{format} is only read" if format else f"{show(path)} has no suffix of a format"
        suffixes = ", ".join(FORMATS[name][0] for name in WRITABLE if FORMATS[name])
        raise InvalidGraph(
            f"{cause}; end the path in one of {suffixes}, "
            f"or name the format (`format=`, or --to): {', '.join(WRITABLE)}"
        )
    return cast(WritableFormat, format)
