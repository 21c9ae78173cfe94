"""The one control loop: sense, supervise, let the task command, apply the reflex, drive, and wait."""

from collections.abc import Callable
from types import TracebackType
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.control.supervisor import Supervisor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.protocols import Clock, Eye, Robot
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.tasks.task import Task


class Tick(NamedTuple):
    time: float
    reading: Reading
    sighting: Sighting
    frame: NDArray[Any] | None
    """The BGR frame behind the sighting, if the eye has one. It is shared, so draw only on a copy."""
    command: Command | None
    """What was really applied since the tick before. None at an episode's first, and in a rest."""


class ControlLoop:
    """Runs one episode of a task, a primitive at a time. However its `with` block ends, the motors stop."""

    def __init__(
        self,
        task: Task,
        robot: Robot,
        eye: Eye,
        clock: Clock,
        latencies: Latencies | None = None,
        ticked: Callable[[Tick], None] | None = None,
        supervisor: Supervisor | None = None,
    ) -> None:
        """The loops of one run share its `supervisor`. A loop that is given none makes its own."""
        profile = task.profile
        self.supervisor = supervisor or Supervisor(profile)
        self._task = task
        self._robot = robot
        self._eye = eye
        self._clock = clock
        self._latencies = latencies
        self._ticked = ticked
        self._reflex = Reflex(profile)
        self._period = 1 / profile.camera.rate
        self._primitive_ticks = max(1, round(task.primitive_time * profile.camera.rate))
        self.primitive_seconds = self._primitive_ticks / profile.camera.rate
        self._max_age = profile.safety.max_age
        self._latency = profile.camera.latency
        self._deadline = 0.0
        self._has_frames = False

    def __enter__(self) -> Self:
        # If entering fails, `__exit__` is never called.
        self._robot.stop()
        # Nothing was read since the last episode, so allow the first data a moment to arrive.
        patience = self._clock.now() + 2 * self._max_age
        while self._clock.now() < patience and self._stale(self._robot.read(), self._eye.look()):
            self._clock.wait_until(self._clock.now() + self._period)
        self._deadline = self._clock.now()
        if self._latencies is not None:
            self._latencies.start()
        self._has_frames = hasattr(self._eye, "frame")
        self.supervisor.begin()
        self._sense(None)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._robot.stop()

    def perform(self, action: int, meanwhile: Callable[[], None] | None = None) -> None:
        """Run one primitive. The wheels are still turning on return, so decide the next one promptly.

        `meanwhile` is called once the first command has gone out, in time that would be spent waiting.
        """
        try:
            self._lap("decide")
            for tick in range(self._primitive_ticks):
                command = self.supervisor.permit(self._task.command(action))
                applied = self._robot.send(self._reflex.apply(command, self._reading))
                if self._latencies is not None:
                    self._latencies.sent()
                if tick == 0 and meanwhile is not None:
                    meanwhile()
                    self._lap("plan")
                self._wait()
                self._sense(applied)
        except BaseException:
            self._robot.stop()
            raise

    def rest(self) -> None:
        """One tick with the motors stopped, in which the task still senses."""
        self._robot.stop()
        self._wait()
        self._sense(None)

    def _wait(self) -> None:
        due = self._deadline + self._period
        # After an overrun, skip the missed ticks; a burst of them would cut the primitive short.
        self._deadline = max(due, self._clock.now())
        if self._latencies is None:
            self._clock.wait_until(self._deadline)
        else:
            self._latencies.finish()
            self._clock.wait_until(self._deadline)
            self._latencies.woke(self._clock.now() - due)

    def _lap(self, stage: str) -> None:
        if self._latencies is not None:
            self._latencies.lap(stage)

    def _sense(self, applied: Command | None) -> None:
        self._reading = self._robot.read()
        self._lap("read")
        sighting = self._eye.look()
        self._lap("look")
        stale = self._stale(self._reading, sighting)
        if stale:
            raise RobotError(
                f"{stale} for {self._max_age:g} s, so the robot has stopped; check its connection",
                recoverable=True,
            )
        frame = getattr(self._eye, "frame", None) if self._has_frames else None
        self.supervisor.update(applied, self._reading, sighting, frame)
        self._task.sense(self._reading, sighting)
        if self._ticked is not None:
            self._ticked(Tick(self._clock.now(), self._reading, sighting, frame, applied))
        self._lap("sense")

    def _stale(self, reading: Reading, sighting: Sighting) -> str:
        oldest = self._clock.now() - self._max_age
        if reading.time < oldest:
            return "the board has sent nothing"
        if sighting.time + self._latency < oldest:
            return "the camera has given no frame"
        return ""
