import math

import numpy as np
import pytest

from tlrl_embedded.learning.fixed import RandomAgent
from tlrl_embedded.model.values import Detection, Reading, Sighting
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.partners import gap as true_gap
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.tasks.approach.config import in_a_room
from tlrl_embedded.tasks.approach.scene import ApproachScene
from tlrl_embedded.tasks.approach.task import ACTIONS, AWAY, CIRCLE, STAY, TOWARD, UNSEEN, Approach
from tlrl_embedded.tasks.config import parse_config
from tlrl_embedded.tasks.predictor_training import train_predictor
from tlrl_embedded.tasks.profile_file import FullProfile

CLEAR = (0.3,) * 4


@pytest.fixture(scope="module")
def predictor():
    return train_predictor(FullProfile(), 0)


@pytest.fixture
def task(predictor):
    return Approach(FullProfile(), predictor)


def show(task, gap, time=0.0, ir=CLEAR, rotation=0.0):
    objects = {} if gap is None else {"agent": Detection(0.5, gap + 0.1, rotation)}
    task.sense(Reading(time, 0.0, 0.0, 0.0, ir, (), 7.4), Sighting(time, objects))


def speed(task, action):
    command = task.command(action)
    return (command.left + command.right) / 2


def test_the_state_is_in_tolerances_and_degrees(task):
    show(task, 0.4, rotation=-math.pi / 2)
    assert task.observe() == pytest.approx((3, 90, UNSEEN))
    show(task, 0.43, time=0.5, rotation=math.pi / 2)
    assert task.observe() == pytest.approx((3.6, 90, 0.4), abs=0.02)


@pytest.mark.parametrize("action", range(len(ACTIONS)))
def test_no_action_travels_blind_or_stays_too_close(task, action):
    show(task, None)
    assert speed(task, action) == 0
    show(task, 0.12, time=0.1)
    assert speed(task, action) < 0


def test_it_slows_for_the_partner_and_for_what_ir_sees_in_its_way(task):
    show(task, 0.145)
    assert speed(task, TOWARD) == pytest.approx(0.05)
    show(task, 0.6, ir=(0.3, 0.06, 0.3, 0.3))
    assert (speed(task, TOWARD), speed(task, AWAY)) == pytest.approx((0.05, -0.15))
    show(task, 0.6, ir=(0.3, 0.3, 0.03, 0.3))
    assert (speed(task, TOWARD), speed(task, AWAY)) == pytest.approx((0.15, 0))
    assert task.judge() == (-2, False)


def test_straying_starts_the_hold_again(task):
    achieved = []
    for step in range(18):
        show(task, 0.31 if step == 5 else 0.25, time=step / 2)
        achieved.append(task.judge()[1])
    assert achieved == [False] * 17 + [True]


def room(seed):
    profile = in_a_room(FullProfile().updated({"partner.kind": "still"}, "test"))
    return ApproachScene(profile, np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(4))
def test_circling_leads_toward_the_partners_front(task, performing, seed):
    with performing(task, room(seed)) as perform:
        for _ in range(32):
            perform(STAY)
        before = task.observe()
        for _ in range(12):
            perform(CIRCLE)
    assert task.observe()[1] > min(before[1] + 2, 170)


def test_a_reset_backs_off_to_a_starting_gap(task, performing):
    scene = room(0)
    world = scene.world
    robot, eye = SimRobot(world, world.robot), GeometricEye(world, world.robot)
    with performing(task, scene) as perform:
        for _ in range(80):
            perform(Approach.script(task.observe()))
        assert true_gap(world) < 0.3
        for command in task.reset(np.random.default_rng(0)):
            robot.send(command)
            scene.wait_until(scene.now() + 1 / 30)
            task.sense(robot.read(), eye.look())
    assert 0.5 < true_gap(world) < 0.9


@pytest.mark.parametrize("kind", ["weaving", "shy", "wary"])
def test_it_learns_what_chance_cannot_do(predictor, kind):
    config = parse_config({"task": "approach", "method": "efficient"}, "test").with_settings(
        {"partner.kind": kind}
    )
    with config.open(predictor) as world:
        learners = [config.chosen_method.build(world, seed, {}) for seed in range(3)]
        runs = [world.play_many(learner, 0, seed, range(30)) for seed, learner in enumerate(learners)]
        assert np.array(runs)["success"][:, 20:].mean() >= 0.8
        assert world.play_many(RandomAgent(len(ACTIONS)), 1, 0, range(10))["success"].mean() <= 0.2


def test_the_hold_is_judged_on_the_gap_at_the_exposure_and_not_on_where_the_robot_has_gone_since(predictor):
    """Both walk at 0.1 m/s, and frames are 0.2 s old: the tracker's gap is 2 cm short of the true one."""

    def achieved(gap):
        task = Approach(FullProfile(), predictor)
        for now in np.arange(0, 7, 0.1):
            seen = Sighting(now - 0.2, {"agent": Detection(0.5, gap + 0.1, 0.0)})
            task.sense(Reading(now, now / 10, now / 10, 0.0, CLEAR, (), 7.4), seen)
        assert task.caution.gap() == pytest.approx(gap - 0.02)
        return task.judge()[1]

    assert [achieved(gap) for gap in (0.19, 0.21, 0.29, 0.31)] == [False, True, True, False]
