from math import inf
from unittest.mock import Mock

import numpy as np
import pytest

from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.learning.episodes import play_in_batches
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.learning.history import Result
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.platforms.base import Platform, RunOptions
from tlrl_embedded.tasks.environment import RobotEnvironment
from tlrl_embedded.tasks.task import Task

HALF_A_SECOND_AHEAD = lambda _: Command(0.1, 0.1, 0), 0, 15


class Bench(Platform):
    """A robot, an eye, a clock and their platform. `fault` is raised by the call named `broken`."""

    rearm = False

    def __init__(self, broken=None, fault=None, broken_from=0.7, profile=None):
        super().__init__(profile or Profile())
        self.robot = self.eye = self.clock = self
        self.time, self.driving, self.sent_at = 0.0, False, []
        self.last_reading = self.last_frame = inf
        self.data_from = self.travel = 0.0
        self.broken, self.fault, self.broken_from = broken, fault, broken_from

    def called(self, name):
        if name == self.broken and self.time >= self.broken_from:
            raise self.fault

    def stamp(self, last):
        return min(self.time, last) if self.time >= self.data_from else -100.0

    def read(self):
        self.called("read")
        return Reading(self.stamp(self.last_reading), self.travel, self.travel, 0, (0.3,) * 4, (), 7.4)

    def look(self):
        self.called("look")
        return Sighting(self.stamp(self.last_frame) - 0.05, {})

    def send(self, command):
        self.driving = command.left != 0
        self.sent_at.append(self.time)
        self.called("send")
        return command

    def stop(self):
        self.driving = False

    def recover(self):
        self.called("recover")

    def now(self):
        return self.time

    def wait_until(self, deadline):
        self.called("wait_until")
        self.travel += self.driving * 0.1 * max(deadline - self.time, 0)
        self.time = max(self.time, deadline)

    def reset(self, random):
        pass

    def task(self):
        called = self.called

        class Drive(Task):
            axes = layers = ()
            time_limit = 2.0

            def sense(self, reading, sighting):
                called("sense")

            def command(self, action):
                called("command")
                return Command(0.1, 0.1, 0)

            def observe(self):
                called("observe")
                return ()

            def judge(self):
                called("judge")
                return 0.0, False

        return Drive

    def loop(self, latencies=None):
        return ControlLoop(self.profile, self, self, self, latencies=latencies)

    def environment(self):
        return RobotEnvironment(self.task(), self, None, RunOptions(rearm=self.rearm))

    def play(self, episodes=1, agent=None):
        """As a run does, keeping each row in `results`."""
        agent, self.results = agent or FixedAgent(lambda _: self.called("agent") or 0), []
        environment = self.environment()
        for [row] in play_in_batches(environment, agent, 0, 0, range(episodes)):
            self.results.append(Result(*row))
        environment.finish()
        return self.results[-1]


def test_an_episode_ticks_at_the_cameras_rate_and_ends_stopped():
    bench = Bench()
    assert bench.play().steps == 4
    assert bench.sent_at == pytest.approx(np.arange(60) / 30)
    assert not bench.driving


@pytest.mark.parametrize("fault", [RuntimeError, KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize(
    "broken", ["read", "send", "look", "wait_until", "sense", "command", "observe", "judge", "agent"]
)
def test_any_exception_from_any_part_stops_the_motors(broken, fault):
    bench = Bench(broken, fault)
    with pytest.raises(fault):
        bench.play()
    assert bench.sent_at
    assert not bench.driving


def test_a_failed_primitive_stops_the_motors_even_if_the_caller_carries_on():
    bench = Bench("look", OSError, broken_from=0.2)
    with bench.loop() as loop:
        with pytest.raises(OSError):  # noqa: PT011
            loop.perform(*HALF_A_SECOND_AHEAD)
        assert not bench.driving


@pytest.mark.parametrize("broken", ["read", "look", "sense"])
def test_failing_to_start_stops_motors_that_were_running(broken):
    bench = Bench(broken, KeyboardInterrupt, broken_from=0)
    bench.driving = True
    with pytest.raises(KeyboardInterrupt):
        bench.play()
    assert not bench.driving


@pytest.mark.parametrize(("last", "cause"), [("last_reading", "board"), ("last_frame", "camera")])
def test_stale_data_stops_the_motors_within_a_tick_of_the_limit(last, cause):
    bench = Bench()
    setattr(bench, last, 0.6)
    with pytest.raises(RobotError, match=f"the {cause} .* 0.25 s"):
        bench.play()
    assert 0.85 < bench.time <= 0.85 + 1 / 30
    assert not bench.driving


def test_the_robot_waits_for_its_first_data_but_not_for_ever():
    late, silent = Bench(), Bench()
    late.data_from, silent.data_from = 0.39, inf
    late.play()
    assert late.sent_at[0] == pytest.approx(0.4)
    with pytest.raises(RobotError):
        silent.play()
    assert silent.time < 0.55
    assert not silent.sent_at


def test_planning_follows_each_first_command_and_the_final_stop():
    bench, planned = Bench(), []
    agent = FixedAgent(lambda _: 0)
    agent.plan = lambda: planned.append((bench.time, len(bench.sent_at), bench.driving))
    bench.play(agent=agent)
    during = [(pytest.approx(step / 2), 15 * step + 1, True) for step in range(4)]
    assert planned == [*during, (pytest.approx(2), 60, False)]


def test_an_overrun_does_not_cut_the_next_primitive_short():
    bench = Bench()
    with bench.loop() as loop:
        bench.time += 0.2
        loop.perform(*HALF_A_SECOND_AHEAD)
    assert bench.time - 0.2 == pytest.approx(0.5, abs=0.034)


def test_lateness_is_measured_from_the_deadline_that_was_missed_and_does_not_accumulate():
    bench, latencies = Bench(), Latencies(in_real_time=True)
    bench.wait_until = lambda deadline: setattr(bench, "time", deadline + 0.002)
    with bench.loop(latencies) as loop:
        loop.perform(*HALF_A_SECOND_AHEAD)
        assert bench.time == pytest.approx(0.502)
        bench.time += 0.1
        loop.perform(*HALF_A_SECOND_AHEAD)
    stages = latencies.in_milliseconds()
    assert stages["late"]["p50"] == pytest.approx(2, rel=0.02)
    assert stages["late"]["max"] == pytest.approx(102 - 1000 / 30 + 2, abs=0.01)
    assert [stages[stage]["count"] for stage in ("late", "tick", "send", "decide")] == [30, 30, 30, 2]


def test_a_fault_gives_a_failed_row_and_its_step_teaches_nothing():
    bench, agent = Bench(), Mock(**{"start.return_value": 0, "step.return_value": 0})
    bench.last_frame = 0.6
    with pytest.raises(RobotError):
        bench.play(3, agent)
    assert bench.results == [(1, 0, False, pytest.approx(0.867, abs=0.001))]
    assert [name for name, *_ in agent.method_calls if name != "plan"] == ["start", "step", "abandon"]


def test_rearming_waits_for_frames_and_goes_on():
    bench = Bench()
    bench.rearm = True
    bench.look = lambda: Sighting((0.6 if 0.6 < bench.time < 5 else bench.time) - 0.05, {})
    bench.play(2)
    assert [result.steps for result in bench.results] == [1, 4]
    assert not [time for time in bench.sent_at if 0.87 < time < 5]


def test_rearming_gives_up_on_frames_that_never_return():
    bench = Bench()
    bench.rearm, bench.last_frame = True, 0.6
    with pytest.raises(RobotError, match="gave up re-arming after 60 s: the camera"):
        bench.play(2)
    assert len(bench.results) == 1
    assert 60 < bench.time < 62


@pytest.mark.parametrize("broken", ["read", "recover"])
def test_rearming_never_passes_over_a_fault_that_needs_a_person(broken):
    bench = Bench(broken, RobotError("the stop pin"), broken_from=0.3 if broken == "read" else 0)
    bench.rearm, bench.last_frame = True, 0.6
    with pytest.raises(RobotError, match="the stop pin"):
        bench.play(2)
    assert len(bench.results) == 1
    assert bench.time < 1


@pytest.mark.parametrize(("rate", "steps"), [(30, 120), (25, 125), (21, 126)])
def test_the_time_limit_holds_when_a_primitive_is_no_whole_number_of_ticks(make_profile, rate, steps):
    bench = Bench(profile=make_profile(camera__rate=rate))
    agent = Mock(**{"start.return_value": 0, "step.return_value": 0})
    environment = RobotEnvironment(bench.task(), bench, None, time_limit=60)
    result = environment.play(agent, np.random.default_rng(0))
    assert (result.steps, result.seconds) == (steps, pytest.approx(60))
