"""The host's end of the byte stream, without I/O: bytes in, messages out."""

from contextlib import suppress

from firmware_bridge.frames import MAX_STUFFED, unframe
from firmware_bridge.messages import Reply, parse


class Session:
    def __init__(self) -> None:
        self._unfinished = b""

    def receive(self, data: bytes) -> list[Reply]:
        """The messages that `data` completes, however the stream was cut up. Junk is skipped."""
        *finished, rest = (self._unfinished + data).split(b"\0")
        # One byte past the limit is enough to have the frame rejected when it ends.
        self._unfinished = rest[: MAX_STUFFED + 1]
        replies = []
        for stuffed in filter(None, finished):
            with suppress(ValueError):
                replies.append(parse(unframe(stuffed)))
        return replies
