"""A task that touches, through the commands."""

from pathlib import Path

import pytest

from tlrl_embedded import evaluate, train
from tlrl_embedded.toolkit import Axis, Layer, Scene, Task

EXAMPLES = Path(__file__).parents[2] / "examples"
PUSH_BALL, PITCH = f"{EXAMPLES}/push_ball.py:PushBall", EXAMPLES / "worlds/pitch.toml"
LANE = """
size = [1, 1]
robot = {at = [0, 0], heading_deg = 0}
pushable = [{name = "ball", at = [0.25, 0]}]
"""


def shove(on, touches=("ball",), more="", each_tick=lambda world: None):
    """Drives straight ahead for 10 s. Gives the world, and whether the last action was blocked."""
    seen = {}

    class Lane(Scene):
        def steer(self):
            seen["world"] = self.world
            each_tick(self.world)

    class Shove(Task):
        axes, layers = (Axis("nothing", 0, 1, bins=1),), (Layer(["nothing"]),)
        actions, target, scene, time_limit = ("forward",), "ball", Lane, 10

        def observe(self):
            return [0]

        def judge(self):
            seen["blocked"] = self.blocked
            return 0, False

    Shove.touches = touches
    Path("lane.toml").write_text(LANE + more)
    run = train(Shove, world="lane.toml", on=on, episodes=1)
    assert seen["world"].time > 9.9, run
    return seen["world"], seen["blocked"]


def test_a_ball_that_is_not_declared_is_not_touched():
    world, blocked = shove("sim", touches=())
    assert (world.pushables["ball"].pose.x, blocked) == (0.25, True)


@pytest.mark.parametrize("on", ["sim", "virtual"])
def test_a_ball_is_pushed_at_a_creep_until_a_wall_holds_it(on):
    speeds, gaps = [], []

    def watch(world):
        robot = world.robot
        gaps.append(world.room.clearance(robot.pose.x, robot.pose.y, 1) - robot.radius)
        if world.gap(robot, world.pushables["ball"]) < 0.001:
            speeds.append((robot.left.speed + robot.right.speed) / 2)

    world, _ = shove(on, more="wall = [{points = [[0.34, -0.3], [0.34, 0.3]]}]", each_tick=watch)
    assert world.pushables["ball"].pose.x == pytest.approx(0.34 - 0.01 - 0.03, abs=0.001)
    assert 0.04 < max(speeds) < 0.065
    assert min(gaps) > 0.02


def test_it_stops_when_it_loses_the_ball():
    taken_at = []

    def take(world):
        ball = world.pushables["ball"].pose
        if ball.x > 0.28:
            ball.x, ball.y = -0.4, 0.4
            taken_at.append(world.robot.pose.x)

    world, blocked = shove("sim", each_tick=take)
    assert blocked
    assert world.robot.pose.x - taken_at[0] < 0.025


@pytest.mark.parametrize("aside", [0, 0.075, 0.095])
def test_the_partner_is_left_alone_even_if_the_ball_hides_it(aside):
    world, blocked = shove("sim", more=f"partner = [{{at = [0.42, {aside}]}}]")
    assert blocked
    assert world.clearance(world.partner) > 0.01


@pytest.mark.parametrize(
    ("touches", "why"), [(("agent",), "never a partner"), (("bal",), "world has ball"), ("ball", "a tuple")]
)
def test_only_a_pushable_thing_may_be_touched(touches, why):
    with pytest.raises(ValueError, match=why):
        shove("sim", touches, more="partner = [{}]")


def test_the_example_learns_and_its_recordings_replay(tlrl):
    run = train(PUSH_BALL, world=PITCH, method="model", episodes=1, out="run", record=True)
    assert evaluate(run.policy, task=PUSH_BALL, episodes=4).success_rate >= 0.75
    replayed = tlrl("replay run/recordings/0001.mcap --no-video --task", PUSH_BALL)
    assert "0 actions and 0 states differ" in replayed.output
