"""Moves for use between episodes. Each yields a command for every tick, and ends by the task's sensors."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tlrl_embedded.model.values import Command

if TYPE_CHECKING:
    from tlrl_embedded.tasks.task import Task

Manoeuvre = Iterator[Command]

TURN_RATE = 2.0
CLEARANCE = 2.0
"""A drive ends this many stop distances from an obstacle."""


def stand(task: "Task", seconds: float) -> Manoeuvre:
    until, neck = task.reading.time + seconds, task.reading.neck
    while task.reading.time < until:
        yield Command(0.0, 0.0, neck)


def turn(task: "Task", angle: float) -> Manoeuvre:
    """On the spot, by so many radians to the left."""
    pose = task.tracker.odometry.pose
    start, speed = pose.heading, math.copysign(TURN_RATE * task.profile.wheels.track / 2, angle)
    while abs(pose.heading - start) < abs(angle):
        yield Command(-speed, speed, 0.0)


def drive(task: "Task", metres: float) -> Manoeuvre:
    """Straight ahead, or back if negative. It ends early at an obstacle."""
    pose, speed = task.tracker.odometry.pose, math.copysign(task.profile.wheels.cruise_speed, metres)
    start = pose.x, pose.y
    while math.dist(start, (pose.x, pose.y)) < abs(metres) and way_is_clear(task, metres):
        yield Command(speed, speed, 0.0)


def roam(task: "Task", random: np.random.Generator) -> Manoeuvre:
    """Face any way that is clear, and drive a quarter to a half of the arena."""
    angle = random.uniform(-math.pi, math.pi)
    yield from turn(task, angle)
    for _ in range(12):
        if way_is_clear(task, 1.0):
            break
        yield from turn(task, math.copysign(math.tau / 12, angle))
    yield from drive(task, random.uniform(0.25, 0.5) * task.profile.arena.size)


def way_is_clear(task: "Task", direction: float) -> bool:
    """Ahead for a positive direction, and behind for a negative one."""
    profile = task.profile
    margin = min(CLEARANCE * profile.reflex_distance, profile.ir.reach)
    return all(
        distance >= margin
        for angle, distance in zip(profile.ir.angles_deg, task.reading.ir, strict=True)
        if direction * (90 - abs(angle)) > 0
    )
