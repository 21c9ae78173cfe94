"""Follows a partner by pure pursuit of the way that they took, which is known to be free."""

import math

import numpy as np

from tlrl_embedded.control.manoeuvres import TURN_RATE, Perception
from tlrl_embedded.control.primitives import Primitives
from tlrl_embedded.model.geometry import clamp
from tlrl_embedded.model.values import Command

Point = tuple[float, float]

GAIN, STEERING, MAX_TURN_RATE = 4.0, 4.0, 3.0
"""Speed for each metre of the gap's error, turn rate for each radian off course, and the most of that."""
HURRY = 1.5
"""Its speed when it has fallen behind, in cruise speeds."""
LOOK_AHEAD, OVERSHOOT, SORTIE = 2.5, 4, 12
"""In radii. It steers for the first breadcrumb beyond LOOK_AHEAD.
It goes OVERSHOOT past where they vanished, and a SORTIE further each time that it looks round in vain."""
CORRIDOR, WHISKER = 1.6, 4
"""In radii: half the width, and the length, of the space that a course needs."""
SWERVES = np.array(sorted(np.linspace(-math.pi, math.pi, 25), key=abs))
ECHO_SECONDS = 4.0
"""An echo is remembered so long, since few robots sense their sides."""
GOLDEN_ANGLE = 2.4


class PathFollower:
    """Its points are in odometry's coordinates."""

    def __init__(self, robot: Perception, primitives: Primitives, set_gap: float) -> None:
        self._robot, self._tracker, self._primitives = robot, robot.tracker, primitives
        self._pose, self._radius = robot.tracker.odometry.pose, robot.profile.body.radius
        self._set_distance = set_gap + 2 * self._radius
        self._top_speed = min(HURRY * robot.profile.wheels.cruise_speed, robot.profile.speed_limit)
        self._breadcrumbs: list[Point] = []
        self._dropped = 0.0, 0.0
        self._echoes: dict[Point, float] = {}
        self._course = self._searched_from = self._swerve = 0.0
        self._was_found = self._has_looked_round = False
        self._give_up_at = math.inf

    def update(self) -> None:
        """Each tick, after the robot has sensed."""
        here, partner, now = (self._pose.x, self._pose.y), self._tracker.position, self._robot.reading.time
        if partner is not None:
            self._drop_breadcrumb(partner)
            self._has_looked_round = False
        elif self._was_found:
            self._set_out(self._dropped, OVERSHOOT)
        elif not self._breadcrumbs and abs(self._pose.heading - self._searched_from) > math.tau:
            self._course += GOLDEN_ANGLE
            self._has_looked_round = True
            self._set_out(here, SORTIE)
        self._was_found = partner is not None

        reach = LOOK_AHEAD * self._radius
        passed = [n for n, crumb in enumerate(self._breadcrumbs, 1) if math.dist(crumb, here) < reach]
        del self._breadcrumbs[: max(passed, default=0)]
        if partner is None and now > self._give_up_at:
            self._breadcrumbs.clear()
        if partner is not None or self._breadcrumbs:
            self._searched_from = self._pose.heading
        self._remember_echoes(partner, now)
        self._swerve = self._free_course() if partner is not None or self._breadcrumbs else 0.0

    def command(self) -> Command:
        tracker, wheels = self._tracker, self._robot.profile.wheels
        if not (tracker.found or self._breadcrumbs):
            return self._primitives.face(0.0) if self._has_looked_round else self._look_nearby()
        speed = GAIN * (tracker.distance - self._set_distance) if tracker.found else wheels.cruise_speed
        bearing = self._swerve if speed > 0 else tracker.bearing
        speed = min(max(speed, -wheels.cruise_speed), self._top_speed)
        forward = speed * max(math.cos(bearing), 0.0) ** 2
        turn = clamp(STEERING * bearing, MAX_TURN_RATE) * wheels.track / 2
        gaze = tracker.bearing if tracker.found else tracker.bearing_to(*self._breadcrumbs[-1])
        return Command(forward - turn, forward + turn, gaze)

    def _look_nearby(self) -> Command:
        """The pan rate is for a partner a metre away. A nearer one looks larger, and bears more smear."""
        profile = self._robot.profile
        rate = min(TURN_RATE, profile.camera.pan_rate / min(self._set_distance, 1.0))
        turn = math.copysign(rate, self._tracker.bearing) * (profile.wheels.track / 2)
        return Command(-turn, turn, 0.0)

    def _drop_breadcrumb(self, partner: Point) -> None:
        """One every radius. Those beyond a partner who has turned back lead nowhere."""
        here, apart = (self._pose.x, self._pose.y), self._tracker.distance + self._radius / 2
        self._breadcrumbs = [crumb for crumb in self._breadcrumbs if math.dist(crumb, here) < apart]
        if math.dist(partner, self._dropped) > self._radius:
            self._course = math.atan2(partner[1] - self._dropped[1], partner[0] - self._dropped[0])
            self._breadcrumbs.append(partner)
            self._dropped = partner

    def _set_out(self, start: Point, radii: float) -> None:
        metres, robot = radii * self._radius, self._robot
        end = start[0] + metres * math.cos(self._course), start[1] + metres * math.sin(self._course)
        self._breadcrumbs.append(end)
        way = math.dist(start, (self._pose.x, self._pose.y)) + metres
        self._give_up_at = robot.reading.time + 2 * way / robot.profile.wheels.cruise_speed

    def _remember_echoes(self, partner: Point | None, now: float) -> None:
        pose, cell = self._pose, self._radius / 3
        cos, sin = math.cos(pose.heading), math.sin(pose.heading)
        echoes = {echo: time for echo, time in self._echoes.items() if time > now - ECHO_SECONDS}
        for ahead, left in self._robot.obstacles.points(self._robot.reading):
            if math.hypot(ahead, left) < WHISKER * self._radius:
                x, y = pose.x + ahead * cos - left * sin, pose.y + ahead * sin + left * cos
                if partner is None or math.dist(partner, (x, y)) > 2 * self._radius:
                    echoes[cell * round(x / cell), cell * round(y / cell)] = now
        self._echoes = echoes

    def _free_course(self) -> float:
        """The bearing nearest to that of the next breadcrumb along which no echo lies."""
        tracker, pose = self._tracker, self._pose
        wanted = tracker.bearing_to(*self._breadcrumbs[0]) if self._breadcrumbs else tracker.bearing
        if not self._echoes:
            return wanted
        echoes = np.array([complex(x - pose.x, y - pose.y) for x, y in self._echoes]) / self._radius
        turned = np.exp(-1j * (pose.heading + wanted + SWERVES))[:, None] * echoes
        blocked = ((turned.real > 0) & (turned.real < LOOK_AHEAD) & (abs(turned.imag) < CORRIDOR)).any(axis=1)
        bearings = (wanted + SWERVES + math.pi) % math.tau - math.pi
        # Of two ways round it keeps to the one that it is facing.
        return float(bearings[(abs(SWERVES) + abs(bearings) / 2 + 99 * blocked).argmin()])
