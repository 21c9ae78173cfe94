"""Moves for use between episodes. Each yields a command for every tick, and ends by the robot's sensors."""

import math
from collections.abc import Iterator

import numpy as np

from tlrl_embedded.control.obstacles import Obstacles
from tlrl_embedded.control.tracker import Tracker
from tlrl_embedded.model.markers import PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Sighting

Manoeuvre = Iterator[Command]

TURN_RATE = 2.0
CLEARANCE = 2.0
"""A drive ends this many stop distances from an obstacle."""


class Perception:
    """What a robot knows of its surroundings: its latest reading and sighting, obstacles, and `target`."""

    reading: Reading
    sighting: Sighting

    def __init__(self, profile: Profile, target: str = PARTNER) -> None:
        self.profile = profile
        self.tracker = Tracker(profile, target)
        self.obstacles = Obstacles(profile)

    def sense(self, reading: Reading, sighting: Sighting) -> None:
        self.reading, self.sighting = reading, sighting
        self.tracker.update(reading, sighting)
        if reading.scans:
            self.obstacles.follow(reading)


def stand(robot: Perception, seconds: float) -> Manoeuvre:
    until, neck = robot.reading.time + seconds, robot.reading.neck
    while robot.reading.time < until:
        yield Command(0.0, 0.0, neck)


def turn(robot: Perception, angle: float) -> Manoeuvre:
    """On the spot, by so many radians to the left, and no faster than lets the camera see."""
    pose, rate = robot.tracker.odometry.pose, min(TURN_RATE, robot.profile.camera.pan_rate)
    start, speed = pose.heading, math.copysign(rate * robot.profile.wheels.track / 2, angle)
    while abs(pose.heading - start) < abs(angle):
        yield Command(-speed, speed, 0.0)


def drive(robot: Perception, metres: float) -> Manoeuvre:
    """Straight ahead, or back if negative. It ends early at an obstacle."""
    pose, speed = robot.tracker.odometry.pose, math.copysign(robot.profile.wheels.cruise_speed, metres)
    start = pose.x, pose.y
    while math.dist(start, (pose.x, pose.y)) < abs(metres) and way_is_clear(robot, metres):
        yield Command(speed, speed, 0.0)


def roam(robot: Perception, random: np.random.Generator) -> Manoeuvre:
    """Face any way that is clear, and drive a quarter to a half of the arena."""
    angle = random.uniform(-math.pi, math.pi)
    yield from turn(robot, angle)
    for _ in range(12):
        if way_is_clear(robot, 1.0):
            break
        yield from turn(robot, math.copysign(math.tau / 12, angle))
    yield from drive(robot, random.uniform(0.25, 0.5) * robot.profile.arena.size)


def way_is_clear(robot: Perception, direction: float) -> bool:
    """Ahead for a positive direction, and behind for a negative one."""
    profile, obstacles = robot.profile, robot.obstacles
    margin = CLEARANCE * profile.reflex_distance + profile.wheels.cruise_speed * obstacles.scan_seconds
    free = obstacles.free_travel(robot.reading, 1 if direction > 0 else -1)
    return free >= margin - profile.safety.stop_distance
