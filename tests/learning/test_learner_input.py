"""What the learner accepts, and that what it refuses changes nothing."""

import array
import collections
import dataclasses
import subprocess
import sys
import tracemalloc
from fractions import Fraction
from math import inf, nan

import numpy as np
import pytest

from tlrl_embedded import Axis, Layer, Learner

X, Y = Axis("x", 0, 4, bins=4), Axis("y", 0, 4, bins=4)


def make(**changes):
    arguments = {"axes": [X, Y], "layers": [Layer(["x"]), Layer(["x", "y"])], "actions": 3, "epsilon": 0.5}
    return Learner(**arguments | changes)


def snapshot(learner):
    return learner.to_archive().header, [table.tobytes() for table in learner.tables]


@pytest.mark.parametrize(
    "observation",
    [
        (1, 3),
        [1.5, 3.5],
        (True, 10**30),
        (np.float32(1), np.int64(3)),
        [Fraction(3, 2), np.array(3.0)],
        range(1, 4, 2),
        array.array("f", [1, 3]),
        collections.deque([1, 3]),
        collections.namedtuple("Point", "x y")(1, 3),
        *(np.array([1, 3], code) for code in [*"bBhHiIlLqQefdgO", ">f8", ">i2"]),
        np.array([3.0, 0, 1])[::-2],
        np.array([[1, 0], [3, 0]], np.float32)[:, 0],
        np.frombuffer(b"\0" + np.array([1.0, 3.0]).tobytes(), offset=1),
        np.ma.array([1, 3]),
    ],
    ids=repr,
)
def test_any_sequence_of_numbers_is_an_observation(observation):
    learner = make()
    learner.observe(observation, np.int64(2), np.float32(1), observation, np.True_)
    assert np.argwhere(learner.tables[1]).tolist() == [[0, 1, 3, 2]]


@pytest.mark.parametrize("code", "?bBhHiIlLqQ")
def test_integer_arrays_keep_their_sign(code):
    learner, extremes = make(), np.array([-1, 0]).astype(code)
    learner.observe(extremes, 0, 1, None, True)
    assert learner.values(extremes.tolist())[0] > learner.optimism


def test_arguments_can_be_named():
    learner = make(actions=1, alpha=0.25, gamma=0, optimism=0)
    learner.start(observation=(0, 0))
    learner.step(observation=(1, 1), reward=2)
    learner.truncate(observation=(2, 2), reward=4)
    learner.observe(observation=(2, 2), action=0, reward=6, next_observation=(3, 3), terminated=False)
    assert [learner.values(observation=(n, n))[0] for n in range(4)] == [1, 2, 3, 0]


def assert_refused(learner, call, match, error=ValueError):
    before = snapshot(learner)
    with pytest.raises(error, match=match):
        call()
    assert snapshot(learner) == before


@pytest.fixture
def running():
    learner = make()
    learner.start((0, 0))
    learner.step(1, (1, 1))
    return learner


WRONG_SHAPES = [(), (1,), [1, 2, 3], np.zeros(3), np.zeros((2, 1)), np.array(1), 1, None, "12", b"12"]
NOT_SEQUENCES = [{0: 1, 1: 2}, {1, 2}]
NOT_NUMBERS = [nan, inf, -inf, 10**400, "1", np.str_("1"), None, 1j, np.complex128(1), [1]]
BAD_ARRAYS = [np.array([0, nan]), np.array([0, inf], np.float32), np.array([0, nan], np.float16)]


@pytest.mark.parametrize(
    ("bad", "match"),
    [(bad, r"one number for each axis \(x, y\)") for bad in WRONG_SHAPES + NOT_SEQUENCES]
    + [(bad, "axis 'y' must be a finite number") for bad in [(0, y) for y in NOT_NUMBERS] + BAD_ARRAYS],
)
def test_a_bad_observation_is_refused(running, bad, match):
    for call in (
        lambda: running.step(1, bad),
        lambda: running.truncate(1, bad),
        lambda: running.act(bad),
        lambda: running.values(bad),
        lambda: running.layer_values(bad),
        lambda: running.observe(bad, 0, 1, (0, 0), False),
        lambda: running.observe((0, 0), 0, 1, bad, False),
    ):
        assert_refused(running, call, match)
    running.abandon()
    assert_refused(running, lambda: running.start(bad), match)


@pytest.mark.parametrize(
    ("bad", "match"),
    [(bad, "reward must be a finite") for bad in NOT_NUMBERS]
    + [(1.7e308, "past what the tables can hold"), (-1e305, "past what the tables can hold")],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_reward_is_refused(running, bad, match):
    for call in (
        lambda: running.step(bad, (2, 2)),
        lambda: running.truncate(bad, (2, 2)),
        lambda: running.terminate(bad),
        lambda: running.observe((0, 0), 0, bad, (2, 2), False),
    ):
        assert_refused(running, call, match)


def test_an_overflow_in_a_later_layer_leaves_the_earlier_ones_unchanged():
    learner = make(layers=[Layer(["x"], alpha=0.001), Layer(["y"], alpha=1)])
    learner.start((0, 0))
    assert_refused(learner, lambda: learner.terminate(1e301), "past what the tables can hold")


def test_divergence_is_stopped_while_the_values_are_finite():
    learner = make(layers=[Layer(["x"], weight=1000)] * 3, alpha=1)
    with pytest.raises(ValueError, match="lower alpha"):
        [learner.observe((0, 0), 0, 1, None, True) for _ in range(200)]
    assert np.isfinite(learner.values((0, 0))).all()


@pytest.mark.parametrize("action", [-1, 3, 2**70, 1.0, None])
def test_observe_refuses_an_action_that_does_not_exist(running, action):
    assert_refused(running, lambda: running.observe((0, 0), action, 1, None, True), "from 0 to 2")


def test_observe_refuses_a_flag_that_is_not_one(running):
    assert_refused(running, lambda: running.observe((0, 0), 0, 1, (0, 0), "False"), "True or False")


def test_calls_out_of_order_are_refused(running):
    assert_refused(running, lambda: running.start((0, 0)), "during an episode", RuntimeError)
    running.terminate(0)
    running.abandon()
    assert_refused(running, lambda: running.step(0, (0, 0)), "call start", RuntimeError)
    assert_refused(running, lambda: running.truncate(0, (0, 0)), "call start", RuntimeError)
    assert_refused(running, lambda: running.terminate(0), "call start", RuntimeError)


@pytest.mark.parametrize(
    ("build", "match"),
    [
        (lambda: Axis("", 0, 1, bins=2), "name"),
        (lambda: Axis("x", 1, 1, bins=2), "less than high"),
        (lambda: Axis("x", 0, inf, bins=2), "high must be a finite"),
        (lambda: Axis("x", "0", 1, bins=2), "low must be a finite"),
        (lambda: Axis("x", -1e308, 1e308, bins=2), "too wide"),
        (lambda: Axis("x", 0, 1, bins=0), "bins"),
        (lambda: Axis("x", 0, 1, bins=2.5), "bins"),
        (lambda: Axis("x", 0, 1, bins=2, unseen=nan), "unseen"),
        (lambda: Layer("xy"), "must be a list"),
        (lambda: Layer({"x", "y"}), "must be a list"),
        (lambda: Layer([]), "must be a list"),
        (lambda: Layer(["x", "x"]), "'x' appears twice"),
        (lambda: Layer(["x"], weight=-1), "weight"),
        (lambda: Layer(["x"], alpha=2), "alpha"),
        (lambda: Layer(["x"], tilings=0), "tilings"),
        (lambda: make(axes=[X, Y, X]), "'x' appears twice"),
        (lambda: make(axes=[X]), "unknown axis 'y'"),
        (lambda: make(layers=[]), "layers"),
        (lambda: make(layers=[["x"]]), "Layer"),
        (lambda: make(actions=0), "actions"),
        (lambda: make(actions=["left", "right"]), "actions"),
        (lambda: make(alpha=nan), "alpha"),
        (lambda: make(gamma=1.1), "gamma"),
        (lambda: make(epsilon=-0.1), "epsilon"),
        (lambda: make(optimism=inf), "optimism"),
        (lambda: make(seed=-1), "seed"),
        (lambda: make(axes=[Axis(name, 0, 1, bins=2**26) for name in "xy"]), "limit is 512 MiB"),
    ],
)
def test_bad_settings_are_refused_by_name(build, match):
    with pytest.raises(ValueError, match=match):
        build()


def test_what_a_learner_shows_cannot_be_changed(running):
    with pytest.raises(ValueError, match="read-only"):
        running.tables[0][...] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        running.tables[0].flags.writeable = True
    with pytest.raises(AttributeError):
        running.epsilon = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        running.axes[0].bins = 9


@pytest.mark.parametrize("observation", [(1.5, 2), [1.5, 2], np.array([1.5, 2], np.float32)], ids=repr)
def test_a_step_allocates_nothing(running, observation):
    tracemalloc.start()
    running.step(1.0, observation)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak == 0


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, tlrl_embedded; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "tlrl_embedded" in loaded.split()
    assert not {"cv2", "matplotlib", "pydantic", "rich", "serial"} & set(loaded.split())
