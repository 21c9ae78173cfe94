"""Boards without hardware. They expose pins and bytes, and know nothing of a world."""

from collections.abc import Sequence
from typing import Protocol


class EmulatedBoard(Protocol):
    """Firmware behind pins and bytes. It is a Transport; only `advance` moves its time."""

    def write(self, data: bytes) -> None:
        """Bytes from the host."""

    def read(self) -> bytes:
        """Bytes for the host. As on a real port, those past the first 4096 unread are lost."""

    def close(self) -> None:
        """Pull the cable: `read` and `write` raise OSError, and the firmware runs on."""

    def set_inputs(self, left_ticks: int, right_ticks: int, analog: Sequence[int], battery: int) -> None:
        """The encoders' total counts, of either sign, and ADC counts. Channels left out read 0."""

    def set_stop_pin(self, pressed: bool) -> None:
        """The emergency stop's button, which starts released."""

    def advance(self, microseconds: int) -> None: ...

    def reboot(self) -> None:
        """A reset: a new session, unconfigured and counting from zero. A latched stop outlasts it."""

    @property
    def duty(self) -> tuple[float, float]:
        """The left and the right motor's, from -1 to 1, as its wires see it: reversed if so configured."""

    @property
    def servo_us(self) -> int:
        """The neck's pulse; 0, for no pulses, until the board is configured."""
