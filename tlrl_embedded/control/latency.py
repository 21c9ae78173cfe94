"""How long each stage of a tick takes, in memory that does not grow with the run."""

import math
import time
from bisect import bisect_left
from itertools import accumulate

STAGES = ("late", "read", "look", "sense", "decide", "send", "respond", "plan", "tick")
# Each bucket is 2% wider than the last, from 1 us to over an hour.
EDGES = [1e-6 * 1.02**bucket for bucket in range(1120)]


class Histogram:
    def __init__(self) -> None:
        self.count = 0
        self.longest = 0.0
        self._buckets = [0] * (len(EDGES) + 1)

    def add(self, seconds: float) -> None:
        self.count += 1
        self.longest = max(self.longest, seconds)
        self._buckets[bisect_left(EDGES, seconds)] += 1

    def percentile(self, percent: float) -> float:
        """Never below the true value, and at most 2% or 1 us above it."""
        bucket = bisect_left(list(accumulate(self._buckets)), math.ceil(self.count * percent / 100))
        return min([*EDGES, math.inf][bucket], self.longest)


class Latencies:
    """A stopwatch that the loop starts with each tick, and laps as each stage ends."""

    def __init__(self, in_real_time: bool) -> None:
        self._in_real_time = in_real_time
        self._stages = {stage: Histogram() for stage in STAGES}
        self._started = self._lapped = 0.0

    def start(self) -> None:
        self._started = self._lapped = time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self._stages[stage].add(now - self._lapped)
        self._lapped = now

    def sent(self) -> None:
        self.lap("send")
        self._stages["respond"].add(self._lapped - self._started)

    def finish(self) -> None:
        self._stages["tick"].add(time.perf_counter() - self._started)

    def woke(self, lateness: float) -> None:
        if self._in_real_time:  # A virtual clock is never late.
            self._stages["late"].add(max(lateness, 0.0))
        self.start()

    def in_milliseconds(self) -> dict[str, dict[str, float]]:
        return {
            stage: {
                "count": times.count,
                "p50": round(1000 * times.percentile(50), 3),
                "p99": round(1000 * times.percentile(99), 3),
                "max": round(1000 * times.longest, 3),
            }
            for stage, times in self._stages.items()
            if times.count
        }
