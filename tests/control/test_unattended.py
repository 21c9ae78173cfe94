import math
from contextlib import nullcontext
from itertools import pairwise

import numpy as np
import pytest

from tlrl_embedded.control.callback import Callback, CallbackList
from tlrl_embedded.control.primitives import FORWARD, WAIT
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms.base import Platform, RunOptions
from tlrl_embedded.platforms.emulated import VirtualPlatform
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.environment import RobotEnvironment
from tlrl_embedded.tasks.guidance.scene import GuidanceScene
from tlrl_embedded.tasks.guidance.task import Guidance
from tlrl_embedded.tasks.task import Task


class Plain(Task):
    """A user's task, which has the default reset."""

    axes = layers = ()

    def observe(self):
        return ()

    def judge(self):
        return 0.0, False


class Stays(Plain):
    def reset(self, random):
        return iter(())


class Pupil:
    """Acts by a rule, and notes what a learner would be taught."""

    def __init__(self, rule):
        self.rule, self.calls = rule, []

    def start(self, observation):
        self.calls.append("start")
        return self.rule(observation)

    def step(self, reward, observation):
        self.calls.append("step")
        return self.rule(observation)

    def terminate(self, reward):
        self.calls.append("terminate")

    def truncate(self, reward, observation):
        self.calls.append("truncate")

    def abandon(self):
        if self.calls[-1:] in (["start"], ["step"]):  # A learner ignores it between episodes.
            self.calls.append("abandon")

    def plan(self):
        pass


class Lab(Platform, Callback):
    """One world, whose robot's commands pass through `meddle` and whose battery reads `volts(time)`."""

    def __init__(self, scene, task, predictor, rearm):
        super().__init__(scene.profile)
        self.scene, self.world = scene, scene.world
        self.body = scene.world.robot
        self.meddle, self.volts = lambda command: command, lambda time: 7.4
        self.said, self.path, self.sent = [], [], []
        self._robot = SimRobot(self.world, self.body)
        self.stop, self.recover = self._robot.stop, self._robot.recover
        self._random = np.random.default_rng(1)
        self.robot, self.eye, self.clock = self, GeometricEye(self.world, self.body), scene
        options = RunOptions(CallbackList([self]), rearm=rearm, unattended=True)
        self.environment = RobotEnvironment(task, self, predictor, options)
        self.counts = self.environment.caretaker.counts

    def reset(self, random):
        pass

    def on_notice(self, message):
        self.said.append(message)

    def read(self):
        self.path.append((self.body.pose.x, self.body.pose.y))
        reading = self._robot.read()
        reading.battery = self.volts(reading.time)
        return reading

    def send(self, command):
        self.sent.append((self.world.time, command))
        self._robot.send(self.meddle(command))
        return command

    def play(self, rule):
        self.pupil = Pupil(rule if callable(rule) else lambda _: rule)
        return self.environment.play(self.pupil, self._random)

    def is_still(self):
        return self.body.left.duty == self.body.right.duty == 0


@pytest.fixture
def make_lab(make_scene, trained_predictor):
    def make(task=Stays, robot=(0, -0.3, math.pi / 2), partner=(-0.5, -0.5, 0), kind=Scene, rearm=False):
        return Lab(make_scene(robot, partner, kind=kind), task, trained_predictor, rearm)

    return make


def test_guidance_starts_afresh_each_time_and_nothing_is_carried(make_lab):
    lab, starts = make_lab(Guidance, partner=(0, 0, 0), kind=GuidanceScene), []

    def script(observation):
        if lab.pupil.calls == ["start"]:
            guide, follower = lab.body.pose, lab.world.partner.pose
            starts.append((guide.x, guide.y, math.hypot(follower.x, follower.y)))
        return Guidance.script(observation)

    results = [lab.play(script) for _ in range(15)]
    x, y, off_centre = np.array(starts).T
    assert sum(result.success for result in results) >= 13
    assert off_centre.max() < 0.2
    assert min(x.std(), y.std()) > 0.2
    assert max(math.dist(a, b) for a, b in pairwise(lab.path)) < 0.012
    assert len(lab.pupil.calls) == results[-1].steps + 1


def test_the_default_reset_takes_a_new_place_without_touching_a_wall(make_lab):
    lab, places = make_lab(Plain), []
    lab.environment.time_limit = 0.5
    for _ in range(20):
        lab.play(WAIT)
        places.append(lab.path[-1])
    assert np.median([math.dist(a, b) for a, b in pairwise(places)]) > 0.2
    assert np.abs(lab.path).max() < 0.55
    assert lab.said == []


def test_blocked_for_long_it_ends_the_episode_and_leaves_the_wall(make_lab):
    lab = make_lab(robot=(0.3, 0, 0))
    assert 10 < lab.play(FORWARD).seconds < 13
    assert lab.pupil.calls[-1] == "truncate"
    at_wall = lab.path[-1]
    assert lab.play(WAIT).seconds == pytest.approx(60)
    assert lab.said == ["Stuck: an obstacle has blocked its way for long. Working free."]
    assert math.dist(at_wall, lab.path[-1]) > 0.1


def test_wheels_that_stall_going_ahead_are_backed_out(make_lab):
    lab = make_lab()

    def snag(command):
        caught = command.left + command.right > 0 and lab.body.pose.y > -0.2 and abs(lab.body.pose.x) < 0.03
        return Command(0, 0, command.neck) if caught else command

    lab.meddle = snag
    assert lab.play(FORWARD).seconds < 4
    lab.play(WAIT)
    assert lab.said == [
        "Stuck: its left wheel is driven and does not turn, or that wheel's encoder is dead. Working free."
    ]
    assert abs(lab.body.pose.x) > 0.1


def test_wheels_that_spin_against_what_the_ir_misses_are_noticed(make_lab):
    lab = make_lab()

    def kerb(command):
        lab.body.pose.y = min(lab.body.pose.y, -0.2)
        return command

    lab.meddle = kerb
    assert lab.play(FORWARD).seconds < 12
    lab.play(WAIT)
    assert lab.said == ["Stuck: its wheels turn, and nothing that it senses changes. Working free."]
    assert abs(lab.body.pose.x) > 0.1


@pytest.mark.parametrize(("trouble", "why"), [("jammed", "does not turn"), ("beached", "its wheels turn")])
@pytest.mark.parametrize("heading", [math.pi / 2, -math.pi / 2])
def test_a_robot_that_cannot_get_free_stops_and_says_why(make_lab, trouble, why, heading):
    lab = make_lab(robot=(0, -0.1, heading), rearm=True)
    if trouble == "jammed":
        lab.meddle = lambda command: Command(0, 0, command.neck)
    lab.body.lifted = trouble == "beached"
    lab.play(FORWARD)
    with pytest.raises(RobotError, match=f"stuck and has stopped.*{why}") as raised:
        lab.play(FORWARD)
    assert not raised.value.recoverable
    assert lab.is_still()
    assert lab.pupil.calls == []


def test_a_follower_that_never_comes_home_ends_the_run(make_lab):
    lab = make_lab(Guidance, partner=(0, 0.5, 0))
    with pytest.raises(RobotError, match="partner is switched on"):
        lab.play(WAIT)
    assert lab.is_still()


def test_a_low_battery_pauses_it_until_charged_and_teaches_nothing(make_lab):
    lab = make_lab(Plain)
    lab.volts = lambda time: 7.4 if time < 20 else 6.2 if time < 100 else 7.0 if time < 300 else 8.2
    lab.play(FORWARD + 1)
    paused_at = lab.world.time
    assert 20 < paused_at < 27
    assert lab.pupil.calls[-1] == "abandon"
    result = lab.play(WAIT)
    moved_at = min(time for time, sent in lab.sent if time > paused_at and (sent.left or sent.right))
    assert 310 < moved_at < 313
    assert (result.seconds, len(lab.pupil.calls)) == (pytest.approx(60), 121)
    assert [message[:19] for message in lab.said] == ["The battery is low,", "The battery is back"]
    assert lab.counts == {"resets": 2, "times_stuck": 0, "battery_pauses": 1}


@pytest.mark.parametrize("rearm", [False, True])
def test_a_recoverable_fault_in_a_reset_needs_rearm(make_lab, rearm):
    lab, faults = make_lab(Plain, rearm=rearm), [RobotError("rebooted", recoverable=True)]

    def reboot(command):
        if lab.world.time > 1.5 and faults:
            raise faults.pop()
        return command

    lab.meddle = reboot
    with nullcontext() if rearm else pytest.raises(RobotError, match="rebooted"):
        assert lab.play(WAIT).steps == 120
    assert lab.environment.health()["faults"] == 1
    assert lab.is_still()


def test_the_stop_pin_ends_a_reset_between_two_emulated_robots(make_profile, trained_predictor):
    options, random = RunOptions(rearm=True, unattended=True), np.random.default_rng(0)
    with VirtualPlatform(make_profile(), GuidanceScene, options) as platform:

        class Pressed(Guidance):
            def reset(self, random):
                for command in super().reset(random):
                    if any(platform.link.duty):
                        platform.link.set_stop_pin(True)
                    yield command

        environment = RobotEnvironment(Pressed, platform, trained_predictor, options)
        with pytest.raises(RobotError, match="stop pin"):
            environment.play(Pupil(Guidance.script), random)
        assert platform.link.duty == (0, 0)
