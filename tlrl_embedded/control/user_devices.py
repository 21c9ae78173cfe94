"""A user's own eye or robot, held to its protocol and to the profile's limits."""

import inspect
import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from reprlib import repr as brief
from typing import Any

import numpy as np

from tlrl_embedded.control.driver import Driver
from tlrl_embedded.model.limits import Limits
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock, Eye, Robot
from tlrl_embedded.model.user_code import load_class, place_of
from tlrl_embedded.model.values import Command, Detection, Reading, Scan, Sighting


class UserEye:
    def __init__(self, eye: Eye) -> None:
        self._eye = eye

    @property
    def error(self) -> Exception | None:
        """Why frames stopped, if the eye says."""
        return getattr(self._eye, "error", None)

    @property
    def frame(self) -> Any:
        """The BGR frame behind the latest sighting, if the eye keeps it."""
        frame = getattr(self._eye, "frame", None)
        return frame if isinstance(frame, np.ndarray) else None

    def look(self) -> Sighting:
        sighting = self._eye.look()
        if not isinstance(sighting, Sighting) or not all(
            isinstance(found, Detection) for found in sighting.objects.values()
        ):
            place = place_of(type(self._eye))
            raise ValueError(f"{place}: an eye must give a Sighting of Detections, not {brief(sighting)}")
        return sighting


class UserRobot(Driver):
    """The class that `board.robot` names."""

    def __init__(self, robot: Robot, profile: Profile) -> None:
        self._robot = robot
        self._limits = Limits(profile)
        self._sensors = len(profile.ir.angles_deg)
        self._scanners = profile.sensors

    @classmethod
    @contextmanager
    def open(cls, profile: Profile, clock: Clock) -> Iterator[Driver]:
        assert profile.board.robot
        with _open(profile.board.robot, ("read", "send", "stop"), profile, clock) as robot:
            yield cls(robot, profile)

    @classmethod
    def open_with_beacon(cls, profile: Profile, clock: Clock) -> AbstractContextManager[Driver]:
        return cls.open(profile, clock)

    def read(self) -> Reading:
        reading = self._robot.read()
        if not isinstance(reading, Reading) or len(reading.ir) != self._sensors:
            raise ValueError(
                f"{place_of(self._robot.read)}: read must return a Reading with {self._sensors} IR ranges, "
                f"one for each of ir.angles_deg, not {brief(reading)}"
            )
        if not (self._scanners or reading.scans):
            return reading
        if reading.scans.keys() - self._scanners.keys():
            raise ValueError(
                f"{place_of(self._robot.read)}: read gave scans named {brief(list(reading.scans))}; "
                "each needs a [sensors.NAME] table in robot.toml"
            )
        return replace(
            reading, scans={name: self._checked(name, scan) for name, scan in reading.scans.items()}
        )

    def send(self, command: Command) -> Command:
        limited = self._limits.apply(command)
        applied = self._robot.send(limited)
        return applied if isinstance(applied, Command) else limited

    def stop(self) -> None:
        self._robot.stop()

    def recover(self) -> None:
        if hasattr(self._robot, "recover"):
            self._robot.recover()

    def _checked(self, name: str, scan: Scan) -> Scan:
        """With ranges that are infinite, or else out of bounds, brought within them. NaN stays."""
        sensor = self._scanners[name]
        if not isinstance(scan, Scan) or len(scan.ranges) != sensor.rays or not math.isfinite(scan.time):
            raise ValueError(
                f"{place_of(self._robot.read)}: scans[{name!r}] must be a Scan with a time and {sensor.rays} "
                f"ranges, one for each of sensors.{name}.rays, not {brief(scan)}"
            )
        return Scan(scan.time, tuple(np.clip(scan.ranges, 0.0, sensor.reach).tolist()))


@contextmanager
def open_user_eye(name: str, profile: Profile, clock: Clock) -> Iterator[UserEye]:
    with _open(name, ("look",), profile, clock) as eye:
        yield UserEye(eye)


@contextmanager
def _open(name: str, methods: tuple[str, ...], profile: Profile, clock: Clock) -> Iterator[Any]:
    kind = load_class(name)
    if missing := [method for method in methods if not hasattr(kind, method)]:
        raise ValueError(f"{place_of(kind)}: {kind.__name__} must define {' and '.join(missing)}")
    try:
        inspect.signature(kind).bind(profile, clock)
    except TypeError:
        raise ValueError(f"{place_of(kind)}: {kind.__name__} must take (profile, clock)") from None
    device = kind(profile, clock)
    with device if isinstance(device, AbstractContextManager) else nullcontext():
        yield device
