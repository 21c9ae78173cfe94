"""How well a link has worked, in constant memory."""

from bisect import bisect_left
from itertools import accumulate

from firmware_bridge.messages import difference

TELEMETRY_MS = 10
# The board carries a stamp on for this long, so a greater age tells of a pause and not of the link.
MAX_CARRY_MS = 250


class LinkStatistics:
    def __init__(self) -> None:
        self.frames_sent = self.frames_received = self.crc_errors = self.reconnects = self.reboots = 0
        self._lost = self._uncounted = 0
        self._stamp: int | None = None
        self._round_trips = [0] * MAX_CARRY_MS

    def start_stream(self) -> None:
        self._stamp, self._uncounted = None, 0

    def add_telemetry(self, stamp: int) -> None:
        if self._stamp is not None:
            self._uncounted += 1
            # Stamps stand still while the host is silent, and then catch up.
            if gap := difference(stamp, self._stamp):
                self._lost += round(gap / TELEMETRY_MS) - self._uncounted
                self._uncounted = 0
        self._stamp = stamp

    def add_round_trip(self, milliseconds: int) -> None:
        if milliseconds < MAX_CARRY_MS:
            self._round_trips[milliseconds] += 1

    def summary(self) -> dict[str, int]:
        summary = {
            "frames_sent": self.frames_sent,
            "frames_received": self.frames_received,
            "crc_errors": self.crc_errors,
            "lost_telemetry": max(0, self._lost),
            "reboots": self.reboots,
            "reconnects": self.reconnects,
        }
        within = list(accumulate(self._round_trips))
        if total := within[-1]:
            for name, rank in (("min", 1), ("p50", 0.5 * total), ("p99", 0.99 * total)):
                summary[f"round_trip_{name}_ms"] = bisect_left(within, rank)
        return summary
