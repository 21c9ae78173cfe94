"""A scripted person gives orders at set ticks, in simulated time, with no server."""

from contextlib import ExitStack
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pytest

from firmware_bridge.emulators.faults import Faults
from tlrl_embedded import Axis, Layer, Learner
from tlrl_embedded.control.arbiter import HOLD_SECONDS, Arbiter
from tlrl_embedded.control.callback import Callback, CallbackList
from tlrl_embedded.control.primitives import FORWARD, TOWARD, TURN_LEFT, TURN_RIGHT
from tlrl_embedded.dashboard.view import View, describe_values
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.platforms import base
from tlrl_embedded.platforms.base import RunOptions
from tlrl_embedded.recording.messages import DecisionMessage
from tlrl_embedded.recording.reader import Recording
from tlrl_embedded.recording.recorder import Recorder
from tlrl_embedded.recording.replay import open_replay
from tlrl_embedded.tasks.approach.task import ACTIONS
from tlrl_embedded.tasks.config import parse_config

RATE, STEP = 30, 15  # ticks in a second, and in a primitive
TURNING = FixedAgent(lambda _: TURN_LEFT)


class Seen(NamedTuple):
    driven: bool
    pins: bool | None
    between: bool


class Person(Callback):
    """After tick `n` it calls `orders[n]`, and holds `keys[n]` if there is one."""

    def __init__(self, orders=(), keys=()):
        self.ticks, self.decisions, self.results = [], [], []
        self.arbiter = Arbiter(now=lambda: len(self.ticks) / RATE)
        self._orders, self._keys = dict(orders), dict(keys)

    def on_start(self, environment):
        self.environment = environment

    def on_tick(self, tick):
        now, link = len(self.ticks), getattr(self.environment.platform, "link", None)
        self.ticks.append(Seen(tick.command is not None, link and any(link.duty), not tick.in_episode))
        assert now < 3000
        if now in self._keys:
            self.arbiter.hold(1, self._keys[now], self.arbiter.now())
        if now in self._orders:
            self._orders[now](self.arbiter)

    def on_episode(self, result):
        self.results.append(result)

    def on_decision(self, decision):
        self.decisions.append(decision)

    def driven(self):
        return [n for n, seen in enumerate(self.ticks) if seen.driven]


def resume(arbiter):
    arbiter.resume(arbiter.stops, arbiter.now())


def press(sign, times=1):
    return lambda arbiter: [arbiter.reward(sign, arbiter.now()) for _ in range(times)]


def holding(action, first, last, then_release=True):
    return dict.fromkeys(range(first, last), action) | ({last: None} if then_release else {})


@pytest.fixture
def play(trained_predictor, monkeypatch):
    monkeypatch.setattr(base, "PacedClock", lambda clock: clock)

    def run(person, agent=TURNING, steps=4, episodes=1, on="sim", by_hand=False, record_in=None, **more):
        values = {"task": more.pop("task", "guidance"), "on": on, "tuning": {"time_limit": steps / 2}}
        if isinstance(agent, Learner):
            values["method"] = "two-layer"  # It is made for the task's own axes.
        config, person.arbiter.by_hand = parse_config(values, "test"), by_hand
        view = View("Running", config, person.arbiter, (), asks=False)
        with ExitStack() as stack:
            options = RunOptions(CallbackList([person, view]), person.arbiter, **more)
            if record_in:
                options = options.with_callback(stack.enter_context(Recorder(record_in, config)))
            environment = stack.enter_context(config.open(trained_predictor, options))
            options.callbacks.on_start(environment)
            agent = agent or config.chosen_method.build(environment, 0, {})
            for n in range(episodes):
                options.callbacks.on_episode(environment.play(agent, np.random.default_rng(n)))
        return agent

    return run


def counting_learner():
    """One cell, whose value for each action is the last reward that it was credited with."""
    axes = [Axis(f"x{i}", -1e9, 1e9, bins=1) for i in range(12)]
    learner = Learner(axes, [Layer(["x0"])], actions=8, alpha=1, gamma=0, epsilon=0, optimism=0)
    learner.observe([0] * 12, TURN_LEFT, 0.5, None, True)
    return learner


def test_stop_cuts_the_boards_pins_within_a_tick_until_it_is_resumed(play):
    person = Person({10: Arbiter.stop, 30: resume})
    play(person, on="virtual", steps=1)
    pins = [seen.pins for seen in person.ticks]
    assert pins[10]
    assert not any(pins[11:31])
    assert pins[-1]


def test_stopped_time_is_no_step_and_teaches_nothing(play):
    person = Person({5: Arbiter.stop, 50: press(-1), 95: resume, 100: press(1)})
    learner = play(person, counting_learner(), steps=1)
    assert person.results[0].steps == 1
    assert person.results[0].seconds == pytest.approx((5 + STEP) / RATE)
    assert person.decisions[-1].added_reward == 1
    assert learner.values([0] * 12)[TURN_LEFT] == person.decisions[-1].reward
    assert (person.arbiter.presses.good, person.arbiter.presses.missed) == (1, 1)
    assert [decision.after_break for decision in person.decisions] == [False, True, False]


def test_stop_holds_into_the_next_episode_whatever_key_is_held(play):
    person = Person({STEP: Arbiter.stop, 60: resume}, holding(FORWARD, 20, 40))
    play(person, steps=1, episodes=2)
    assert person.driven() == [*range(1, STEP + 1), *range(61, 61 + STEP)]


def test_stop_holds_through_rearming_which_uses_up_no_episode(play):
    rough = Person({5: Arbiter.stop, 400: resume})
    play(rough, on="virtual", steps=1, rearm=True, faults=Faults(reboot_every=3, seed=1))
    assert rough.environment.health()["faults"] >= 3
    assert any(seen.pins for seen in rough.ticks[:6])
    assert not any(seen.pins or seen.driven for seen in rough.ticks[6:401])
    assert rough.ticks[401].driven


def test_stop_holds_an_unattended_robots_reset(play):
    person = Person({40: Arbiter.stop, 200: resume})
    play(person, steps=1, unattended=True)
    assert person.ticks[40] == (True, None, True)
    assert not any(seen.driven for seen in person.ticks[41:201])
    assert person.ticks[201] == (True, None, True)
    assert person.environment.health()["unattended"]["times_stuck"] == 0


def test_stop_holds_a_reset_at_the_pins(play):
    person = Person({40: Arbiter.stop, 200: resume})
    play(person, agent=None, on="virtual", steps=1, unattended=True, task="approach")
    assert person.ticks[40] == (True, True, True)
    assert not any(seen.pins for seen in person.ticks[41:201])
    assert any(seen.pins and seen.between for seen in person.ticks[201:])


def test_a_pause_on_a_low_battery_is_not_shown_as_a_reset(play):
    shown = []

    def drain(_):
        person.environment.executive.supervisor.battery.low = True

    def look(_):
        shown.append(person.arbiter.status)

    person = Person({5: look, 6: drain, 7: look})
    play(person, steps=1, unattended=True)
    assert shown == ["resetting", "low battery"]


def test_a_late_resume_does_not_undo_a_newer_stop():
    arbiter = Arbiter()
    arbiter.stop()
    arbiter.stop()
    arbiter.resume(1, arbiter.now())
    assert arbiter.stopped
    arbiter.resume(2, arbiter.now())
    assert not arbiter.stopped


def test_a_run_whose_server_has_died_ends(play):
    person = Person({5: Arbiter.lose, 6: resume})
    with pytest.raises(RobotError, match="dashboard's server"):
        play(person, rearm=True)
    assert person.driven() == [1, 2, 3, 4, 5]


def test_by_hand_the_robot_moves_only_while_a_key_is_held(play):
    person = Person(keys=holding(FORWARD, 50, 57) | holding(TURN_RIGHT, 120, 200))
    play(person, steps=2, by_hand=True)
    assert person.driven() == [*range(51, 58), *range(121, 121 + 2 * STEP)]
    assert [d.action for d in person.decisions] == [FORWARD, TURN_RIGHT, TURN_RIGHT, None]


def test_a_silent_client_stops_driving(play):
    person = Person(keys=holding(FORWARD, 0, 2, then_release=False) | holding(FORWARD, 100, 200))
    play(person, steps=1, by_hand=True)
    assert max(n for n in person.driven() if n < 100) == pytest.approx(1 + HOLD_SECONDS * RATE, abs=1)


def test_a_key_that_was_held_up_or_is_no_action_or_is_anothers_drives_nothing():
    arbiter = Arbiter(now=lambda: 100.0)
    arbiter.actions = 3
    for action, seen in (1, 99.0), (3, 100.0), (-1, 100.0):
        arbiter.hold(1, action, seen)
        assert arbiter.held is None
    arbiter.hold(1, 2, 1e9)
    arbiter.hold(2, 0, 100.0)
    arbiter.hold(2, None, 100.0)
    assert arbiter.held == 2
    arbiter.now = lambda: 100.0 + HOLD_SECONDS
    assert arbiter.held is None


@pytest.mark.parametrize("pressed", [5, STEP], ids=["within a primitive", "between two"])
def test_an_override_is_credited_to_the_persons_action(play, pressed):
    good = {pressed + 3: press(1, times=50)}
    person = Person(good, holding(TURN_RIGHT, pressed, pressed + STEP + 2))
    steps = 1 + (pressed == STEP)
    values = play(person, counting_learner(), steps=steps).values([0] * 12)
    assert values[TURN_RIGHT] == pytest.approx(50, abs=1)
    assert np.delete(values, TURN_RIGHT).max() <= 0.5


@pytest.mark.parametrize("pressed", [4, 20], ids=["just before", "just after"])
def test_bad_around_a_stop_goes_to_the_move_that_was_stopped_before_any_resume(play, pressed):
    learner, values = counting_learner(), []
    look = {40: lambda _: values.append(learner.values([0] * 12)[TURN_LEFT])}
    play(Person({pressed: press(-1, times=50), 5: Arbiter.stop, 95: resume} | look), learner, steps=1)
    assert values == [pytest.approx(-50, abs=1)]


def test_judging_a_tap_never_hands_a_robot_that_is_driven_by_hand_to_the_agent(play):
    person = Person({7: press(1)}, holding(FORWARD, 5, 8) | holding(TURN_RIGHT, 150, 200))
    play(person, steps=1, by_hand=True)
    assert person.driven() == [6, 7, 8, *range(151, 151 + STEP)]


def test_the_agent_takes_over_a_second_after_the_key_is_released(play):
    person = Person(keys=holding(FORWARD, 5, 25))
    play(person, steps=2)
    assert person.driven()[24:26] == [25, pytest.approx(26 + RATE, abs=1)]
    assert [d.by_person for d in person.decisions[:-1]] == [False, True, True, False]


def test_an_idle_dashboard_changes_nothing_that_is_learned(play, trained_predictor):
    watched = play(Person(), agent=None, steps=60, episodes=3)
    config = parse_config({"task": "guidance", "tuning": {"time_limit": 30}}, "test")
    with config.open(trained_predictor) as environment:
        alone = config.chosen_method.build(environment, 0, {})
        for n in range(3):
            environment.play(alone, np.random.default_rng(n))
    alone.plan()
    assert all(map(np.array_equal, watched.tables, alone.tables))
    assert alone.tables[0].any()


def test_a_recording_of_driving_holds_only_whole_moves_and_replays_exactly(play, tmp_path):
    person = Person(keys=holding(FORWARD, 10, 30) | holding(TURN_RIGHT, 60, 200))
    play(person, steps=3, by_hand=True, record_in=tmp_path)
    recording = Recording(tmp_path / "0001.mcap")
    moves = [start for start, end in pairwise(recording.messages(DecisionMessage)) if start.leads_to(end)]
    assert [(move.action, move.by_person) for move in moves] == [(FORWARD, True), *[(TURN_RIGHT, True)] * 2]
    with open_replay(recording) as replay:
        found = replay.run().sightings
    assert (found.decisions, found.states_differ) == (4, 0)


def test_a_recording_of_learning_with_judged_moves_that_were_cut_replays_exactly(play, tmp_path):
    orders = {4: press(-1), 28: press(1), 100: press(-1), 101: Arbiter.stop, 160: resume}
    person = Person(orders, holding(FORWARD, 5, 30))
    play(person, agent=None, steps=6, record_in=tmp_path)
    recording = Recording(tmp_path / "0001.mcap")
    pairs = [pair for pair in pairwise(recording.messages(DecisionMessage)) if pair[0].leads_to(pair[1])]
    judged = [(start.by_person, end.added_reward) for start, end in pairs if end.added_reward]
    assert judged == [(False, -1), (True, 1), (False, -1)]
    with open_replay(recording) as replay:
        assert replay.run().sightings.states_differ == 0


def test_the_model_method_learns_from_a_persons_moves_and_presses(play):
    person = Person({STEP * 19 + 5: press(-1)}, holding(TOWARD, 0, 25 * STEP))
    learner = play(person, agent=None, steps=20, by_hand=True)
    assert all(decision.by_person for decision in person.decisions[:-1])
    assert learner.reaction.push.moves.real.max() > 0.01
    feedback = learner.layer_values(person.decisions[-2].observation)[1]
    assert np.flatnonzero(feedback).tolist() == [TOWARD]
    assert feedback[TOWARD] < -0.15


def test_offsets_learn_from_those_of_a_persons_moves_that_are_like_one(play, tmp_path):
    """Far from the partner `toward` is what the controller does, and `away` is like no offset."""
    toward, away, circle = map(ACTIONS.index, ("toward", "away", "circle"))
    keys = holding(toward, 96, 119) | holding(away, 119, 143) | holding(circle, 143, 167)
    person = Person({110: press(1), 125: press(-1)}, keys)
    learner = play(person, agent=None, steps=16, task="approach", record_in=tmp_path)
    decisions = person.decisions
    stood_for = {(each.primitive, each.action) for each in decisions if each.by_person}
    assert stood_for == {(toward, 0), (away, None), (circle, person.environment.actions.index("circle"))}
    taught = [end for start, end in pairwise(decisions) if start.action is not None and not end.after_break]
    moments = learner.to_archive().arrays["learner/moments"]
    assert list(moments["reward"][moments["action"] >= 0]) == [end.reward for end in taught]
    assert [end.added_reward for end in taught if end.added_reward] == [1]
    with open_replay(Recording(tmp_path / "0001.mcap")) as replay:
        assert replay.run().sightings.states_differ == 0


def test_good_and_bad_change_how_often_an_offset_is_chosen(play):
    def share_of_slower(sign):
        class Judge(Person):
            judged = 0

            def on_tick(self, tick):
                if len(self.decisions) > self.judged and self.arbiter.presses.open:
                    self.judged = len(self.decisions)
                    press(sign, times=self.decisions[-1].action == 1)(self.arbiter)

        person = Judge()
        learner = play(person, agent=None, steps=16, episodes=10, task="approach")
        return np.mean([learner.act(decision.observation) == 1 for decision in person.decisions])

    assert share_of_slower(1) > share_of_slower(-1) + 0.4


def test_the_deciding_layer_is_the_one_that_gives_the_best_action_its_lead():
    learner = Learner([Axis("x", 0, 1, 2)], [Layer(["x"]), Layer(["x"], weight=4)], actions=3)
    by_layer = np.array([[9.0, 8.0, 0.0], [0.5, 0.0, 0.0]])  # leads of 1, and of 4 x 0.5
    assert describe_values(learner, by_layer, np.array([11.0, 8.0, 0.0]), 0)["deciding"] == 1
    assert describe_values(learner, 0 * by_layer, np.zeros(3), 0)["deciding"] is None
