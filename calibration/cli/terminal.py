"""The Person at the terminal."""

import click

from calibration.person import Side, Turning
from tlrl_embedded.runs.prompts import asking, confirm, wait_for_enter

_TURNINGS: dict[str, Turning] = {"f": "forward", "b": "backward", "n": "still"}


class Terminal:
    """The end of input aborts, so nothing moves when nobody is there."""

    def permits(self, motion: str) -> bool:
        return confirm(f"{motion} Go ahead?")

    def lift(self) -> None:
        _ask("Put the robot on a stand, with its wheels in the air and nothing near its IR sensors.")

    def saw_turning(self, side: Side) -> Turning:
        question = f"Did the top of the {side} wheel move [f]orward, [b]ackward or [n]ot at all?"
        with asking():
            return _TURNINGS[click.prompt(question, type=click.Choice(list(_TURNINGS)), show_choices=False)]

    def place_collar(self, distance: float, bearing_deg: float) -> None:
        where = (
            f"about {abs(bearing_deg):g} degrees to its {'left' if bearing_deg > 0 else 'right'}"
            if bearing_deg
            else "exactly ahead of its body, both on a ruled line"
        )
        _ask(
            "Set the robot down afresh, 250 mm from any wall, with the collar standing still "
            f"{1000 * distance:.0f} mm away and {where}."
        )

    def mark_start(self, room: float) -> None:
        _ask(f"Put the robot on the floor with {1000 * room:.0f} mm clear ahead, and mark where its axle is.")

    def measure_travel(self) -> float:
        question = "How many millimetres is the middle of the axle from where it was?"
        with asking():
            return int(click.prompt(question, type=click.IntRange(10, 5000))) / 1000

    def place_wall(self, sensor: int, angle_deg: float, gap: float) -> None:
        _ask(
            f"Face IR sensor {sensor} (at {angle_deg:g} degrees) squarely to a wall, {1000 * gap:.0f} mm off."
        )


def _ask(request: str) -> None:
    wait_for_enter(f"{request} Then press Enter")
