"""What the driver of a real board offers, beyond the Robot that the loop needs."""

from abc import abstractmethod
from contextlib import AbstractContextManager
from pkgutil import resolve_name

from tlrl_embedded.model.drivers import DRIVERS
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock, Robot

USER_DRIVER = "tlrl_embedded.control.user_devices:UserRobot"


class Driver(Robot):
    """Subclasses define `open` and the four methods of Robot, and declare what else their board can do.

    One that has a `catch_up()` is called there just before each tick, to take in what has piled up.
    """

    has_stop_pin = False
    stamps_messages = False
    """Whether `statistics` has `round_trip_p50_ms`, once a round trip has been timed."""
    tunes_wheels = False
    """Whether it applies `wheels.left`, `wheels.right` and `wheels.encoders`, as calibration needs."""
    one_way_advice = ""
    """What else to check, on this board, when a wheel turns in one direction only."""

    @classmethod
    @abstractmethod
    def open(cls, profile: Profile, clock: Clock) -> AbstractContextManager["Driver"]:
        """The board that the profile names. Leaving the block stops the motors."""

    @classmethod
    def open_with_beacon(cls, profile: Profile, clock: Clock) -> AbstractContextManager["Driver"]:
        """The same, with the beacon receivers in its readings."""
        raise ValueError("a follower's beacon receivers need our firmware; leave out board.protocol")

    @property
    def firmware(self) -> str | None:
        return None

    def statistics(self) -> dict[str, int]:
        """The link's counts, and its times under names that end in `_ms`."""
        return {}

    def message_counts(self) -> tuple[int, int] | None:
        """How many messages came whole and how many did not, if it counts them."""
        return None

    def slow_start(self, speed: float) -> tuple[float, float]:
        """The least speed from `speed` up at which a wheel starts promptly, and the seconds that takes."""
        return speed, 0.0


def driver_for(profile: Profile) -> type[Driver]:
    board = profile.board
    driver: type[Driver] = resolve_name(USER_DRIVER if board.robot else DRIVERS[board.protocol].entry_point)
    return driver
