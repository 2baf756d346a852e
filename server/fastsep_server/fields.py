"""Counting the fields of a message before protobuf parses it.

A field takes two bytes on the wire and fifty or more once parsed, and the parser can be neither
bounded nor interrupted. This walk builds nothing, and stops at the first limit.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from google.protobuf.message import DecodeError

from fastsep.core.errors import LimitExceeded
from fastsep.v1.columns_pb2 import Batch
from fastsep_server.settings import Limits

# About what a field takes when parsed, with the Python object that is made of it.
FIELD_BYTES = 128
# A valid request has some hundreds of fields beside its names. There are under 19,000 distinct
# names of up to two bytes, so all but a few of a great many such names are repeats.
_MOST_SMALL_FIELDS = 2**18
_SHORT_NAME = 2

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 3: 0, 4: 0, 5: 4}  # by wire type; 3 and 4 open and close a group


@dataclass
class _Tally:
    limits: Limits
    most: int
    fields: int = 0
    small_fields: int = 0


def count_fields(data: bytes, message_class: Any, limits: Limits, most: int) -> int:
    """How many fields a request has at all depths. The count stops once it is past `most`."""
    tally = _Tally(limits, most)
    try:
        _walk(data, 0, len(data), message_class.DESCRIPTOR, tally, limits.max_text_bytes)
    except (IndexError, KeyError):
        raise DecodeError from None
    return tally.fields


def _walk(data: bytes, at: int, end: int, descriptor: Any, tally: _Tally, most_text: int) -> None:
    """`most_text` bounds the bytes of this message's own names, and of its batch's."""
    (lists, messages), text = _layout(descriptor), 0
    while at < end and tally.fields <= tally.most:
        start, (tag, at) = at, _varint(data, at)
        if tag & 7 == _LENGTH_DELIMITED:
            size, at = _varint(data, at)
        else:
            size = _varint(data, at)[1] - at if tag & 7 == _VARINT else _FIXED_SIZES[tag & 7]
        if tag in messages:
            own = most_text if messages[tag] is Batch.DESCRIPTOR else len(data)
            _walk(data, at, min(at + size, end), messages[tag], tally, own)
        at += size
        tally.fields += 1
        if tag in lists and size > _SHORT_NAME:
            at = _past_names(
                data, at, min(end, start + most_text - text), data[start : at - size], tally
            )
        if tag in lists and (text := text + at - start) > most_text:
            raise tally.limits.exceeded("max_text_bytes", "the bytes of the question's names")
        if size <= _SHORT_NAME or tag not in lists:
            tally.small_fields += 1
            if tally.small_fields > _MOST_SMALL_FIELDS:
                raise LimitExceeded(
                    "the message's fields, other than names of three bytes or more, are past the "
                    f"limit of {_MOST_SMALL_FIELDS:,}"
                )


def _past_names(data: bytes, at: int, end: int, head: bytes, tally: _Tally) -> int:
    """Count the ordinary names that follow one whose tag and size are `head`, with less work.

    A batch may list hundreds of thousands. This stops at any other field, and `_walk` goes on.
    """
    width = 1 if head[0] < 0x80 else 2 if head[1] < 0x80 else 0
    tag, count, most = head[:width], 0, (tally.most - tally.fields) * bool(width)
    while count < most and at < end and data[at : at + width] == tag:
        if not _SHORT_NAME < (size := data[at + width]) < 0x80:
            break
        at, count = at + width + 1 + size, count + 1
    tally.fields += count
    return at


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    if (value := data[at]) < 0x80:
        return value, at + 1
    value = 0
    for i in range(10):
        value |= (data[at + i] & 0x7F) << 7 * i
        if data[at + i] < 0x80:
            return value, at + i + 1
    raise DecodeError


@cache
def _layout(descriptor: Any) -> tuple[set[int], dict[int, Any]]:
    """The tags of the lists and maps of names, and the descriptor for each tag of a message."""
    lists, messages = set(), {}
    for field in descriptor.fields:
        tag, inner = field.number << 3 | _LENGTH_DELIMITED, field.message_type
        if inner is not None and not inner.GetOptions().map_entry:
            messages[tag] = inner
        elif field.is_repeated:
            lists.add(tag)
    return lists, messages
