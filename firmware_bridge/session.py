"""The host's end of the byte stream, without I/O: bytes in, messages out."""

from firmware_bridge.frames import MAX_STUFFED, unframe
from firmware_bridge.messages import Reply, parse


class Session:
    def __init__(self) -> None:
        self.rejected = 0
        """How many frames were damaged, or no message."""
        self._unfinished = b""

    def receive(self, data: bytes) -> list[Reply]:
        """The messages that `data` completes, however the stream was cut up. Junk is skipped."""
        *finished, rest = (self._unfinished + data).split(b"\0")
        # One byte past the limit is enough to have the frame rejected when it ends.
        self._unfinished = rest[: MAX_STUFFED + 1]
        replies = []
        for stuffed in filter(None, finished):
            try:
                replies.append(parse(unframe(stuffed)))
            except ValueError:
                self.rejected += 1
        return replies
