"""Thrift's compact protocol, in which a Parquet file has its footer.

No schema is needed, so fields that a later version of Parquet adds come back as they were.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

_TRUE, _FALSE, _BYTE, _I16, I32, I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, STRUCT = range(1, 13)
_FIXED_SIZES = {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}  # a flag takes a byte only in a list
_LONG_LIST, _MOST_STEP = 15, 15


class Items(list[Any]):
    """A list, with the `type` of its items."""

    def __init__(self, type: int, items: Any = ()) -> None:
        super().__init__(items)
        self.type = type


class Field(NamedTuple):
    type: int
    value: Any


class Struct:
    """Fields by their numbers. One that is absent reads as None."""

    __slots__ = ("fields",)

    def __init__(self, fields: dict[int, Field]) -> None:
        self.fields = fields

    def __getitem__(self, number: int) -> Any:
        return self.fields[number].value if number in self.fields else None

    def changed(self, values: dict[int, Any]) -> "Struct":
        """A copy with other values for those of these fields that it has. None removes one."""
        fields = {n: Field(f.type, values[n]) if n in values else f for n, f in self.fields.items()}
        return Struct({n: f for n, f in fields.items() if f.value is not None})


def decode(data: bytes) -> Struct:
    """The struct that some bytes start with. It raises `ValueError` if there is none."""
    try:
        return _struct(iter(data))
    except (StopIteration, RecursionError):
        raise ValueError("a struct has no end") from None


def _struct(data: Iterator[int]) -> Struct:
    fields, number = {}, 0
    while head := next(data):
        number = number + (head >> 4) if head >> 4 else _value(data, _I16)
        type = head & 0xF
        fields[number] = Field(type, type == _TRUE if type <= _FALSE else _value(data, type))
    return Struct(fields)


def _value(data: Iterator[int], type: int) -> Any:
    if _I16 <= type <= I64:
        zigzag = _varint(data)
        return zigzag >> 1 ^ -(zigzag & 1)
    if type == STRUCT:
        return _struct(data)
    if type in (_LIST, _SET):
        size, inner = divmod(next(data), 16)
        size = _varint(data) if size == _LONG_LIST else size
        return Items(inner, [_value(data, inner) for _ in range(size)])
    if type != _BINARY and type not in _FIXED_SIZES:
        raise ValueError(f"a field has the unknown type {type}")
    return bytes([next(data) for _ in range(_FIXED_SIZES.get(type) or _varint(data))])


def _varint(data: Iterator[int]) -> int:
    value = shift = 0
    while (byte := next(data)) & 0x80:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
    return value | byte << shift


def encode(struct: Struct) -> bytes:
    """What `decode` was given."""
    _put(out := bytearray(), STRUCT, struct)
    return bytes(out)


def _put(out: bytearray, type: int, value: Any) -> None:
    if _I16 <= type <= I64:
        _put_varint(out, value << 1 ^ value >> 63)
    elif isinstance(value, Struct):
        last = 0
        for number, (inner, content) in sorted(value.fields.items()):
            is_near = 0 < number - last <= _MOST_STEP
            out.append(number - last << 4 | inner if is_near else inner)
            if not is_near:
                _put(out, _I16, number)
            if inner > _FALSE:
                _put(out, inner, content)
            last = number
        out.append(0)
    elif isinstance(value, Items):
        out.append(min(len(value), _LONG_LIST) << 4 | value.type)
        if len(value) >= _LONG_LIST:
            _put_varint(out, len(value))
        for item in value:
            _put(out, value.type, item)
    else:  # bytes, which may be a struct that is encoded already
        if type == _BINARY:
            _put_varint(out, len(value))
        out += value


def _put_varint(out: bytearray, value: int) -> None:
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)
