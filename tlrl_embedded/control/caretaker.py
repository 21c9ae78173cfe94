"""What a person would do between episodes: mind the battery, free the robot, and reset the task."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from tlrl_embedded.control.manoeuvres import Manoeuvre, Perception, drive, roam, stand, turn
from tlrl_embedded.control.supervisor import SPINNING, Supervisor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.values import Command, Reading, Sighting

CHORE_SECONDS = 120.0
WARNING_SECONDS = 10.0
"""From a charged battery to the first move: time for whoever changed it to stand clear."""
RESETS, ESCAPES = 5, 6
"""Failures in a row after which the robot gives up."""


P = TypeVar("P", bound=Perception)


class Chore:
    """A manoeuvre as a Controller. It gives up after `seconds`, or when the supervisor finds it hindered."""

    def __init__(
        self, robot: P, manoeuvre: Callable[[P], Manoeuvre], supervisor: Supervisor, seconds: float
    ) -> None:
        self.sense = robot.sense
        self.finished = False
        self._begin = partial(manoeuvre, robot)
        self._commands: Manoeuvre | None = None
        self._supervisor = supervisor
        self._driving = False
        self._ticks_left = seconds * robot.profile.camera.rate

    def command(self, reading: Reading, sighting: Sighting) -> Command | None:
        hindered = self._supervisor.stuck or (self._driving and self._supervisor.battery.low)
        if self.finished or self._ticks_left <= 0 or hindered:
            return None
        self._commands = self._commands or self._begin()
        self._ticks_left -= 1
        command = next(self._commands, None)
        if command is None:
            self.finished, command = True, Command(0.0, 0.0, reading.neck)
        self._driving = bool(command.left or command.right)
        return command


class Caretaker(Generic[P]):
    """It hands out chores, each to be run until it is over. `say` is called between them, with motors off."""

    def __init__(
        self, new_perception: Callable[[], P], supervisor: Supervisor, say: Callable[[str], None]
    ) -> None:
        self.counts = {"resets": 0, "times_stuck": 0, "battery_pauses": 0}
        self._new_perception = new_perception
        self._supervisor = supervisor
        self._say = say
        self._awake = False

    def chore(self, manoeuvre: Callable[[P], Manoeuvre], seconds: float = CHORE_SECONDS) -> Chore:
        return Chore(self._new_perception(), manoeuvre, self._supervisor, seconds)

    def prepare(self, reset: Callable[[P], Manoeuvre], random: np.random.Generator) -> Iterator[Chore]:
        """Ends once an episode can start, or raises a RobotError that needs a person."""
        failures = 0
        while failures < RESETS:
            yield from self.mend(random)
            yield (resetting := self.chore(reset))
            if resetting.finished and not self._supervisor.needs_care():
                self.counts["resets"] += 1
                return
            failures += not self._supervisor.battery.low
        why = self._supervisor.stuck or f"the task's reset did not end within {CHORE_SECONDS:g} s"
        raise RobotError(
            f"the robot has stopped after {RESETS} tries to reset its episode: {why}; "
            "check that its way is clear, and that any partner is switched on and in view"
        )

    def mend(self, random: np.random.Generator) -> Iterator[Chore]:
        """Ends once the robot is fit to drive, or raises a RobotError that needs a person."""
        if not self._awake:
            self._awake = True
            # Long enough to read the battery before anything moves.
            yield self.chore(partial(stand, seconds=1.0))
        while self._supervisor.needs_care():
            yield from self._rest() if self._supervisor.battery.low else self._get_free(random)

    def _rest(self) -> Iterator[Chore]:
        battery = self._supervisor.battery
        self.counts["battery_pauses"] += 1
        self._say(
            f"The battery is low, at {battery.volts:.1f} V. Paused with the motors off; "
            f"the robot will move again by itself above {battery.resume_volts:.1f} V."
        )
        self._supervisor.clear()
        yield self.chore(self._stand_until_charged, math.inf)
        self._say(f"The battery is back at {battery.volts:.1f} V. Going on in {WARNING_SECONDS:g} s.")
        yield self.chore(partial(stand, seconds=WARNING_SECONDS))

    def _stand_until_charged(self, robot: Perception) -> Manoeuvre:
        while self._supervisor.battery.low:
            yield from stand(robot, 1.0)

    def _get_free(self, random: np.random.Generator) -> Iterator[Chore]:
        supervisor = self._supervisor
        why = supervisor.stuck
        self.counts["times_stuck"] += 1
        self._say(f"Stuck: {why}. Working free.")
        direction = 1.0 if supervisor.headway.backing else -1.0
        for _ in range(ESCAPES):
            supervisor.clear()
            if supervisor.battery.low:
                return
            yield (escape := self.chore(partial(_escape, direction=direction, random=random)))
            if escape.finished and (supervisor.headway.view_changes or why != SPINNING):
                return
            direction = -direction
        raise RobotError(
            f"the robot is stuck and has stopped, after {ESCAPES} tries to work free: {why}; "
            "move it clear, and check its wheels, their encoders' wires, and that the motors have power"
        )


def _escape(robot: Perception, direction: float, random: np.random.Generator) -> Manoeuvre:
    yield from drive(robot, direction * 2 * robot.profile.body.radius)
    yield from turn(robot, math.pi * random.choice((-0.5, 0.5)))
    yield from roam(robot, random)
