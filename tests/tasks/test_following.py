import math
from itertools import pairwise

import numpy as np
import pytest

from tlrl_embedded import Callback, evaluate, train
from tlrl_embedded.model.layout import Layout
from tlrl_embedded.tasks.following.scene import FollowingScene
from tlrl_embedded.tasks.profile_file import FullProfile

# The partner starts well ahead, and goes round the end of a wall and back along its far side.
HAIRPIN = """
size = [3, 2]
robot = { at = [-0.9, -0.3], heading_deg = 0 }
wall = [{ points = [[-1.5, 0], [0.5, 0]] }]
partner = [{ at = [0.65, -0.1], route = [[0.7, 0.2], [-1.2, 0.4], [-1.2, 0.8], [1.2, 0.8]] }]
"""


class Watch(Callback):
    def on_start(self, environment):
        self.platform, self.seen = environment.platform, []

    def on_tick(self, tick):
        self.seen.append("agent" in tick.sighting.objects)


def scene(seed=0, **world):
    profile = FullProfile().updated({"world": Layout.parse(world, "test")} if world else {}, "test")
    return FollowingScene(profile, np.random.default_rng(seed))


def test_the_controller_goes_round_the_corner_behind_which_its_partner_vanished(tmp_path):
    (world := tmp_path / "world.toml").write_text(HAIRPIN)
    settings = {"time_limit": 25, "wheels.cruise_speed": 0.12, "partner.pace": 0.9}
    train(
        "following", method="controller", world=world, episodes=1, settings=settings, callbacks=[w := Watch()]
    )
    assert w.seen.count(False) > 60
    assert all(w.seen[-30:])
    assert w.platform.scene.gaps[-1] < 0.5
    assert not w.platform.scene.touched


def test_a_long_exposure_does_not_slow_the_search_for_a_partner_who_is_near(tmp_path):
    world = tmp_path / "world.toml"
    world.write_text(
        "size = [3, 2]\nrobot = { at = [0, 0], heading_deg = 180 }\n"
        'partner = [{ at = [0.35, 0], kind = "still" }]'
    )
    settings = {"time_limit": 2, "camera.exposure": 0.033}
    train(
        "following", method="controller", world=world, episodes=1, settings=settings, callbacks=[w := Watch()]
    )
    # It must turn 2.7 radians, and the pan rate for a metre is 0.9 a second.
    assert not w.seen[0]
    assert any(w.seen)


def test_a_learner_holds_the_gap_better_than_its_controller():
    rewards = {}
    for method in "controller", "residual":
        result = evaluate(train("following", method=method, episodes=10, seed=0).policy, episodes=3, seed=0)
        assert result.success_rate == 1
        rewards[method] = result.mean_reward
    assert rewards["residual"] > rewards["controller"]


def test_a_robot_that_stands_still_fails():
    still = scene()
    still.wait_until(60)
    assert not still.touched
    assert not still.succeeded()


@pytest.mark.parametrize(("far_seconds", "success"), [(5.9, True), (6.1, False)])
def test_success_allows_a_tenth_of_the_time_beyond_twice_the_gap(far_seconds, success):
    pair = scene(size=[3, 3], robot={"at": [0, 0]}, partner=[{"at": [0.61, 0], "kind": "still"}])
    pair.wait_until(far_seconds)
    pair.world.partner.pose.x = 0.59
    pair.wait_until(60)
    assert pair.succeeded() is success


def test_touching_a_wall_fails():
    pair = scene(size=[1, 1], robot={"at": [0.45, 0]}, partner=[{"at": [0.1, 0], "kind": "still"}])
    pair.wait_until(1)
    assert not pair.succeeded()


@pytest.mark.parametrize("seed", range(3))
def test_a_random_route_turns_through_two_corners(seed):
    walk, places = scene(seed), []
    for second in range(0, 61, 3):
        walk.wait_until(second)
        places.append(complex(walk.world.partner.pose.x, walk.world.partner.pose.y))
    turns = np.angle([b / a for a, b in pairwise(np.diff(places))])
    assert np.abs(turns).sum() > math.pi / 2


def test_a_gap_that_the_reflex_forbids_is_refused():
    with pytest.raises(ValueError, match=r"following\.distance must be more than safety\.stop_distance"):
        train("following", settings={"following.distance": 0.03})
