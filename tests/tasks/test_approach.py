import math

import numpy as np
import pytest

from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.learning.fixed import RandomAgent
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection, Reading, Sighting
from tlrl_embedded.runs.backends import SimBackend
from tlrl_embedded.runs.catalogue import new_trainee, open_environment
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.predictor_training import train_predictor
from tlrl_embedded.sim.approach import ApproachScene, in_a_room
from tlrl_embedded.sim.partners import gap as true_gap
from tlrl_embedded.tasks.approach import ACTIONS, AWAY, CIRCLE, STAY, TOWARD, UNSEEN, Approach

CLEAR = (0.3,) * 4


@pytest.fixture(scope="module")
def predictor():
    return train_predictor(Profile(), 0)


@pytest.fixture
def task(predictor):
    return Approach(Profile(), predictor)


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


def rig_and_loop(task, seed):
    profile = in_a_room(Profile().updated({"partner.kind": "still"}, "test"))
    with SimBackend(profile, ApproachScene).rig(np.random.default_rng(seed)) as rig:
        return rig, ControlLoop(task, rig.robot, rig.eye, rig.clock)


@pytest.mark.parametrize("seed", range(4))
def test_circling_leads_toward_the_partners_front(task, seed):
    _, loop = rig_and_loop(task, seed)
    with loop:
        for _ in range(32):
            loop.perform(STAY)
        before = task.observe()
        for _ in range(12):
            loop.perform(CIRCLE)
    assert task.observe()[1] > min(before[1] + 2, 170)


def test_a_reset_backs_off_to_a_starting_gap(task):
    rig, loop = rig_and_loop(task, 0)
    with loop:
        for _ in range(80):
            loop.perform(Approach.script(task.observe()))
        assert true_gap(rig.scene.world) < 0.3
        for command in task.reset(np.random.default_rng(0)):
            rig.robot.send(command)
            rig.clock.wait_until(rig.clock.now() + 1 / 30)
            task.sense(rig.robot.read(), rig.eye.look())
    assert 0.5 < true_gap(rig.scene.world) < 0.9


@pytest.mark.parametrize("kind", ["weaving", "shy", "wary"])
def test_it_learns_what_chance_cannot_do(predictor, kind):
    config = Config(task="approach").with_settings({"partner.kind": kind})
    with open_environment(config, predictor) as world:
        runs = [world.play_many(new_trainee(config, world, seed), 0, seed, range(30)) for seed in range(3)]
        assert np.array(runs)[:, 20:, 2].mean() >= 0.8
        assert world.play_many(RandomAgent(len(ACTIONS)), 1, 0, range(10))[:, 2].mean() <= 0.2
