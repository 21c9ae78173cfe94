"""The eight action primitives. In each, the neck tracks the partner.

If the neck cannot look sideways, the body keeps the partner in the picture instead.
"""

import math

from tlrl_embedded.control.tracker import Tracker
from tlrl_embedded.model.geometry import DEGREE, clamp, wrap
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command

PRIMITIVES = ("toward", "away", "orbit left", "orbit right", "forward", "turn left", "turn right", "wait")
TOWARD, AWAY, ORBIT_LEFT, ORBIT_RIGHT, FORWARD, TURN_LEFT, TURN_RIGHT, WAIT = range(8)
MIRRORED_PRIMITIVES = (TOWARD, AWAY, ORBIT_RIGHT, ORBIT_LEFT, FORWARD, TURN_RIGHT, TURN_LEFT, WAIT)


class Primitives:
    def __init__(self, profile: Profile, tracker: Tracker) -> None:
        self._tracker = tracker
        self._speed = profile.wheels.cruise_speed
        self._half_track = profile.wheels.track / 2
        self._turn_rate = 2.0
        self._search_rate = profile.camera.pan_rate
        # Wide enough to go round the partner without instructing it.
        self.orbit_radius = 3 * profile.body.radius + profile.follower.instruction_distance
        # The widest bearing at which the partner is still well inside the picture.
        self._widest = DEGREE * (profile.neck.range_deg + 0.35 * profile.camera.view_deg)
        self._stiff_necked = self._widest < 1.5
        self._backing = False

    def command(self, primitive: int) -> Command:
        if self._stiff_necked and self._tracker.found:
            if primitive in (ORBIT_LEFT, ORBIT_RIGHT):
                return self._tack(-self._widest if primitive == ORBIT_LEFT else self._widest)
            if primitive in (TURN_LEFT, TURN_RIGHT):
                return self._hold_bearing(-self._widest if primitive == TURN_LEFT else self._widest, 0.0)
            if primitive in (FORWARD, WAIT) and abs(self._tracker.bearing) > self._widest:
                edge = math.copysign(self._widest, self._tracker.bearing)
                return self._hold_bearing(edge, self._speed if primitive == FORWARD else 0.0)
        if primitive == WAIT:
            return self._drive(0.0, 0.0)
        if primitive == FORWARD:
            return self._drive(self._speed, 0.0)
        if primitive in (TURN_LEFT, TURN_RIGHT):
            return self._drive(0.0, self._turn_rate if primitive == TURN_LEFT else -self._turn_rate)
        if primitive in (TOWARD, AWAY) or not self._tracker.found:
            return self.face(self._speed if primitive == TOWARD else -self._speed)
        abeam = 1.5 - max(-0.3, min(4 * (self._tracker.distance - self.orbit_radius), 0.8))
        return self._hold_bearing(-abeam if primitive == ORBIT_LEFT else abeam, self._speed)

    def face(self, speed: float) -> Command:
        """Drive toward the partner, or back from it, or else turn to search for it."""
        if not self._tracker.found:
            return self._drive(0.0, math.copysign(self._turn_rate, self._tracker.bearing))
        return self._hold_bearing(0.0, speed)

    def _tack(self, bearing: float) -> Command:
        """Go round in a zigzag: spiral in with the partner at `bearing`, and back out at its mirror."""
        self._backing = self._tracker.distance < (1.0 if self._backing else 0.6) * self.orbit_radius
        if self._backing:
            return self._hold_bearing(-bearing, -self._speed)
        return self._hold_bearing(bearing, self._speed)

    def _hold_bearing(self, bearing: float, speed: float) -> Command:
        """Drive with the partner at `bearing`, turning on the spot while it is far from there."""
        error = wrap(self._tracker.bearing - bearing)
        forward = speed * max(math.cos(error), 0.0)
        sight_line_rate = forward * math.sin(self._tracker.bearing) / max(self._tracker.distance, 0.05)
        return self._drive(forward, clamp(5 * error + sight_line_rate, 1.5 * self._turn_rate))

    def _drive(self, forward: float, turn_rate: float) -> Command:
        if not self._tracker.found:
            turn_rate = clamp(turn_rate, self._search_rate)
        turn = turn_rate * self._half_track
        return Command(forward - turn, forward + turn, self._tracker.bearing if self._tracker.found else 0.0)
