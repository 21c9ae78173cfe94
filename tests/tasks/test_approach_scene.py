import math

import numpy as np
import pytest

from tlrl_embedded.model.trail import Pose
from tlrl_embedded.tasks.approach.config import in_a_room
from tlrl_embedded.tasks.approach.scene import ApproachScene
from tlrl_embedded.tasks.profile_file import FullProfile


def staged(kind, gap, facing_deg=0, speed=0.0, **more):
    """The robot heads along +x at `speed`, toward a partner at the origin."""

    class Staged(ApproachScene):
        def place(self):
            return Pose(-gap - 0.1, 0, 0, 0), Pose(0, 0, math.radians(facing_deg), 0)

    settings = {"partner.kind": kind, **{f"partner.{key}": value for key, value in more.items()}}
    scene = Staged(in_a_room(FullProfile().updated(settings, "test")), np.random.default_rng(0))
    scene.world.robot.left.aim_for(speed)
    scene.world.robot.right.aim_for(speed)
    return scene


def travel(scene, seconds):
    scene.wait_until(seconds)
    return math.hypot(scene.world.partner.pose.x, scene.world.partner.pose.y)


@pytest.mark.parametrize(
    ("gap", "seconds", "success"), [(0.29, 5.1, True), (0.29, 4.9, False), (0.31, 9, False), (0.19, 9, False)]
)
def test_success_is_five_seconds_within_the_tolerance(gap, seconds, success):
    scene = staged("still", gap)
    scene.wait_until(seconds)
    assert scene.succeeded() == success


def test_contact_spoils_an_episode_but_not_the_next():
    scene = staged("still", 0.29, speed=0.015)
    scene.wait_until(10)
    assert scene.succeeded()
    scene.wait_until(25)
    assert (scene.succeeded(), scene.touched, scene.touched_at_speed) == (False, True, False)
    scene.begin_episode()
    assert not scene.touched


def test_ramming_is_contact_at_speed():
    scene = staged("still", 0.1, speed=0.15)
    scene.wait_until(1)
    assert scene.touched_at_speed


@pytest.mark.parametrize(
    ("kind", "gap", "facing_deg", "speed", "bolts"),
    [
        ("shy", 0.35, 90, 0.15, True),
        ("shy", 0.35, 90, 0.075, False),
        ("shy", 0.7, 90, 0.15, False),
        ("wary", 0.35, 30, 0, True),
        ("wary", 0.35, 90, 0.15, False),
        ("wary", 0.5, 0, 0, False),
    ],
)
def test_what_startles_a_partner(kind, gap, facing_deg, speed, bolts):
    expected = 0.18 if bolts else 0.03
    assert travel(staged(kind, gap, facing_deg, speed), 1) == pytest.approx(expected, rel=0.15)


def test_a_weaving_partner_swings_to_both_sides_and_keeps_off_the_walls():
    scene, headings = staged("weaving", 1), []
    for second in range(1, 120):
        scene.wait_until(second)
        pose = scene.world.partner.pose
        headings.append(pose.heading)
        assert max(abs(pose.x), abs(pose.y)) < scene.world.half_size - 0.06
    assert min(headings[:8]) < -0.8 < 0.8 < max(headings[:8])


def test_a_recorded_walk_goes_on_at_the_partners_pace(tmp_path):
    (tmp_path / "walk.csv").write_text("0,0,0\n3,0,-40")
    scene = staged("recorded", 0.5, walks=str(tmp_path / "walk.csv"))
    scene.wait_until(5)
    assert (scene.world.partner.pose.x, scene.world.partner.pose.y) == pytest.approx((0.45, 0), abs=0.01)
