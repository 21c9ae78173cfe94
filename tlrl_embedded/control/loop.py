"""The one control loop: sense, supervise, ask for a command, arbitrate, apply the reflex, drive, wait."""

from collections.abc import Callable
from types import TracebackType
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from tlrl_embedded.control.arbiter import Arbiter
from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.control.supervisor import Supervisor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock, Controller, Eye, Robot
from tlrl_embedded.model.values import Command, Reading, Sighting


class Tick(NamedTuple):
    time: float
    reading: Reading
    sighting: Sighting
    frame: NDArray[Any] | None
    """The BGR frame behind the sighting, if the eye has one. It is shared, so draw only on a copy."""
    command: Command | None
    """What was really applied since the tick before. None at an episode's first, and in a rest."""
    in_episode: bool = True
    """False while an unattended robot resets, works free or pauses."""


class ControlLoop:
    """Ticks at the camera's rate, inside its `with` block. However that ends, the motors stop."""

    def __init__(
        self,
        profile: Profile,
        robot: Robot,
        eye: Eye,
        clock: Clock,
        *,
        supervisor: Supervisor | None = None,
        arbiter: Arbiter | None = None,
        latencies: Latencies | None = None,
        sensed: Callable[[Reading, Sighting], None] | None = None,
        ticked: Callable[[Tick], None] | None = None,
    ) -> None:
        """`sensed` and then `ticked` are told of each tick. A loop that is given no supervisor makes one."""
        self.supervisor = supervisor or Supervisor(profile)
        self.overrides = 0
        """How many commands the reflex has overridden."""
        self._robot, self._eye, self._clock = robot, eye, clock
        self._arbiter, self._latencies = arbiter, latencies
        self._sensed, self._ticked = sensed, ticked
        self._reflex = Reflex(profile)
        self._period = 1 / profile.camera.rate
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

    def run(self, controller: Controller) -> None:
        """Let it drive until it is done."""
        while self.step(controller):
            pass

    def step(self, controller: Controller) -> bool:
        """One tick of a controller. False, with no time passed, once it is done."""
        try:
            command = controller.command(self.reading, self.sighting)
            if command is not None:
                self._drive(command, None)
        except BaseException:
            self._robot.stop()
            raise
        return command is not None

    def perform(
        self,
        command_for: Callable[[int], Command],
        action: int,
        ticks: int,
        meanwhile: Callable[[], None] | None = None,
    ) -> None:
        """Carry out one action. The wheels are still turning on return, so decide the next one promptly.

        `meanwhile` is called once the first command has gone out, in time that would be spent waiting.
        """
        try:
            self._lap("decide")
            for tick in range(ticks):
                self._drive(command_for(action), meanwhile if tick == 0 else None)
        except BaseException:
            self._robot.stop()
            raise

    def rest(self) -> None:
        """One tick with the motors stopped, in which the robot still senses."""
        self._robot.stop()
        self._wait()
        self._sense(None)

    def _drive(self, wanted: Command, meanwhile: Callable[[], None] | None) -> None:
        permitted = self.supervisor.permit(wanted)
        if self._arbiter is not None:
            self._arbiter.check()
        safe = self._reflex.apply(permitted, self.reading, self.sighting)
        self.overrides += self._reflex.blocked
        applied = self._robot.send(safe)
        if self._latencies is not None:
            self._latencies.sent()
        if meanwhile is not None:
            meanwhile()
            self._lap("plan")
        self._wait()
        self._sense(applied)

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
        self.reading = self._robot.read()
        self._lap("read")
        self.sighting = sighting = self._eye.look()
        self._lap("look")
        stale = self._stale(self.reading, sighting)
        if stale:
            raise RobotError(
                f"{stale} for {self._max_age:g} s, so the robot has stopped; check its connection",
                recoverable=True,
            )
        frame = getattr(self._eye, "frame", None) if self._has_frames else None
        self.supervisor.update(applied, self.reading, sighting, frame)
        if self._sensed is not None:
            self._sensed(self.reading, sighting)
        if self._ticked is not None:
            self._ticked(Tick(self._clock.now(), self.reading, sighting, frame, applied))
        self._lap("sense")

    def _stale(self, reading: Reading, sighting: Sighting) -> str:
        oldest = self._clock.now() - self._max_age
        if reading.time < oldest:
            return "the board has sent nothing"
        if sighting.time + self._latency < oldest:
            return "the camera has given no frame"
        return ""
