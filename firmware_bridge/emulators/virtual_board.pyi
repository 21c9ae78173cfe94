from collections.abc import Sequence

class VirtualBoard:
    """The firmware's own C behind pins and bytes. It is a Transport; only `advance` moves its time."""

    def __init__(self, session: int = 1, channels: int = 7) -> None: ...
    def write(self, data: bytes) -> None:
        """Bytes from the host, which the firmware handles at once."""

    def read(self) -> bytes:
        """Bytes for the host. As on a real port, those past the first 4096 unread are lost."""

    def close(self) -> None:
        """Pull the cable: `read` and `write` raise OSError, and the firmware runs on."""

    def set_inputs(self, left_ticks: int, right_ticks: int, analog: Sequence[int], battery: int) -> None:
        """The encoders' total counts, of any size or sign, and ADC counts. Channels left out read 0."""

    def advance(self, microseconds: int) -> None: ...
    @property
    def duty(self) -> tuple[float, float]:
        """The left and the right motor's, from -1 to 1."""

    @property
    def servo_us(self) -> int:
        """The neck's pulse; 0, for no pulses, until the board is configured."""
