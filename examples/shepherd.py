"""A task for the model method: drive a skittish partner to a spot, without knowing which way it will run.

tlrl train examples/shepherd.py:Shepherd --method model --episodes 20 --out runs/shepherd
tlrl explain runs/shepherd/policy.npz
"""

import math

from tlrl_embedded.toolkit import Axis, Landmark, Layer, Places, Scene, Task, wrap

UNSEEN = -1.0


class Skittish(Scene):
    """Within 0.25 m of the robot, the partner runs off 40 degrees to the right of straight away."""

    def steer(self):
        robot, partner = self.world.robot.pose, self.world.partner
        dx, dy = partner.pose.x - robot.x, partner.pose.y - robot.y
        error = wrap(math.atan2(dy, dx) - math.radians(40) - partner.pose.heading)
        speed = 0.08 if math.hypot(dx, dy) < 0.25 else 0.0
        forward, turn = speed * max(math.cos(error), 0), speed * error
        partner.left.aim_for(forward - turn)
        partner.right.aim_for(forward + turn)


class Shepherd(Task):
    axes = (Axis("left_to_go", 0, 1, bins=5, unseen=UNSEEN, unit="m"),)
    layers = (Layer(["left_to_go"]),)
    scene = Skittish

    def __init__(self, profile, predictor):
        super().__init__(profile, predictor)
        self.goal = Landmark("cage")

    def sense(self, reading, sighting):
        super().sense(reading, sighting)
        self.goal.update(sighting, self.tracker)

    def places(self):
        return Places(self.tracker.odometry.pose, self.tracker.position, self.goal.position)

    def observe(self):
        _, partner, goal = self.places()
        return (math.dist(partner, goal) if partner and goal else UNSEEN,)

    def judge(self):
        arrived = 0 <= self.observe()[0] < 0.2
        return float(arrived), arrived
