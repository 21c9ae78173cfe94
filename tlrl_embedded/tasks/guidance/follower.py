"""The follower's controller: a force field toward the centre, which the guide bends and IR overrides.

It senses the guide by the guide's IR beacon. It knows the centre by odometry, and corrects that
whenever its own camera shows two of the cage's posts, which it turns to look for when in doubt.
"""

import math

from tlrl_embedded.control.tracker import Odometry
from tlrl_embedded.model.geometry import DEGREE, clamp, length, wrap
from tlrl_embedded.model.markers import CAGE
from tlrl_embedded.model.noise import Noise
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.tasks.guidance.cage import Centre

FRONT_LEFT, FRONT_RIGHT, REAR_LEFT, REAR_RIGHT = 1, 2, 4, 8
DOUBT_SECONDS, DITHER_SECONDS = 20.0, 3.0


class Follower:
    def __init__(self, profile: Profile, noise: Noise) -> None:
        settings = profile.follower
        self._noise = noise
        self._odometry = Odometry(profile)
        self._speed = settings.speed
        self._push = settings.push
        self._veer = DEGREE * settings.veer_deg
        # Where the reflex acts early, so must avoidance, or it would never get its turn.
        early = profile.reflex_distance - profile.safety.stop_distance
        self._avoid_distance = settings.avoid_distance + early
        self._half_size = profile.arena.size / 2
        self._neck_range = DEGREE * profile.neck.range_deg
        pan_rate = profile.camera.pan_rate
        self._search_speed = min(settings.speed, pan_rate * profile.wheels.track / 2)
        self._sweep_step = pan_rate / profile.camera.rate
        self._corners = [_corner(angle) for angle in profile.ir.angles_deg]
        nearness = profile.beacon.saturation_distance / (
            settings.instruction_distance + 2 * profile.body.radius
        )
        self._instruction_light = nearness * nearness

        self.home = Centre(profile)
        self._has_seen_cage = False
        self._sweep, self._swept = 1.0, 0.0
        self._dodge = 0.0
        self._blocked, self._instructed = 0, False
        # Seconds spent avoiding, which travel wears off.
        self._dithered = 0.0
        # What has passed since the last fix, or the last search for one.
        self._blind_metres, self._blind_seconds = 0.0, 0.0
        self._time, self._travel = -1e300, 0.0
        self._turn_left = 0.0
        self._heading = 0.0

    def command(self, reading: Reading, sighting: Sighting) -> Command:
        self._odometry.update(reading)
        self._count_doubt(reading)
        cage = sighting.objects.get(CAGE)
        if cage is not None and self.home.locate(cage, self._odometry.trail.at(sighting.time)):
            self._blind_metres, self._blind_seconds, self._turn_left = 0.0, 0.0, 0.0
            self._has_seen_cage = True
        neck = self._look_for_cage()
        wish, dodge = self._follow_field(reading, neck), self._avoid(reading, neck)
        if dodge is None:
            return wish
        if self._instructed or (self._dithered < DITHER_SECONDS and self._turn_left <= 0):
            return dodge
        # In a corner, avoidance would turn it to and fro for ever. A round robot may always turn on the spot.
        turn = (wish.right - wish.left) / 2
        return Command(-turn, turn, neck) if self._blocked & (FRONT_LEFT | FRONT_RIGHT) else wish

    def _count_doubt(self, reading: Reading) -> None:
        travel, heading = (reading.left + reading.right) / 2, self._odometry.pose.heading
        if self._time > -1e300:
            self._blind_metres += abs(travel - self._travel)
            self._blind_seconds += reading.time - self._time
            if self._blocked and not self._instructed:
                self._dithered = min(self._dithered + reading.time - self._time, 2 * DITHER_SECONDS)
            self._dithered = max(self._dithered - 40 * abs(travel - self._travel), 0.0)
        if self._turn_left > 0:
            self._turn_left -= heading - self._heading
            if self._turn_left <= 0 and self._has_seen_cage:
                # A whole turn showed no cage, so this is not the centre: try from somewhere else.
                self.home.x = self._odometry.pose.x + self._noise.normal(self._half_size / 2)
                self.home.y = self._odometry.pose.y + self._noise.normal(self._half_size / 2)
        self._time, self._travel, self._heading = reading.time, travel, heading

    def _look_for_cage(self) -> float:
        pose = self._odometry.pose
        if self._turn_left > 0:
            return 0.0
        if self.home.fixes > 0:
            return wrap(math.atan2(self.home.cage_y - pose.y, self.home.cage_x - pose.x) - pose.heading)
        if pose.neck * self._sweep > 0.95 * self._neck_range:
            self._sweep = -self._sweep
        self._swept = clamp(self._swept + self._sweep * self._sweep_step, self._neck_range)
        return self._swept

    def _searching(self, at_home: bool) -> bool:
        """The neck cannot look behind, so a follower in doubt turns round once to find the cage."""
        if self._blind_seconds > DOUBT_SECONDS or (at_home and self._blind_metres > self._half_size / 2):
            self._blind_metres, self._blind_seconds, self._turn_left = 0.0, 0.0, 6.283185307179586
            # So that the next fix replaces home, and is not averaged into it.
            self.home.fixes = 0
        return self._turn_left > 0

    def _avoid(self, reading: Reading, neck: float) -> Command | None:
        blocked = 0
        for sensor in range(len(reading.ir)):
            distance = reading.ir[sensor]
            if distance < self._avoid_distance:
                blocked |= self._corners[sensor]
        self._blocked = blocked
        if blocked == 0:
            self._dodge = 0.0
            return None

        front = blocked & (FRONT_LEFT | FRONT_RIGHT)
        if front == FRONT_LEFT | FRONT_RIGHT:
            # One toss per obstacle; one per tick would only make it shiver.
            self._dodge = self._dodge or math.copysign(1.0, self._noise.normal(1.0))
            leftward = self._dodge
        elif blocked == REAR_LEFT | REAR_RIGHT:
            return Command(self._speed, self._speed, neck)
        else:
            leftward = 1.0 if (front or blocked) & (FRONT_RIGHT | REAR_RIGHT) else -1.0
        return Command(-leftward * self._speed, leftward * self._speed, neck)

    def _follow_field(self, reading: Reading, neck: float) -> Command:
        pose = self._odometry.pose
        dx, dy = self.home.x - pose.x, self.home.y - pose.y
        full_pull_at = max(length(dx, dy), self._half_size / 3)
        force_x, force_y = dx / full_pull_at, dy / full_pull_at

        light, ahead, aside = 0.0, 0.0, 0.0
        receivers = len(reading.beacon)
        for receiver in range(receivers):
            level = reading.beacon[receiver]
            facing = 6.283185307179586 * receiver / receivers
            light += 2 * level / receivers
            ahead += level * math.cos(facing)
            aside += level * math.sin(facing)
        self._instructed = light > self._instruction_light
        if self._instructed:
            self._turn_left = 0.0
            away = pose.heading + math.atan2(-aside, -ahead) + self._veer
            force_x += self._push * math.cos(away)
            force_y += self._push * math.sin(away)
        elif self._searching(length(force_x, force_y) < 0.2):
            return Command(-self._search_speed, self._search_speed, neck)

        urge = min(length(force_x, force_y), 1.0)
        if urge < 0.1:
            return Command(0.0, 0.0, neck)
        error = wrap(math.atan2(force_y, force_x) - pose.heading)
        forward = urge * self._speed * max(math.cos(error), 0.0)
        turn = self._speed * clamp(2 * error, 1.0)
        return Command(forward - turn, forward + turn, neck)


def _corner(angle_deg: float) -> int:
    """The corners that a sensor watches. One that looks straight ahead or behind counts for both sides."""
    left, right = (FRONT_LEFT, FRONT_RIGHT) if abs(angle_deg) <= 90 else (REAR_LEFT, REAR_RIGHT)
    return left | right if angle_deg % 180 == 0 else left if angle_deg > 0 else right
