"""What a command asks of this sitting alone. Unlike a Config, none of it is stored or inherited."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from firmware_bridge.emulators.faults import Faults
from tlrl_embedded.model.choices import EMULATED, REAL_MOTORS, Part
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.reporter import Reporter
from tlrl_embedded.runs.witness import Witness

if TYPE_CHECKING:
    from tlrl_embedded.runs.environments.robot import RobotEnvironment


class Conditions(NamedTuple):
    reporter: Reporter = Reporter()
    rearm: bool = False
    """Whether the robot starts again by itself after a recoverable fault."""
    faults: Faults | None = None
    """Injected into an emulated board's link."""
    witnesses: tuple[Witness, ...] = ()
    unattended: bool = False
    """Whether the robot resets its own episodes, in one unbroken world."""
    environment: "Callable[..., RobotEnvironment] | None" = None
    """Stands in for RobotEnvironment, so that a person can stop and drive the robot."""
    by_hand: bool = False
    """Whether the robot moves only while a key is held, and so need not ask before an episode."""
    paused: Callable[[bool], None] = lambda _: None
    """Told, off the control thread, when a person has stopped the robot and before they let it go on."""
    broken: Part | None = None
    """The part of the simulated robot that fails."""

    def check(self, config: Config) -> None:
        if self.faults and config.on not in EMULATED:
            raise ValueError(
                f"faults need an emulated board: use --on {' or '.join(EMULATED)}, or tlrl emulate"
            )
        if self.faults and config.seeds > 1:
            raise ValueError("faults are injected into one board, which runs one seed; leave out --seeds")
        if self.broken and (config.robot is None or config.on in REAL_MOTORS):
            raise ValueError(
                "--break needs a simulated robot: use a robot's task on sim, virtual or avr, or tlrl emulate"
            )
        if self.broken and config.seeds > 1:
            raise ValueError("--break breaks one robot, which runs one seed; leave out --seeds")
        if self.unattended and config.robot is None:
            raise ValueError(f"--unattended is for a robot's task, and {config.task} has no robot")
        if self.unattended and config.seeds > 1:
            raise ValueError("--unattended keeps one robot going, which runs one seed; leave out --seeds")


USUAL = Conditions()
