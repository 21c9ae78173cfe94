"""What the model method is told of a robot, against geometry worked by hand."""

import math

import pytest

from tlrl_embedded._core.partner_model import UNSEEN
from tlrl_embedded.control.primitives import AWAY, FORWARD, ORBIT_LEFT, TOWARD, TURN_LEFT
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection, Reading, Sighting
from tlrl_embedded.tasks.guidance.task import Guidance
from tlrl_embedded.tasks.methods.model import PlacesAdapter


@pytest.fixture
def meet(trained_predictor):
    def adapter_and_task(settings=()):
        profile = Profile().updated(dict(settings), "test")
        return PlacesAdapter(Guidance, lambda: Guidance(profile, trained_predictor)), Guidance(
            profile, trained_predictor
        )

    return adapter_and_task


def sense(task, time, travel=0.0, neck=0.0, **objects):
    task.sense(Reading(time, travel, travel, neck, (1.0,) * 4, (), 7.4), Sighting(time, objects))


def test_the_rehearsal_follows_the_profile(meet):
    motion = meet({"wheels.cruise_speed": 0.2})[0].motion
    ahead = motion.moves[:, motion.bearings.index(0)]
    assert ahead[-1, [TOWARD, AWAY, TURN_LEFT]].ravel() == pytest.approx(
        [0.1, 0, 0, 0, -0.1, 0, 0, 0, 0, 0, 1, 0]
    )
    assert ahead[0, FORWARD, 0] < 0.01  # The reflex stops it.


def test_the_rehearsal_knows_what_the_neck_can_watch(meet):
    usual, slow, fixed = (
        meet(neck)[0].motion for neck in ({}, {"neck.speed_deg": 10}, {"neck.range_deg": 0})
    )
    assert fixed.bearings[-1] < math.radians(31) < math.radians(90) < usual.bearings[-1]
    # From the partner at its left to an orbit with it at its right, the robot turns by 1.5 radians.
    assert (usual.moves[4, -2, ORBIT_LEFT, 3], slow.moves[4, -2, ORBIT_LEFT, 3]) == (0, 1)


def test_the_goal_is_remembered_and_seen_from_the_partner(meet):
    adapter, task = meet()
    sense(task, 0)
    assert adapter.observe(task, ())[:4] == (UNSEEN,) * 4
    sense(task, 1, neck=math.pi / 2, agent=Detection(0.5, 0.3))
    assert adapter.observe(task, ())[:4] == pytest.approx((0.3, 90, UNSEEN, UNSEEN))
    sense(task, 2, cage=Detection(0.5, 0.3))
    sense(task, 3, cage=Detection(1.0, 0.9))  # Only a corner shows.
    sense(task, 4, neck=math.pi / 2, agent=Detection(0.5, 0.3))
    assert adapter.observe(task, ()) == pytest.approx((0.3, 90, -135, 0.3 * math.sqrt(2), 0, 0, 0))


def test_a_moving_robot_is_taken_to_be_where_it_would_stop(meet):
    adapter, task = meet({"wheels.lag": 0.3})
    sense(task, 0)
    sense(task, 1, travel=0.1, agent=Detection(0.5, 0.4))
    observation = adapter.observe(task, ())
    assert (observation[0], observation[4]) == pytest.approx((0.4 - 0.03, 0.1 + 0.03))
