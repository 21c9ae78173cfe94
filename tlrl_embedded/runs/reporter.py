"""How a run talks to whoever started it."""

from collections.abc import Mapping
from typing import Any

from tlrl_embedded.model.errors import RobotError


class Reporter:
    """Silent. The command line subclasses it with a progress bar and a prompt."""

    def progress(self, done: int, total: int, success_rate: float | None) -> None:
        """`success_rate` is over the latest episodes."""

    def get_ready(self) -> None:
        """Called on hardware before each episode, with the motors stopped."""

    def notice(self, message: str) -> None:
        """What an unattended robot is doing about a low battery or being stuck, with the motors stopped."""

    def recovering(self, fault: RobotError) -> None:
        """Called under `--rearm` after a fault, with the motors stopped."""

    def report(self, health: Mapping[str, Any]) -> None:
        """Called with the Environment's health when the run ends, however it ends."""
