"""Keep moving through a room and touch nothing, by range sensors alone.

tlrl train examples/wander.py:Wander --world examples/worlds/flat.toml --out runs/wander
tlrl run runs/wander --task examples/wander.py:Wander --episodes 2 --film wander.gif
"""

import math

from tlrl_embedded.toolkit import FAILED, Axis, Command, Layer, Symmetry, Task

FAR, CLOSE = 0.24, 0.02  # Metres from the rim.
MOVES = {"ahead": (1, 1), "bear left": (0.2, 1), "bear right": (1, 0.2), "left": (-1, 1), "right": (1, -1)}


class Wander(Task):
    needs = ("ranges",)
    axes = (
        Axis("left", 0, FAR, bins=4, unit="m"),
        Axis("right", 0, FAR, bins=4, unit="m"),
        Axis("turning", -1.5, 1.5, bins=3),  # Without it, the robot dithers in a corner.
    )
    layers = (Layer(["left", "right"]), Layer(["left", "right", "turning"]))
    actions = tuple(MOVES)
    symmetry = Symmetry((0, 2, 1, 4, 3), flip=["turning"], swap=[("left", "right")])
    primitive_time = 0.3
    time_limit = 30.0

    move, place, travelled = (0, 0), (0.0, 0.0), 0.0

    def command(self, action):
        self.move = left, right = MOVES[self.actions[action]]
        cruise = self.profile.wheels.cruise_speed
        return Command(left * cruise, right * cruise, 0.0)

    def observe(self):
        """The nearest echo ahead on each side, and the last turn."""
        ahead = [(x, y) for x, y in self.obstacles.points(self.reading) if x > abs(y)]
        gaps = [(math.hypot(x, y) - self.profile.body.radius, y) for x, y in ahead]
        nearest = [min((gap for gap, y in gaps if side * y >= 0), default=FAR) for side in (1, -1)]
        return *nearest, self.move[1] - self.move[0]

    def judge(self):
        """Pays for progress, and most for going straight."""
        if self.obstacles.least_gap(self.reading) < CLOSE:
            return -5.0, FAILED
        before, self.place = self.place, (self.tracker.odometry.pose.x, self.tracker.odometry.pose.y)
        self.travelled += math.dist(before, self.place)
        return -1.0 if self.blocked else max(min(self.move), 0.0), False

    def kept_up(self):
        """It has averaged over half its cruise speed."""
        return self.travelled > self.profile.wheels.cruise_speed * self.time_limit / 2
