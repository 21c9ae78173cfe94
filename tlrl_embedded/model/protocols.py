"""All that the control loop knows of what stands behind it."""

from typing import Protocol

from tlrl_embedded.model.values import Command, Reading, Sighting


class Robot(Protocol):
    def read(self) -> Reading:
        """The newest reading. Never blocks."""

    def send(self, command: Command) -> Command:
        """Drive, and return what was really applied after the robot's own limits."""

    def stop(self) -> None:
        """Stop the wheels and hold the neck. Never raises; the next `send` drives again."""

    def recover(self) -> None:
        """Get ready to drive after a recoverable RobotError, or raise another. It may block."""


class Eye(Protocol):
    def look(self) -> Sighting:
        """The newest sighting, which is the previous one if no frame has come. Never blocks."""


class Clock(Protocol):
    def now(self) -> float:
        """Seconds, on the scale of every Reading's and Sighting's time."""

    def wait_until(self, deadline: float) -> None:
        """Return at the deadline. A virtual clock moves its world there instead of sleeping."""


class Controller(Protocol):
    """Anything that drives the robot a tick at a time, with no rewards and no learning."""

    def command(self, reading: Reading, sighting: Sighting) -> Command | None:
        """None once it is done."""
