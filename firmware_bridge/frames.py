"""Frames on the wire: a zero, COBS(body, CRC-32 of the body), a zero."""

from binascii import crc32

from cobs import cobs

MAX_BODY = 48
MAX_STUFFED = MAX_BODY + 5


def _check(body: bytes) -> bytes:
    return crc32(body).to_bytes(4, "little")


def frame(body: bytes) -> bytes:
    # The leading zero ends any junk, which would otherwise take this frame with it.
    return b"\0%b\0" % cobs.encode(body + _check(body))


def unframe(stuffed: bytes) -> bytes:
    """The body in the bytes between two zeros. Raises ValueError if they are damaged."""
    if len(stuffed) > MAX_STUFFED:
        raise ValueError("the frame is too long")
    try:
        checked: bytes = cobs.decode(stuffed)
    except cobs.DecodeError as error:
        raise ValueError(error) from None
    body = checked[:-4]
    if checked[-4:] != _check(body):
        raise ValueError("the frame's CRC is wrong")
    return body
