"""What the steps ask of whoever stands beside the robot."""

from typing import Literal, Protocol

Side = Literal["left", "right"]
Turning = Literal["forward", "backward", "still"]
SIDES: tuple[Side, Side] = ("left", "right")


class Person(Protocol):
    """Each call returns once the thing is done. The robot is stopped and let go meanwhile."""

    def permits(self, motion: str) -> bool:
        """Whether the robot may move as described."""

    def lift(self) -> None:
        """Put the robot on a stand, with its wheels in the air."""

    def saw_turning(self, side: Side) -> Turning:
        """Which way that wheel has just turned."""

    def place_collar(self, distance: float, bearing_deg: float) -> None:
        """Put the robot on the floor, and the collar this far from its centre."""

    def mark_start(self, room: float) -> None:
        """Put the robot on the floor with `room` metres clear ahead, and mark where it stands."""

    def measure_travel(self) -> float:
        """Metres from that mark to where it stands now."""

    def place_wall(self, sensor: int, angle_deg: float, gap: float) -> None:
        """Stand the robot with that IR sensor squarely facing a wall, `gap` metres off."""


def get_permission(person: Person, motion: str) -> None:
    if not person.permits(motion):
        raise ValueError("this step must move the robot; run it again when the robot is free to move")
