"""Frames on the wire: a zero, COBS(body, CRC-16 of the body), a zero."""

from binascii import crc_hqx

from cobs import cobs

MAX_BODY = 48
MAX_STUFFED = MAX_BODY + 3


def frame(body: bytes) -> bytes:
    # The leading zero ends any junk, which would otherwise take this frame with it.
    return b"\0%b\0" % cobs.encode(body + crc_hqx(body, 0xFFFF).to_bytes(2, "big"))


def unframe(stuffed: bytes) -> bytes:
    """The body in the bytes between two zeros. Raises ValueError if they are damaged."""
    if len(stuffed) > MAX_STUFFED:
        raise ValueError("the frame is too long")
    try:
        checked: bytes = cobs.decode(stuffed)
    except cobs.DecodeError as error:
        raise ValueError(error) from None
    # Bytes followed by their own CRC, high byte first, have a CRC of zero.
    if crc_hqx(checked, 0xFFFF):
        raise ValueError("the frame's CRC is wrong")
    return checked[:-2]
