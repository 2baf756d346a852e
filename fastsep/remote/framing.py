"""Serializing a message around large arrays, with one copy of each where protobuf makes four.

A serialized message is its fields end to end, in any order, and a field that holds bytes or a
message is its tag, its length and its content. So protobuf writes the small fields, and the large
ones are appended.
"""

from functools import cache
from typing import Any, TypeAlias

Buffers: TypeAlias = list[bytes | memoryview]

_LENGTH_DELIMITED = 2


def field(message_class: Any, name: str, content: Buffers) -> Buffers:
    """A field of bytes, or of a message that is serialized already."""
    return [_tag(message_class, name) + _varint(sum(map(len, content))), *content]


def with_batch(message: Any, batch: Buffers) -> bytes:
    """A request or response, serialized with this as its field `batch`."""
    return b"".join([message.SerializeToString(), *field(type(message), "batch", batch)])


@cache
def _tag(message_class: Any, name: str) -> bytes:
    return _varint(message_class.DESCRIPTOR.fields_by_name[name].number << 3 | _LENGTH_DELIMITED)


def _varint(value: int) -> bytes:
    digits = bytearray()
    while value > 0x7F:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    digits.append(value)
    return bytes(digits)
