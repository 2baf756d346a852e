"""Inflating the requests that clients compress, with gzip or deflate.

gRPC would do it on the event loop's thread, where each large request holds up every other call.
Told not to, it hands over the bytes as they came, and does not say whether they are compressed.
But no protobuf starts as gzip does, and none is by chance a whole zlib stream with its checksum.
"""

import zlib

_GZIP, _DEFLATE_METHOD = b"\x1f\x8b", 8
_EITHER_HEADER = 32 + zlib.MAX_WBITS


def looks_compressed(data: bytes) -> bool:
    """Whether a message starts with the header of RFC 1952, or that of RFC 1950."""
    head = data[:2]
    is_zlib = len(head) == 2 and head[0] & 0xF == _DEFLATE_METHOD and not int.from_bytes(head) % 31
    return is_zlib or head == _GZIP


def inflated(data: bytes, most: int) -> bytes | None:
    """The message, or None if it has more than `most` bytes. What is no stream stays as it is."""
    stream = zlib.decompressobj(_EITHER_HEADER)
    try:
        message = stream.decompress(data, most + 1)
    except zlib.error:
        return data
    if len(message) > most:
        return None
    return message if stream.eof and not stream.unused_data else data
