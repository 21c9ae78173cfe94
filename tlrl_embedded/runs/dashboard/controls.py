"""What the person has asked for. One thread gives the orders, and the control thread reads without a lock."""

import time
from collections.abc import Callable
from typing import NamedTuple

HOLD_SECONDS = 0.4
"""A held key drives for this long after the view that its page last saw was made."""
PRESS_REWARD = 1.0


class Hold(NamedTuple):
    client: int
    action: int
    until: float


class Controls:
    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self.now = now
        self.actions = 0
        """How many the task has."""
        self.stops = 0
        self.lost = False
        """Whether the server has gone, and the stop button with it."""
        self.paused: Callable[[bool], None] = lambda _: None
        self._resumed = 0
        self._hold: Hold | None = None
        self._rewarded = self._taken = 0.0

    @property
    def stopped(self) -> bool:
        return self._resumed != self.stops

    @property
    def held(self) -> int | None:
        """The action whose key is down."""
        hold = self._hold
        return hold.action if hold and self.now() < hold.until else None

    def stop(self) -> None:
        self.stops += 1
        self._hold = None
        self.paused(True)

    def resume(self, stops: int) -> None:
        """`stops` is how many the person knew of, so a late resume cannot undo a newer stop."""
        if stops == self.stops and not self.lost:
            self.paused(False)
            self._resumed = stops

    def lose(self) -> None:
        self.lost = True
        self.stop()

    def hold(self, client: int, action: int | None, seen: float) -> None:
        """Timed from `seen`, so a message that was held up drives nothing. One client drives at a time."""
        if self._hold and self._hold.client != client and self.held is not None:
            return
        if action is None or not 0 <= action < self.actions or self.stopped:
            self._hold = None
        else:
            self._hold = Hold(client, int(action), min(seen, self.now()) + HOLD_SECONDS)

    def reward(self, sign: int) -> None:
        self._rewarded += sign * PRESS_REWARD

    def take_reward(self) -> float:
        """All that was given since the last call."""
        before, self._taken = self._taken, self._rewarded
        return self._taken - before
