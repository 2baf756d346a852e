"""What the attributes of a node or an edge mean, in every format and every library.

A key may be in any case, and may start with `is`. A value is text, as in a file, or whatever a
library holds. A blank or missing value is no mark and no type. Unknown keys are ignored, except
that a misspelt mark is refused.
"""

import difflib
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

from fastsep.core.errors import InvalidGraph, LimitExceeded
from fastsep.core.names import each, show
from fastsep.core.structure import MARKS

Attributes: TypeAlias = Mapping[Any, Any]

MAX_SHARED = 100
EDGE_TYPE = "edge_type"
TYPE_WORDS = {"directed": "->", "bidirected": "<->", "undirected": "--"}

_MARK_WORDS = {mark: mark for mark in MARKS} | {"selection": "selected"}
_MARK_WORDS |= dict.fromkeys(("unobserved", "unobservable", "unmeasured", "hidden"), "latent")
_OBSERVED = ("observed", "observable", "measured")
_IS = re.compile(r"\Ais[ _.]?")
# Keys whose value names a mark, as ggdag's `status`, causal-learn's type and pgmpy's roles do.
_ROLE_KEY = re.compile(r"(?:(?:node|var|variable)[ _.]?)?(?:roles?|status|type|kind)")
_ROLES = _MARK_WORDS | {f"{mark}s": mark for mark in ("latent", "exposure", "outcome")}
_ROLES |= {"adjustment": "adjusted"}
_ROLE_NOUN = re.compile(r"[ _.-]?(?:var(?:iable)?|node|factor|confounder|cause)s?\Z")
_TRUTH = dict.fromkeys(("true", "yes", "t", "y"), True)
_TRUTH |= dict.fromkeys(("false", "no", "f", "n", "unadjusted"), False)
BLANK = ("", "na", "nan", "<na>", "null")
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?", re.ASCII)

_SPELLED = TYPE_WORDS | {"→": "->", "←": "<-", "↔": "<->"}
_SPELLED |= dict.fromkeys(("bi-directed", "bidirectional", "bi-directional"), "<->")
_TYPE_FLAGS = (*filter(str.isascii, _SPELLED), "confounded")
_ARROW = re.compile(r"([<o@]?)-{1,3}([>o@]?)")
_FORWARD = {("", ">"): "->", ("<", ">"): "<->", ("", ""): "--"}
_FORWARD |= {("o", ">"): "o->", ("o", "o"): "o-o", ("", "o"): "--o"}
_MIRROR = str.maketrans("<>", "><")
_TYPE_KEY = re.compile(
    r"(?:edge|link)?[ _.]?(?:type|kind|mark|orientation)|edge|e|arrows?|direction"
    r"|relation(?:ship)?|interaction"
)
# A type such as `is_a` or `inhibits` is an arrow from source to target. These may not be.
_NO_ARROW = re.compile(
    r"\A(?:both|back(?:wards?)?|reversed?|none|mutual|(?:to\W++)?from(?:\W++to)?)\Z"
    r"|\A(?:no(?:t|[ _-]\w++)?|absent|missing|unknown|circle|adjacent|feedback|two.way)\Z"
    r"|confound|correlat|covar|associat|common.cause|(?:bi|un|non|partially).?direct"
    r"|un(?:determined|decided|oriented|certain)|ambiguous|conflict|symmetric|reciprocal|~~|<"
    # Signs without a word are some tool's mark. Only + and - are known, as the sign of an effect.
    r"|\A(?![-+/]++\Z)[ox]*+\W[\Wox]*+\Z"
)
# The shape of an edge's mark in any tool, such as tigramite's `x-x` and `-?>`.
_ANY_MARK = re.compile(r"[-<ox*+@][-?=][->ox*+@|]")
# Keys under which a zero can only say that there is no edge.
_PRESENCE_KEY = re.compile(
    r"(?:(?:is|has|true|edge|link)[ _.]?)?(?:weights?|coef(?:f|ficient)?s?|beta|effect[ _.]?size"
    r"|edge|link(?:ed)?|arc|presen(?:t|ce)|exist(?:s|ence)?|connect(?:ed|ion)|adjacen(?:t|cy))"
)
# Keys under which it may also mean something else: bnlearn's `strength` is often a p-value.
_AMOUNT_KEY = re.compile(
    r"(?:.*[ _.]|edge|link)?(?:weight|strength|coef(?:f|ficient)?|score|confidence|importance"
    r"|influence|corr(?:elation)?|estimate|prob(?:ability)?|freq(?:uency)?)s?(?:[ _.(].*)?"
    r"|(?:is[ _.]?)?(?:w|wt|val(?:ue)?|count|effect|sign|flag|active|enabled|included?|keep"
    r"|significant|causal|causes|regulates|(?:ground[ _.]?)?truth|gold(?:[ _.]?standard)?|true)"
)
_ZERO = re.compile(r"[-+]?(?:0++[.,]?0*+|[.,]0++)(?:e[-+]?\d++)? ?%?|false|no|f|n", re.IGNORECASE)
LAVAAN_OPERATORS = ("~", "~~", "=~", "<~", "~1", "~*~")
LAVAAN_ADVICE = (
    "is an operator of lavaan, which is not read; list each edge from cause to effect, so that "
    "`y ~ x` is x -> y and `x ~~ y` is x <-> y, and mark the factors of `=~` as latent"
)
# A key for the mark at one end of an edge, as Tetrad's `endpoint1`. Group 1 or 2 is the first end.
_END = r"(?:edge[ _.]?)?(?:end(?:[ _.]?point)?|mark|arrow(?:[ _.]?head)?)"
_FIRST, _SECOND = "(?:node)?1|source|src|from|left", "(?:node)?2|target|dst|to|right"
END_KEY = re.compile(
    rf"{_END}[ _.]?(?:at[ _.]?)?(?:({_FIRST}|[au])|{_SECOND}|[bv])"
    rf"|(?:({_FIRST})|{_SECOND})[ _.]?{_END}"
)
_TAILS, _HEADS = ("tail", "-", "none"), ("arrow", "arrowhead", "head", "normal", ">", "<")
# Under such a key, a longer number or a date is a place or a time, and no mark.
_NO_END_MARK = re.compile(r".*\d.*\d.*")
# Keys come in lower case, so the words that adjoin in `sourceLag` or `lagDays` must be listed.
_LAG_KEY = re.compile(
    r"(?<![a-z])(?:time|source|target|min|max|n|num)?(?:lag|delay)"
    r"(?:ged|time|order|step|hour|day|week|month|year)?s?(?![a-z])|time[ _.]?(?:shift|offset)"
)
GRAPHVIZ_KEYS = ("dir", "arrowhead", "arrowtail", "style")
# The attributes with which Graphviz draws each type of edge.
DOT_ARROWS: dict[str, dict[str, str]] = {
    "->": {},
    "<->": {"dir": "both"},
    "--": {"dir": "none"},
    "o->": {"dir": "both", "arrowtail": "odot"},
    "o-o": {"dir": "both", "arrowtail": "odot", "arrowhead": "odot"},
    "--o": {"arrowhead": "odot"},
}
# The shapes that Graphviz and yEd draw at an edge's end. A bar, for inhibition, is an arrowhead.
_CIRCLES = ("odot", "transparent_circle")
_ARROWHEADS = re.compile(
    r"(?:o?[lr]?(?:normal|vee|curve|tee)|none)+|empty|(?:half)?open"
    r"|standard|(?:white_)?delta|plain|concave|convex|short|t_shape"
)


def marks_of(attributes: Attributes) -> dict[str, bool]:
    """Whether a node has each mark that its attributes speak of.

    >>> marks_of({"observed": "no", "Exposure": 0, "color": "red"})
    {'latent': True, 'exposure': False}
    """
    marks: dict[str, bool] = {}
    keys = {str(key).lower(): value for key, value in attributes.items()}
    if "suid" in keys:
        keys.pop("selected", None)  # in Cytoscape, it means selected with the mouse
    for key, value in keys.items():
        # If two attributes disagree, the node is marked. That errs toward fewer valid sets.
        if _ROLE_KEY.fullmatch(key):
            marks |= dict.fromkeys(filter(None, map(_role, each(value))), True)
        elif (word := _mark_word(key := _IS.sub("", key))) == key:
            mark = _MARK_WORDS.get(key, "latent")
            marks[mark] = truth(key, value) is (key not in _OBSERVED) or marks.get(mark, False)
        elif word and _text(value) in (*_TRUTH, "1"):
            raise InvalidGraph(f"{show(key)} is no mark; did you mean {word!r}?")
    return marks


def _role(value: object) -> str | None:
    """The mark that a value names, with or without a noun, as in `Latent Variable`."""
    return _ROLES.get(_ROLE_NOUN.sub("", _text(value)))


@lru_cache(256)
def _mark_word(key: str) -> str | None:
    """The word for a mark that a key is, or is a misspelling of."""
    return key if key in _MARK_WORDS else nearest(key, [*_MARK_WORDS, *_OBSERVED])


def nearest(word: str, keywords: Iterable[str], cutoff: float = 0.82) -> str | None:
    """The keyword that a word may be a misspelling of."""
    alike = [key for key in keywords if key[0] == word[:1] and len(word) <= len(key) + 1]
    found = difflib.get_close_matches(word, alike, 1, cutoff) if alike and word.isalpha() else []
    return found[0] if found else None


def is_node_key(key: str) -> bool:
    """Whether an attribute in lower case can bear on a node's marks."""
    return bool(_ROLE_KEY.fullmatch(key) or _mark_word(_IS.sub("", key)))


@lru_cache(256)
def is_edge_key(key: str) -> bool:
    """Whether an attribute in lower case can bear on an edge's type."""
    known = key in (*GRAPHVIZ_KEYS, "description", "tau", "op") or _IS.sub("", key) in _TYPE_FLAGS
    known = known or is_lag_key(key) or is_weight_key(key)
    return known or bool(_TYPE_KEY.fullmatch(key) or END_KEY.fullmatch(key))


@lru_cache(256)
def is_weight_key(key: str) -> bool:
    """Whether an attribute in lower case is a weight or a flag, whose zero may mean no edge."""
    return not is_lag_key(key) and (is_presence_key(key) or bool(_AMOUNT_KEY.fullmatch(key)))


@lru_cache(256)
def is_presence_key(key: str) -> bool:
    """Whether an attribute in lower case is a weight or a flag whose zero can mean nothing else."""
    return bool(_PRESENCE_KEY.fullmatch(key))


def is_type_key(key: str) -> bool:
    """Whether an attribute in lower case holds an edge's type."""
    return bool(_TYPE_KEY.fullmatch(key))


def is_zero(text: str) -> bool:
    """Whether a weight or a flag is zero, false or no."""
    return bool(_ZERO.fullmatch(text))


def is_weight(text: str) -> bool:
    """Whether a weight is a number other than 0 and 1, and so more than a flag."""
    number = text.replace(",", ".")
    return bool(_NUMBER.fullmatch(number)) and float(number) not in (0, 1)


def is_weighted(attributes: Attributes) -> bool:
    """Whether an edge has a weight that is more than a flag."""
    weights = (value for key, value in attributes.items() if is_weight_key(str(key).lower()))
    return any(is_weight(_text(value)) for value in weights)


def is_lag_key(key: str) -> bool:
    """Whether an attribute in lower case is a time lag, such as `time_lag` or `lag (days)`."""
    return bool(_LAG_KEY.search(key))


def clipped(attributes: Mapping[str, str]) -> dict[str, str]:
    """Attributes that many nodes or edges share, shortened because they are read again for each."""
    if len(attributes) > MAX_SHARED:
        raise LimitExceeded(f"shared marks and edge types are past the limit of {MAX_SHARED}")
    return {key[:200]: value[:200] for key, value in attributes.items()}


def truth(key: str, value: object) -> bool | None:
    """The value of a yes-or-no attribute, or None if it is blank. A number other than 0 is yes."""
    if (word := _text(value)) in BLANK:
        return None
    if word in _TRUTH:
        return _TRUTH[word]
    if _NUMBER.fullmatch(word):
        return float(word) != 0
    raise InvalidGraph(f"{key} must be true or false, not {show(value)}")


def _text(value: object) -> str:
    # networkx keeps the quotes of a DOT file.
    return "" if value is None else str(value).strip().strip('"').lower()


def arrow_of(attributes: Attributes, default: str = "->") -> str | None:
    """An edge's arrow, which is `default` unless its attributes say otherwise.

    None stands for Graphviz's invisible edge, which only steers the layout.

    >>> [arrow_of(a) for a in ({"type": "bidirected"}, {"dir": "back"}, {"type": "inhibits"})]
    ['<->', '<--', '->']
    """
    given = {str(key).lower(): value for key, value in attributes.items()}
    said = {k: word for k, v in given.items() if is_edge_key(k) and (word := _text(v)) not in BLANK}
    # Most weighted edges have nothing else to say, and need none of the work below.
    if all(is_weight_key(k) and _NUMBER.fullmatch(w) and float(w) for k, w in said.items()):
        return default
    if "invis" in said.get("style", ""):
        return None
    keys = (key for key in said if key not in GRAPHVIZ_KEYS)
    stated = {key: arrow for key in keys if (arrow := _stated_arrow(key, given[key]))}
    drawn = _drawn_by_graphviz(default, said)
    # `directed` only says whether there is a direction, so any other arrow counts for more.
    vague = {"->": 2, "--": 1}
    arrows = list(stated.values())
    if default not in vague or edge_type(drawn) != edge_type(default):
        arrows.append(drawn)
    return stated.get(EDGE_TYPE) or min(arrows, key=lambda a: vague.get(a, 0), default=default)


def _stated_arrow(key: str, value: object) -> str | None:
    word, flag = _text(value), _IS.sub("", key)
    if is_zero(word) and (is_weight_key(key) or is_type_key(key)):
        raise InvalidGraph(
            f"{show(key)} is {show(value)}, which may mean that there is no edge; remove the edge "
            f"if it is absent, or else its {show(key)}"
        )
    # A whole `tau` is a lag, as in tigramite. A fraction is Kendall's correlation.
    if is_lag_key(key) or (key == "tau" and re.fullmatch(r"-?\d++(?:\.0)?", word)):
        if word != "false" and word.strip("0.,()[] "):
            raise InvalidGraph(
                f"{show(key)} is {show(value)}, but a graph has no time lags, and would give wrong "
                "answers without them; read an edge list with `read_lagged` (or --window), or give "
                "the links to `LaggedGraph`"
            )
    elif word in LAVAAN_OPERATORS:
        raise InvalidGraph(f"{show(value)} {LAVAAN_ADVICE}")
    elif (end := END_KEY.fullmatch(key)) and not _NO_END_MARK.fullmatch(word):
        is_first = end.lastindex is not None
        if word not in (_TAILS if is_first else _HEADS):
            raise InvalidGraph(
                f"{show(key)} is {show(value)}, but the marks at an edge's two ends are not read "
                "apart; give each edge one `type`, such as <->, -- or o->"
            )
        return None if is_first else "->"
    elif flag == "directed":
        return "->" if truth(key, value) else "--"
    elif flag in _SPELLED:
        return _SPELLED[flag] if truth(key, value) else None
    elif flag == "confounded" and truth(key, value):
        raise InvalidGraph(f"{show(key)} is not read; give the confounding an edge of the type <->")
    elif key == "description":
        return "<->" if word == "u" else None  # as R's causaleffect marks both arcs of one
    elif is_type_key(key):
        arrow = spelled_arrow(word)
        if arrow is None and _role(word) == "latent":
            raise InvalidGraph(f"{show(value)} is no type of edge; a node's goes under `node_type`")
        if arrow is None and (
            _NO_ARROW.search(word) or nearest(word, ("bidirected", "undirected"))
        ):
            raise InvalidGraph(f"{show(value)} is no type of edge; write ->, <-, <-> or --")
        return arrow
    return None


def _drawn_by_graphviz(arrow: str, said: Mapping[str, str]) -> str:
    if arrow not in ("->", "--"):
        return arrow
    if (direction := said.get("dir")) not in ("forward", "back", "both", "none"):
        direction = "forward" if arrow == "->" else "none"
    tail = said.get("arrowtail", "normal") if direction in ("back", "both") else "none"
    head = said.get("arrowhead", "normal") if direction in ("forward", "both") else "none"
    return drawn_arrow(tail, head)


def drawn_arrow(at_source: str, at_target: str) -> str:
    """The arrow of an edge that Graphviz or yEd draws with these shapes at its two ends."""
    return f"{_end_mark(at_source, '<')}--{_end_mark(at_target, '>')}"


def _end_mark(shape: str, arrowhead: str) -> str:
    if shape == "none":
        return ""
    if shape in _CIRCLES:
        return "o"
    if _ARROWHEADS.fullmatch(shape):
        return arrowhead
    raise InvalidGraph(
        f"the shape {show(shape)} at an edge's end is no known mark; draw an arrowhead, nothing, "
        f"or a hollow circle ({' or '.join(_CIRCLES)})"
    )


def is_edge_mark(text: str) -> bool:
    """Whether a cell spells an arrow, or looks like a mark that some other tool has."""
    return bool(spelled_arrow(text) or _ANY_MARK.fullmatch(text))


def spelled_arrow(text: str) -> str | None:
    """The arrow that a cell or an attribute spells, in signs or in words, if any."""
    arrow = _SPELLED.get(text.lower(), text)
    return arrow if edge_type(arrow) else None


@lru_cache(256)
def edge_type(arrow: str) -> tuple[str, bool] | None:
    """The type that an arrow such as `<--` or `@->` spells, and whether its ends are swapped."""
    if len(arrow) < 2 or not (found := _ARROW.fullmatch(arrow)):
        return None
    left, right = (end.replace("@", "o") for end in found.groups())
    if (left, right) in _FORWARD:
        return _FORWARD[left, right], False
    return _FORWARD[right.translate(_MIRROR), left.translate(_MIRROR)], True
