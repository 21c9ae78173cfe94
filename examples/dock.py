"""Find an ArUco marker, and stop square in front of it.

tlrl train examples/dock.py:Dock --world examples/worlds/dock.toml --out runs/dock
tlrl run runs/dock --task examples/dock.py:Dock --episodes 3 --film dock.gif
"""

import math

from tlrl_embedded.toolkit import Axis, Layer, Symmetry, Task, wrap

UNSEEN = -999.0
BERTH, SLACK = 0.25, 0.04  # Metres from the robot's centre to the marker.
ASKEW = 12  # Degrees.


class Dock(Task):
    target = "dock"
    axes = (
        Axis("distance", BERTH - 3 * SLACK, BERTH + 7 * SLACK, bins=5, unseen=UNSEEN, unit="m"),
        Axis("askew", -3 * ASKEW, 3 * ASKEW, bins=3, unseen=UNSEEN, unit="degrees"),
    )
    layers = (Layer(["distance", "askew"]),)
    actions = ("toward", "away", "orbit left", "orbit right", "face")
    symmetry = Symmetry((0, 1, 3, 2, 4), flip=["askew"])
    primitive_time = 0.4
    time_limit = 30.0

    askew, miss, docked = 0.0, None, 0

    def command(self, action):
        self.primitives.orbit_radius = max(self.tracker.distance, BERTH)
        return (
            self.primitives.face(0.0) if self.actions[action] == "face" else self.primitives.command(action)
        )

    def observe(self):
        seen = self.tracker.seen
        if seen is not None and seen.rotation is not None:
            self.askew = math.degrees(wrap(seen.rotation))
        return (self.tracker.distance, self.askew) if self.tracker.found else (UNSEEN, UNSEEN)

    def judge(self):
        """Pays for getting nearer to the berth, and ends after five decisions there."""
        distance, askew = self.observe()
        if distance == UNSEEN:
            self.docked = 0
            return -1.0, False
        off, facing = abs(distance - BERTH), abs(math.degrees(self.tracker.bearing)) < ASKEW
        self.docked = self.docked + 1 if off < SLACK and abs(askew) < ASKEW and facing else 0
        before, self.miss = self.miss, off / SLACK + abs(askew) / ASKEW
        progress = 0.0 if before is None else before - self.miss
        return progress - (0.0 if self.docked else 1.0), self.docked == 5
