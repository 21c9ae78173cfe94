"""Between guidance episodes: the guide withdraws to a fresh place, and sees the follower home."""

import math
from collections.abc import Generator

import numpy as np

from tlrl_embedded.control.manoeuvres import Manoeuvre, drive, roam, turn
from tlrl_embedded.control.primitives import WAIT
from tlrl_embedded.model.markers import CAGE
from tlrl_embedded.model.values import Command
from tlrl_embedded.tasks.guidance.cage import Centre
from tlrl_embedded.tasks.task import Task

FIXES = 10
"""Sights of the cage that place the centre well enough."""
HOME_WITHIN = 0.1
"""Of the arena's size."""
PATIENCE = 4.0
"""Seconds for which the follower may come no nearer to the centre, before the guide tries another place."""


def withdraw(task: Task, random: np.random.Generator) -> Manoeuvre:
    home = False
    while not home:
        centre = Centre(task.profile)
        yield from _find(task, centre)
        if centre.fixes < FIXES:
            yield from roam(task, random)
        else:
            yield from _go_to(task, *_fresh_place(task, centre, random))
            home = yield from _see_home(task, centre)
    yield from turn(task, random.uniform(-math.pi, math.pi))


def _find(task: Task, centre: Centre) -> Manoeuvre:
    for command in turn(task, 1.25 * math.tau):
        yield command
        centre.locate(task.sighting.objects.get(CAGE), task.tracker.viewpoint)
        if centre.fixes >= FIXES:
            return


def _fresh_place(task: Task, centre: Centre, random: np.random.Generator) -> tuple[float, float]:
    """Any that is off the walls, and too far from the centre to instruct a follower there."""
    profile = task.profile
    reach = profile.arena.size / 2 - profile.body.radius - profile.reflex_distance
    nearest = min(3 * profile.body.radius + profile.follower.instruction_distance, reach)
    along = across = 0.0
    while math.hypot(along, across) < nearest:
        along, across = random.uniform(-reach, reach, 2)
    axis = math.atan2(centre.cage_y - centre.y, centre.cage_x - centre.x)
    cos, sin = math.cos(axis), math.sin(axis)
    return centre.x + along * cos - across * sin, centre.y + along * sin + across * cos


def _go_to(task: Task, x: float, y: float) -> Manoeuvre:
    pose = task.tracker.odometry.pose
    yield from turn(task, task.tracker.bearing_to(x, y))
    yield from drive(task, math.dist((pose.x, pose.y), (x, y)))


def _see_home(task: Task, centre: Centre) -> Generator[Command, None, bool]:
    tracker = task.tracker
    for command in turn(task, math.copysign(math.tau, tracker.bearing_to(centre.x, centre.y))):
        if tracker.found and abs(tracker.bearing) < 0.3:
            break
        yield command
    nearest, give_up_at = math.inf, task.reading.time + PATIENCE
    while task.reading.time < give_up_at:
        yield task.primitives.command(WAIT)
        centre.locate(task.sighting.objects.get(CAGE), tracker.viewpoint)
        if tracker.seen is not None:
            away = math.dist(tracker.place(tracker.seen), (centre.x, centre.y))
            if away < HOME_WITHIN * task.profile.arena.size:
                return True
            if away < nearest - task.profile.body.radius / 2:
                nearest, give_up_at = away, task.reading.time + PATIENCE
    return False
