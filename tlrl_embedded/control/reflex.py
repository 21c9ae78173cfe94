"""The stop reflex, which stands between every task and the motors."""

import math

from tlrl_embedded.control.obstacles import Obstacles
from tlrl_embedded.control.touch import Touch, creeping
from tlrl_embedded.model.profile import IR_DELAY, Profile
from tlrl_embedded.model.values import Command, Reading, Sighting


class Reflex:
    """Drops any travel toward a near obstacle. A round robot may still turn on the spot, or leave.

    It lets the robot creep up to what the profile says that it `touches`, while the eye sees that.
    """

    def __init__(self, profile: Profile) -> None:
        # Where the firmware stops the robot, so that it holds no surprise for the loop or a simulated robot.
        self._stop_distances = [gain / profile.ir_limit - shift for gain, shift in profile.ir.curves]
        self._nearest, self._reach = profile.ir.nearest, profile.ir.reach
        self._fastest = profile.speed_limit
        self._braking_seconds = profile.wheels.lag + IR_DELAY + 1 / profile.camera.rate
        self._obstacles = Obstacles(profile)
        self._scan_braking_seconds = self._braking_seconds - IR_DELAY + self._obstacles.scan_seconds
        self._quarter_turn = profile.wheels.track * math.pi / 2
        # 1 for a sensor that guards the way ahead, -1 for the way back, 0 for one that looks sideways.
        self._guards = [(abs(angle) < 90) - (abs(angle) > 90) for angle in profile.ir.angles_deg]
        # The obstacle that it last stopped for: which way, and by odometry where the sensors lose it.
        self._barred, self._blind_at, self._turned = 0, 0.0, 0.0
        braking_distance = self._fastest * max(self._braking_seconds, self._scan_braking_seconds)
        self._touches = [Touch(profile, thing, braking_distance) for thing in profile.touches]
        self.blocked = False
        """Whether it dropped the last command's travel. To slow it to a creep is not to block it."""

    def apply(self, command: Command, reading: Reading, sighting: Sighting | None = None) -> Command:
        self.blocked = False
        for touch in self._touches:
            touch.follow(reading, sighting or Sighting(reading.time, {}))
            if touch.in_the_way and command.left + command.right > 0:
                command, reading = creeping(command), touch.without_it(reading)
                self.blocked |= not touch.allowed
        self._obstacles.follow(reading)
        forward = (command.left + command.right) / 2
        self.blocked |= forward != 0 and self._blocked(1 if forward > 0 else -1, abs(forward), reading)
        if not self.blocked:
            return command
        turn = (command.right - command.left) / 2
        return Command(-turn, turn, command.neck)

    def _blocked(self, way: int, speed: float, reading: Reading) -> bool:
        braking_distance = min(speed, self._fastest) * self._scan_braking_seconds
        return (
            self._ir_blocked(way, speed, reading)
            or self._obstacles.scanned_travel(reading, way) <= braking_distance
        )

    def _ir_blocked(self, way: int, speed: float, reading: Reading) -> bool:
        travel, turned = way * (reading.left + reading.right) / 2, reading.right - reading.left
        known = way == self._barred and abs(turned - self._turned) < self._quarter_turn
        if known and travel > self._blind_at:
            # It has coasted so near that the sensors show the obstacle as far.
            return True
        # It should come to rest before that.
        braking_distance = self._nearest + min(speed, self._fastest) * self._braking_seconds
        for sensor in range(len(self._guards)):
            distance, guard = reading.ir[sensor], self._guards[sensor]
            stop_distance = self._stop_distances[sensor]
            near = min(max(stop_distance, braking_distance), self._reach)
            if guard == way and (distance < near or math.isnan(distance)):
                if not known:
                    self._barred, self._turned = way, turned
                    self._blind_at = travel + max(distance - self._nearest, 0.0)
                return True
        if way == self._barred:
            self._barred = 0
        return False
