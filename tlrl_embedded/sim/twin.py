"""A simulated robot and eye, as they seem to a controller whose profile is slightly wrong."""

import math
from typing import NamedTuple

import numpy as np

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.model.limits import Limits
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.scanner import Scanner
from tlrl_embedded.sim.world import World

MAX_SLIP, MAX_LATENCY = 0.9, 0.5


class Variation(NamedTuple):
    truth: Profile
    left: float
    """Metres that the left wheel really turns for each that its encoder counts."""
    right: float
    neck: float
    """Where the neck really points when it is thought to look ahead."""
    ir: float
    """An IR range as it is read, over the true one."""
    sensors: dict[str, float]
    """The same for each of the profile's `sensors`."""


def vary(profile: Profile, random: np.random.Generator) -> Variation:
    twin, wheels, neck, camera = profile.twin, profile.wheels, profile.neck, profile.camera
    spread = twin.spread or 0.0

    def shift(most: float) -> float:
        return most * spread * (2 * random.random() - 1)

    def factor(share: float) -> float:
        return math.exp(shift(math.log1p(share)))

    off_centre_deg = shift(twin.neck_centre_deg)
    changes = {
        "wheels": {
            "track": wheels.track * factor(twin.track),
            "lag": wheels.lag * factor(twin.lag),
            "slip": min(wheels.slip * factor(twin.slip), MAX_SLIP),
        },
        "neck": {
            "speed_deg": neck.speed_deg * factor(twin.neck_speed),
            "range_deg": neck.range_deg + abs(off_centre_deg),
        },
        "camera": {
            "view_deg": _view_deg(camera, factor(twin.focal)),
            "latency": min(max(camera.latency + shift(twin.latency_seconds), 0.0), MAX_LATENCY),
        },
    }
    # Not validated again: a robot at the edge of what a profile may say can truly lie past it.
    parts = {name: getattr(profile, name).model_copy(update=values) for name, values in changes.items()}
    return Variation(
        profile.model_copy(update=parts),
        left=factor(twin.wheel_size),
        right=factor(twin.wheel_size),
        neck=math.radians(off_centre_deg),
        ir=factor(twin.ir_range),
        sensors={name: factor(twin.sensor_range) for name in profile.sensors},
    )


def _view_deg(camera: Camera, zoom: float) -> float:
    return math.degrees(2 * math.atan(0.5 / (camera.focal * zoom)))


class TwinRobot:
    def __init__(self, world: World, believed: Profile, variation: Variation) -> None:
        self._true = SimRobot(world, world.robot, scanner=Scanner(world, world.robot, variation.sensors))
        self._limits = Limits(believed)
        self._reach = believed.ir.reach
        self._left, self._right = variation.left, variation.right
        self._neck, self._ir = variation.neck, variation.ir

    def read(self) -> Reading:
        reading = self._true.read()
        reading.left /= self._left
        reading.right /= self._right
        reading.neck -= self._neck
        reading.ir = tuple([self._misjudged(distance) for distance in reading.ir])
        return reading

    def send(self, command: Command) -> Command:
        applied = self._limits.apply(command)
        left, right = applied.left * self._left, applied.right * self._right
        given = self._true.send(Command(left, right, applied.neck + self._neck))
        if given.left == left and given.right == right:
            return applied
        return Command(given.left / self._left, given.right / self._right, applied.neck)

    def stop(self) -> None:
        self._true.stop()

    def recover(self) -> None:
        """It has no faults."""

    def _misjudged(self, distance: float) -> float:
        return min(distance * self._ir, self._reach) if distance < self._reach else self._reach


class TwinEye:
    def __init__(self, world: World, believed: Profile) -> None:
        self._true = GeometricEye(world, world.robot)
        self._late = world.profile.camera.latency - believed.camera.latency
        self._farther = believed.camera.focal / world.profile.camera.focal

    def look(self) -> Sighting:
        sighting = self._true.look()
        sighting.time += self._late
        for seen in sighting.objects.values():
            seen.distance *= self._farther
        return sighting
