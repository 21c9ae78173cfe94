"""Who drives: a stop comes first, then a person's keys, then a reset, then the task's action.

One thread gives a person's orders, and the control thread reads them without a lock.
"""

import time
from collections import deque
from collections.abc import Callable
from typing import Literal, NamedTuple

HOLD_SECONDS = 0.4
"""A held key drives for this long after the view that its page last saw was made."""
STALE_SECONDS = 1.0
"""A Resume, a Good or a Bad is refused once the view that its page last saw is this old."""
HANDBACK_SECONDS = 1.0
"""The robot stands for this long after a key's release, so that the policy does not cut in between keys.

For as long, Good and Bad still go to a move that was cut short.
"""
PRESS_REWARD = 1.0


Status = Literal["between", "resetting", "low battery", "resting", "policy", "person"]


class OverruledError(Exception):
    """A person has cut a move short, and the motors have stopped."""


class Hold(NamedTuple):
    client: int
    action: int
    until: float


class Presses:
    """The presses of Good and Bad. Each waits for its move to end, and is then counted, or else missed."""

    def __init__(self) -> None:
        self.open = False
        """Whether there is a move to give them to."""
        self.waiting: deque[int] = deque()
        self.good = self.bad = 0
        self._refused = self._left_over = 0  # Each has one thread that adds to it.

    @property
    def missed(self) -> int:
        return self._refused + self._left_over

    def add(self, sign: int, stale: bool) -> None:
        if self.open and not stale:
            self.waiting.append(sign)
        else:
            self._refused += 1

    def take(self) -> float:
        """The reward of all that are waiting."""
        signs = self._drain()
        self.good, self.bad = self.good + signs.count(1), self.bad + signs.count(-1)
        return PRESS_REWARD * sum(signs)

    def close(self) -> None:
        self.open = False
        self._left_over += len(self._drain())

    def _drain(self) -> list[int]:
        return [self.waiting.popleft() for _ in range(len(self.waiting))]


class Arbiter:
    """Takes a person's orders, and tells the loop whether the move under way may go on.

    `seen` is when the view was made that an order's page last saw. Only a stop is obeyed however late.
    With `by_hand`, the policy never drives.
    """

    def __init__(self, by_hand: bool = False, now: Callable[[], float] = time.monotonic) -> None:
        self.by_hand, self.now = by_hand, now
        self.status: Status = "between"
        self.key: int | None = None
        """The action of the person's move that is under way."""
        self.actions = 0
        """How many the task has."""
        self.stops = 0
        self.lost = False
        """Whether the server has gone, and the stop button with it."""
        self.lapsed = False
        """Whether the stop came of a driver's page falling silent."""
        self.paused: Callable[[bool], None] = lambda _: None
        """Told, off the control thread, when a person has stopped the robot and before they let it go on."""
        self._resumed = 0
        self._hold: Hold | None = None
        self.presses = Presses()

    @property
    def stopped(self) -> bool:
        return self._resumed != self.stops

    @property
    def held(self) -> int | None:
        """The action whose key is down."""
        hold = self._hold
        return hold.action if hold and self.now() < hold.until else None

    @property
    def driver(self) -> int | None:
        """The client whose key is down."""
        hold = self._hold
        return hold.client if hold and self.now() < hold.until else None

    @property
    def waits_for_person(self) -> bool:
        return self.status == "resting" and (self.stopped or self.by_hand)

    def choose(self) -> int | None:
        """The person's action for the next move, or None for the policy's.

        A key that has just been let go stays the choice, which `check` then refuses.
        """
        if (held := self.held) is not None:
            self.key = held
        self.status = "policy" if self.key is None else "person"
        return self.key

    def check(self) -> None:
        """Called before each command goes out. A reset heeds only the stop."""
        if self.stopped or (self.status in ("policy", "person") and self.held != self.key):
            raise OverruledError

    def stop(self) -> None:
        self.stops += 1
        self._hold = None
        self.paused(True)

    def resume(self, stops: int, seen: float) -> None:
        """`stops` is how many the person knew of, so a late resume cannot undo a newer stop."""
        if stops == self.stops and not (self.lost or self._stale(seen)):
            self.paused(False)
            self._resumed, self.lapsed = stops, False

    def lose(self) -> None:
        self.lost = True
        self.stop()

    def lapse(self, client: int) -> None:
        """A driver who is cut off has not let go, and can neither see the policy take over nor stop it."""
        if self._hold and self._hold.client == client and not self.by_hand:
            self.lapsed = True
            self.stop()

    def hold(self, client: int, action: int | None, seen: float) -> None:
        """Timed from `seen`, so a message that was held up drives nothing. One client drives at a time."""
        if self.driver not in (None, client):
            return
        if action is not None and 0 <= action < self.actions and not self.stopped:
            self._hold = Hold(client, int(action), min(seen, self.now()) + HOLD_SECONDS)
        elif self._hold and self._hold.client == client:  # Another's, which has run out, is kept for `lapse`.
            self._hold = None

    def reward(self, sign: int, seen: float) -> None:
        self.presses.add(sign, self._stale(seen))

    def _stale(self, seen: float) -> bool:
        return self.now() > seen + STALE_SECONDS
