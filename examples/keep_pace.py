"""A task with its own scene: catch up with a partner that drives in circles, and keep pace with it.

tlrl train examples/keep_pace.py:KeepPace --out runs/pace
tlrl run runs/pace/policy.npz --task examples/keep_pace.py:KeepPace --on virtual
tlrl train examples/keep_pace.py:KeepPace --method residual --set task.gain=0.2 --out runs/offsets
"""

from tlrl_embedded.toolkit import Axis, Layer, Scene, Task

UNSEEN = -1.0


class Circling(Scene):
    def steer(self):
        partner = self.world.partner
        partner.left.aim_for(0.06)
        partner.right.aim_for(0.09)


class KeepPace(Task):
    axes = (
        Axis("distance", 0.1, 0.5, bins=8, unseen=UNSEEN, unit="m"),
        Axis("leaving", -0.09, 0.09, bins=3, unseen=UNSEEN, unit="m/s"),
    )
    layers = (Layer(["distance"]), Layer(["distance", "leaving"]))
    actions = ("toward", "away", "wait")
    time_limit = 20.0
    scene = Circling

    gain = 2.0  # The controller's speed for each metre too far.
    kept = 0  # Decisions in a row at the right distance. Each episode has a new instance.

    def observe(self):
        seen, velocity = self.tracker.seen, self.velocity()
        return seen.distance if seen else UNSEEN, velocity.away if velocity else UNSEEN

    def judge(self):
        seen = self.tracker.seen
        self.kept = self.kept + 1 if seen and 0.2 < seen.distance < 0.35 else 0
        if self.kept == 10:
            return 10.0, True
        return (0.5 if self.kept else 0.0), False

    def control(self):
        """Only the `controller` and `residual` methods need this."""
        if not self.tracker.found:
            return self.primitives.face(0.0)
        speed = self.gain * (self.tracker.distance - 0.275)
        return self.primitives.face(min(speed, self.profile.wheels.cruise_speed))
