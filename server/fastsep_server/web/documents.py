"""Between JSON documents and protobuf messages, by protobuf's own mapping."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

import numpy as np
from google.protobuf import json_format

from fastsep.core.errors import InvalidQuery
from fastsep.core.names import show
from fastsep.remote.rpcs import Rpc
from fastsep_server.settings import Limits

# Its `iterencode` runs in Python, and so lets other threads run during a large answer.
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def count_values(body: bytes, limits: Limits) -> int:
    """An upper bound on the values in a JSON text, which must be within --max-nesting.

    The parser can be neither bounded nor interrupted, so this comes first.
    """
    openings = body.count(b"[") + body.count(b"{")
    if openings > limits.max_nesting:
        limits.require("max_nesting", _depth(body), "levels of nesting in the JSON")
    return 1 + openings + body.count(b",") + body.count(b":")


def _depth(body: bytes) -> int:
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    other_bytes = bytes(set(range(256)) - set(b'"[]{}'))
    marks = np.frombuffer(unescaped.translate(None, other_bytes), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    steps = np.where(opens, np.int8(1), np.int8(-1))
    return int(steps.cumsum(dtype=np.int32).max(initial=0))


def parse(body: bytes) -> dict[str, Any]:
    """The object in a request's body, which is UTF-8."""
    try:
        document = json.loads(body.decode("utf-8-sig"), object_pairs_hook=_without_repeats)
    except InvalidQuery:
        raise
    except ValueError as error:
        raise InvalidQuery(f"the request is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise InvalidQuery("the request must be a JSON object")
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of a field that is given twice, `json` would silently keep the last."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise InvalidQuery(f"the field {show(name)} is given twice")
    return fields


def to_message(document: dict[str, Any], message_class: Any) -> Any:
    """The message that a document stands for. An unknown field is an error."""
    checked = _checked(document, message_class.DESCRIPTOR, "the request")
    try:
        return json_format.ParseDict(checked, message_class())
    except (json_format.ParseError, OverflowError) as error:
        raise InvalidQuery(str(error)) from None


def _checked(value: Any, descriptor: Any, what: str) -> dict[str, Any]:
    """A message's fields under their names in the protos, and any lone name as a list of one.

    protobuf's parser would take a string for a message, and its letters for the fields.
    """
    known = _fields_by_spelling(descriptor)
    if not isinstance(value, dict):
        raise InvalidQuery(f"{what} must be an object, with {_listed(descriptor.fields_by_name)}")
    fields = {}
    for name, inner in value.items():
        if (field := known.get(name)) is None:
            raise InvalidQuery(unknown_field(what, name, descriptor.fields_by_name))
        if field.name in fields:
            raise InvalidQuery(f"the field {show(field.name)} is given twice")
        fields[field.name] = None if inner is None else _checked_value(inner, field)
    return fields


def _checked_value(value: Any, field: Any) -> Any:
    inner = field.message_type
    if inner and inner.GetOptions().map_entry:
        return value
    if field.type == field.TYPE_STRING:
        if field.is_repeated:
            return as_names(value, field.name)
        if not isinstance(value, str):
            raise InvalidQuery(f"{field.name} must be text, in quotes")
    if inner is None:
        return value
    if not field.is_repeated:
        return _checked(value, inner, field.name)
    if not isinstance(value, list):
        raise InvalidQuery(f"{field.name} must be a list")
    return [_checked(item, inner, f"an item of {field.name}") for item in value]


def as_names(value: Any, field: str, row: int | None = None) -> list[str]:
    """A list of names. A lone name counts as one, since R writes a list of one that way."""
    if isinstance(value, str):
        return [value]
    if not (isinstance(value, list) and all(isinstance(name, str) for name in value)):
        raise InvalidQuery(f"{field} must be a name or a list of names, each in quotes", row)
    return value


@cache
def _fields_by_spelling(descriptor: Any) -> dict[str, Any]:
    return {name: field for field in descriptor.fields for name in (field.name, field.json_name)}


def unknown_field(what: str, name: str, known: Collection[str]) -> str:
    return f"{what} has no field {show(name)}; it takes {_listed(known)}"


def _listed(fields: Collection[str]) -> str:
    return f"the fields {', '.join(fields)}" if fields else "no fields"


def merged(rpc: Rpc, responses: Iterable[bytes]) -> Any:
    """The responses of a stream as one message, with their lists end to end."""
    whole = rpc.response()
    for response in responses:
        part = rpc.response.FromString(response)
        if "data" in part.DESCRIPTOR.fields_by_name and part.HasField("data"):
            _prepend_arrays(whole.data, part.data)
        whole.MergeFrom(part)
    return whole


def _prepend_arrays(earlier: Any, part: Any) -> None:
    """Merging appends lists but replaces bytes, and two of a graph's arrays are bytes."""
    if earlier.integer_names or part.integer_names:
        flags = earlier.integer_names.ljust(len(earlier.names), b"\0")
        part.integer_names = flags + part.integer_names.ljust(len(part.names), b"\0")
    if part.HasField("member_kind_index"):  # with so few kinds, each index is one byte
        index = part.member_kind_index
        index.data = earlier.member_kind_index.data + index.data


def to_json(message: Any) -> bytes:
    """Fields have their names in the protos, and one that is empty or false is there too."""
    document = json_format.MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    return "".join(_ENCODER.iterencode(document)).encode()
