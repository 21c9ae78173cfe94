"""Push a ball to a goal, with no word of how a ball moves. The model method takes it for its partner.

tlrl train examples/push_ball.py:PushBall --world examples/worlds/pitch.toml --method model --out runs/ball
"""

import math

from tlrl_embedded.toolkit import Axis, Landmark, Layer, Places, Scene, Task

UNSEEN = -1.0


class Pitch(Scene):
    def succeeded(self):
        ball = self.world.pushables["ball"].pose
        return math.dist((ball.x, ball.y), self.room.layout.cage.at) < 0.2


class PushBall(Task):
    axes = (Axis("left_to_go", 0, 1, bins=5, unseen=UNSEEN, unit="m"),)
    layers = (Layer(["left_to_go"]),)
    target = "ball"
    touches = ("ball",)  # Or the reflex would stop the robot short of it.
    landmarks = ("cage",)
    scene = Pitch

    def __init__(self, profile, predictor):
        super().__init__(profile, predictor)
        self.goal = Landmark("cage")
        # The method plans for distances from half an orbit up, and those must include contact.
        self.primitives.orbit_radius = 0.16

    def sense(self, reading, sighting):
        super().sense(reading, sighting)
        self.goal.update(sighting, self.tracker)

    def places(self):
        return Places(self.tracker.odometry.pose, self.tracker.position, self.goal.position)

    def observe(self):
        _, ball, goal = self.places()
        return (math.dist(ball, goal) if ball and goal else UNSEEN,)

    def judge(self):
        arrived = 0 <= self.observe()[0] < 0.15
        return float(arrived), arrived
