"""What a person would do between episodes: mind the battery, free the robot, and reset the task."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tlrl_embedded.control.battery import BatteryGauge
from tlrl_embedded.control.traction import SPINNING, Traction
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.tasks.manoeuvres import Manoeuvre, drive, roam, stand, turn
from tlrl_embedded.tasks.task import Task

RESET_SECONDS = 120.0
RESETS, ESCAPES = 5, 6
"""Failures in a row after which the robot gives up."""


class Vitals:
    """What is watched in every tick of an unattended run."""

    def __init__(self, profile: Profile) -> None:
        self.battery = BatteryGauge(profile.battery)
        self.traction = Traction(profile)

    def update(self, reading: Reading, sighting: Sighting) -> None:
        self.battery.update(reading)
        self.traction.update(reading, sighting)

    def in_trouble(self) -> bool:
        return self.battery.low or bool(self.traction.stuck)


class Chore(Task):
    """A manoeuvre in the form that the control loop runs, a tick at a time. Nothing is learned from it."""

    axes = layers = ()
    primitive_time = 0.0

    def __init__(
        self, task: Task, manoeuvre: Callable[[Task], Manoeuvre], vitals: Vitals, seconds: float
    ) -> None:
        super().__init__(task.profile, task.predictor)
        self.finished = False
        self._task, self._vitals = task, vitals
        self._begin = manoeuvre
        self._commands: Manoeuvre | None = None
        self._ticks_left = seconds * task.profile.camera.rate

    @property
    def over(self) -> bool:
        return self.finished or self._ticks_left <= 0 or bool(self._vitals.traction.stuck)

    def sense(self, reading: Reading, sighting: Sighting) -> None:
        self._task.sense(reading, sighting)
        self._vitals.update(reading, sighting)

    def command(self, action: int) -> Command:
        self._commands = self._commands or self._begin(self._task)
        self._ticks_left -= 1
        command = next(self._commands, None)
        if command is None:
            self.finished, command = True, Command(0.0, 0.0, self._task.reading.neck)
        self._vitals.traction.wanted = command
        return command

    def observe(self) -> Sequence[float]:
        return ()

    def judge(self) -> tuple[float, bool]:
        return 0.0, False


Perform = Callable[[Chore], None]
"""Runs a chore through the control loop until it is over."""


class Caretaker:
    """`say` is called only while the motors are stopped."""

    def __init__(
        self, task: type[Task], profile: Profile, predictor: Predictor, say: Callable[[str], None]
    ) -> None:
        self.vitals = Vitals(profile)
        self.counts = {"resets": 0, "times_stuck": 0, "battery_pauses": 0}
        self.new_task = partial(_watched(task, self.vitals), profile, predictor)
        """Makes an episode's task, whose ticks the vitals follow."""
        self._plain_task = partial(task, profile, predictor)
        self._say = say

    def prepare(self, perform: Perform, random: np.random.Generator) -> None:
        """Return once an episode can start, or raise a RobotError that needs a person."""
        if not self.counts["resets"]:
            # Long enough to read the battery before anything moves.
            self._do(perform, partial(stand, seconds=1.0))
        for _ in range(RESETS):
            self._rest(perform)
            self._get_free(perform, random)
            if self._do(perform, lambda task: task.reset(random)) and not self.vitals.in_trouble():
                self.counts["resets"] += 1
                return
        why = self.vitals.traction.stuck or f"the task's reset did not end within {RESET_SECONDS:g} s"
        raise RobotError(
            f"the robot has stopped after {RESETS} tries to reset its episode: {why}; "
            "check that its way is clear, and that any partner is switched on and in view"
        )

    def _rest(self, perform: Perform) -> None:
        battery, traction = self.vitals.battery, self.vitals.traction
        if not battery.low:
            return
        self.counts["battery_pauses"] += 1
        self._say(
            f"The battery is low, at {battery.volts:.1f} V. Paused with the motors off; "
            f"the robot will move again by itself above {battery.resume_volts:.1f} V."
        )
        traction.clear()
        while battery.low:
            self._do(perform, partial(stand, seconds=5.0))
        self._say(f"The battery is back at {battery.volts:.1f} V. Going on.")

    def _get_free(self, perform: Perform, random: np.random.Generator) -> None:
        traction = self.vitals.traction
        why, wanted = traction.stuck, traction.wanted
        if not why:
            return
        self.counts["times_stuck"] += 1
        self._say(f"Stuck: {why}. Working free.")
        direction = 1.0 if wanted.left + wanted.right < 0 else -1.0
        for _ in range(ESCAPES):
            traction.clear()
            escaped = self._do(perform, partial(_escape, direction=direction, random=random))
            if escaped and (traction.view_changes or why != SPINNING):
                return
            direction = -direction
        raise RobotError(
            f"the robot is stuck and has stopped, after {ESCAPES} tries to work free: {why}; "
            "move it clear, and check its wheels and that the motors have power"
        )

    def _do(self, perform: Perform, manoeuvre: Callable[[Task], Manoeuvre]) -> bool:
        chore = Chore(self._plain_task(), manoeuvre, self.vitals, RESET_SECONDS)
        perform(chore)
        return chore.finished


def _escape(task: Task, direction: float, random: np.random.Generator) -> Manoeuvre:
    yield from drive(task, direction * 2 * task.profile.body.radius)
    yield from turn(task, math.pi * random.choice((-0.5, 0.5)))
    yield from roam(task, random)


def _watched(task: type[Task], vitals: Vitals) -> type[Task]:
    class Watched(task):  # type: ignore[misc, valid-type]
        def sense(self, reading: Reading, sighting: Sighting) -> None:
            super().sense(reading, sighting)
            vitals.update(reading, sighting)

        def command(self, action: int) -> Command:
            vitals.traction.wanted = super().command(action)
            return vitals.traction.wanted

    Watched.__name__ = task.__name__
    return Watched
