"""Starts the control loop for each of a run's jobs, and gets the robot going again after a fault."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol

from tlrl_embedded.control.arbiter import Arbiter, OverruledError
from tlrl_embedded.control.caretaker import Chore
from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.control.loop import ControlLoop, Tick
from tlrl_embedded.control.supervisor import Supervisor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock, Eye, Robot
from tlrl_embedded.model.values import Reading, Sighting

# How long a board or a camera may stay away before re-arming gives up, and how often it is tried.
REARM_SECONDS, RETRY_SECONDS = 60.0, 0.1


class Devices(Protocol):
    """What stands behind the loop. A simulated platform has new ones for each episode."""

    robot: Robot
    eye: Eye
    clock: Clock
    latencies: Latencies | None


class Executive:
    """One for a whole run. With `rearm` it recovers from faults that need no person, and says so."""

    def __init__(
        self,
        profile: Profile,
        devices: Devices,
        supervisor: Supervisor,
        arbiter: Arbiter | None,
        rearm: bool,
        notify: Callable[[str], None],
    ) -> None:
        self.supervisor, self.arbiter = supervisor, arbiter
        self.fault: RobotError | None = None
        """What stopped the robot, until it has recovered."""
        self._profile, self._devices = profile, devices
        self._rearm, self._notify = rearm, notify
        self._recoveries = 0

    @property
    def faults(self) -> int:
        return self._recoveries + bool(self.fault)

    def raise_if_halted(self) -> None:
        """Raises a fault that ends the run."""
        if self.fault and not (self._rearm and self.fault.recoverable):
            raise self.fault

    def acknowledge(self) -> None:
        """Raises a fault that ends the run, and says so if the robot is to re-arm after one."""
        self.raise_if_halted()
        if self.fault:
            self._notify(f"Re-arming after a fault: {self.fault}")

    @contextmanager
    def running(
        self,
        sensed: Callable[[Reading, Sighting], None],
        ticked: Callable[[Tick], None] | None,
        timed: bool = True,
    ) -> Iterator[ControlLoop]:
        """A loop that has made its first tick. Leaving it stops the motors."""
        devices = self._devices
        loop = ControlLoop(
            self._profile,
            devices.robot,
            devices.eye,
            devices.clock,
            supervisor=self.supervisor,
            arbiter=self.arbiter,
            latencies=devices.latencies if timed else None,
            sensed=sensed,
            ticked=ticked,
        )
        self._start(loop)
        with ExitStack() as stopping:
            stopping.push(loop)
            yield loop

    def ticks(
        self, chore: Chore, ticked: Callable[[Tick], None] | None = None, timed: bool = True
    ) -> Iterator[None]:
        """Runs a chore, yielding after each tick. After a stop or a fault it goes on from where it was."""
        while True:
            with self.running(chore.sense, ticked, timed) as loop:
                try:
                    while self._step(loop, chore):
                        yield
                    return
                except RobotError as fault:
                    self.fault = fault
                    self.acknowledge()

    def rest(self, loop: ControlLoop) -> None:
        """A tick with the motors off. A fault ends nothing while the robot only waits for a person."""
        assert self.arbiter is not None
        if self.arbiter.lost:
            raise RobotError("the robot has stopped, because the dashboard's server has died")
        try:
            loop.rest()
        except RobotError as fault:
            if not self.arbiter.waits_for_person:
                raise
            self.fault = fault
            self.acknowledge()
            self._start(loop)

    def _step(self, loop: ControlLoop, chore: Chore) -> bool:
        if self.arbiter is None:
            return loop.step(chore)
        self.arbiter.status = "low battery" if self.supervisor.battery.low else "resetting"
        try:
            return loop.step(chore)
        except OverruledError:
            while self.arbiter.stopped:
                self.rest(loop)
            return True

    def _start(self, loop: ControlLoop) -> None:
        clock = self._devices.clock
        deadline = clock.now() + REARM_SECONDS
        while True:
            try:
                if self.fault:
                    self._devices.robot.recover()
                loop.__enter__()
                break
            except RobotError as fault:
                known, self.fault = self.fault, fault
                self.raise_if_halted()
                if clock.now() > deadline:
                    self.fault = RobotError(f"gave up re-arming after {REARM_SECONDS:g} s: {fault}")
                    raise self.fault from fault
                if not known:
                    self.acknowledge()
            clock.wait_until(clock.now() + RETRY_SECONDS)
        self._recoveries += bool(self.fault)
        self.fault = None
