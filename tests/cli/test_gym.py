import json
import sys
import tomllib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple

from tlrl_embedded import Learner, evaluate, train

TRAIN = "train --method two-layer --out run"

# Cells 10 to 13. Action -1 goes left, 0 stays and 1 goes right; the last cell ends it.
CORRIDOR = """
import gymnasium
from pathlib import Path

Path("imported").touch()

class Corridor(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(4, start=10)
    action_space = gymnasium.spaces.Discrete(3, start=-1)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 10
        return self.cell, {}

    def step(self, action):
        assert action in (-1, 0, 1) and not Path("break").exists()
        self.cell = max(10, self.cell + action)
        return self.cell, -1.0, self.cell == 13, False, {}

gymnasium.register("Corridor-v0", Corridor, reward_threshold=-3)
"""


class Endless(gymnasium.Env):
    """Never ends. Its observations alternate between -1 and 3."""

    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions

    def reset(self, seed=None, options=None):
        self.value = -1
        return self.step(0)[0], {}

    def step(self, action):
        self.value = 2 - self.value
        return np.full(self.observation_space.shape, self.value, np.float32), 0.0, False, False, {}


@pytest.fixture(autouse=True)
def _leave_no_trace(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    sys.modules.pop("corridor", None)
    for name in "Corridor-v0", "Endless-v0", "Quiz-v0":
        gymnasium.registry.pop(name, None)


def register(observations, actions=None):
    actions = Discrete(2) if actions is None else actions
    gymnasium.register("Endless-v0", lambda: Endless(observations, actions), disable_env_checker=True)


def test_offsets_are_learned_and_a_policy_imports_nothing_unasked(tlrl, refused):
    Path("corridor.py").write_text(CORRIDOR)
    task = "gym:corridor:Corridor-v0"
    tlrl(f"{TRAIN} {task} --episodes 40")
    Path("imported").unlink()
    del sys.modules["corridor"], gymnasium.registry["Corridor-v0"]
    assert f"--task {task}" in refused("run run/policy.npz")
    assert not Path("imported").exists()
    summary = json.loads(tlrl(f"run run/policy.npz --task {task} --json").stdout)
    assert summary == {"episodes": 100, "success_rate": 1, "mean_steps": 3, "mean_reward": -3}
    Path("break").touch()
    assert "corridor.py, line 17: AssertionError" in refused(f"run run/policy.npz --task {task}")


def test_useless_ranges_are_estimated_and_the_policy_keeps_them(tlrl, refused, rows):
    register(Box(np.float32([-5, -np.inf, -1e6, -2, -np.inf]), np.float32([5, np.inf, 1e6, 3e38, np.inf])))
    tlrl(f"{TRAIN} gym:Endless-v0 --episodes 1 --set gym.ranges.x4=[0,7]")
    learner = Learner.load("run/policy.npz")
    assert [(axis.low, axis.high) for axis in learner.axes] == [(-5, 5), (-2, 4), (-2, 4), (-2, 4), (0, 7)]
    assert learner.gamma == 0.99
    assert rows("run")[0]["steps"] == "1000"
    config = tomllib.loads(Path("run/config.toml").read_text())
    assert config["gym"]["ranges"]["x1"] == [-2, 4]
    assert "robot" not in config
    assert "keeps the gym.ranges" in refused("run run/policy.npz --set gym.ranges.x4=[0,8]")
    assert "5.0 steps" in tlrl("run run/policy.npz --set gym.max_steps=5").stdout


def test_declared_ranges_are_kept_however_little_of_them_random_play_sees():
    from tlrl_embedded.tasks.gym.spaces import axes_of

    cart = axes_of(gymnasium.make("CartPole-v1"), 2, {})[0]
    assert (cart.low, cart.high) == pytest.approx((-4.8, 4.8))
    car = axes_of(gymnasium.make("MountainCar-v0"), 3, {})[0]
    assert (car.low, car.high) == pytest.approx((-1.2, 0.6))


class Quiz(gymnasium.Env):
    """One step, on a random observation. It pays 1 for the right answer, and -1 for any other."""

    def __init__(self, observations, actions, is_right):
        self.observation_space, self.action_space, self.is_right = observations, actions, is_right

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(int(self.np_random.integers(2**31)))
        self.question = self.observation_space.sample()
        return self.question, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.question, 1.0 if self.is_right(self.question, action) else -1.0, True, False, {}


@pytest.fixture
def quiz(monkeypatch):
    monkeypatch.setattr("tlrl_embedded.tasks.gym.spaces.ROLLOUT_STEPS", 100)
    return lambda *parts: gymnasium.register("Quiz-v0", lambda: Quiz(*parts), disable_env_checker=True)


NESTED = Dict(
    {
        "arm.joint": Tuple((Discrete(2, start=-1), Box(0, 1, (2,)))),
        "lamps": MultiBinary(2),
        "seat": Dict(row=MultiDiscrete([3], start=[7])),
    }
)


@pytest.mark.parametrize("method", ["efficient", "two-layer"])
@pytest.mark.parametrize(
    ("space", "answer", "axes"),
    [
        (MultiBinary([1, 2]), lambda o: o[0, 0] ^ o[0, 1], {"x0": (0, 2), "x1": (0, 2)}),
        (MultiDiscrete([2, 3], start=[0, 5]), lambda o: o[1] == 6, {"x0": (0, 2), "x1": (5, 8)}),
        (Tuple((Discrete(3), MultiBinary(1))), lambda o: o[0] == 1, {"x0": (0, 3), "x1": (0, 2)}),
        (
            NESTED,
            lambda o: o["seat"]["row"][0] == 8,
            {"arm_joint_0": (-1, 1), "arm_joint_1_0": (0, 1), "arm_joint_1_1": (0, 1)}
            | {"lamps_0": (0, 2), "lamps_1": (0, 2), "seat_row": (7, 10)},
        ),
    ],
)
def test_composite_observations_are_named_and_learned(quiz, method, space, answer, axes):
    quiz(space, Discrete(2), lambda observation, action: action == answer(observation))
    policy = train("gym:Quiz-v0", method=method, episodes=800 if space is NESTED else 100).policy
    assert [(axis.name, (axis.low, axis.high)) for axis in policy.axes] == list(axes.items())
    assert evaluate(policy, episodes=50).success_rate >= 0.9


def test_a_range_inside_a_dict_is_set_by_its_name(quiz, tlrl, refused):
    quiz(NESTED, Discrete(2), lambda *_: True)
    assert "arm_joint_1_0, arm_joint_1_1" in refused(f"{TRAIN} gym:Quiz-v0 --set gym.ranges.lamps_0=[0,1]")
    tlrl(f"{TRAIN} gym:Quiz-v0 --episodes 1 --set gym.ranges.arm_joint_1_1=[0,7]")
    assert [axis.high for axis in Learner.load("run/policy.npz").axes[1:3]] == [1, 7]


@pytest.mark.parametrize("method", ["efficient", "two-layer"])
@pytest.mark.parametrize("space", [MultiDiscrete([10] * 20), MultiBinary(64)])
def test_many_labels_fit_in_the_tables(quiz, method, space):
    quiz(space, Discrete(4), lambda *_: True)
    learner = train("gym:Quiz-v0", method=method, episodes=1).policy.learner
    assert len({name for layer in learner.layers for name in layer.axis_names}) == space.shape[0]
    assert sum(table.nbytes for table in learner.tables) <= 2**26


@pytest.mark.parametrize(
    ("space", "levels", "best", "names"),
    [
        (Box(-2, 2, (1,)), 5, [-1], ["-2", "-1", "0", "1", "2"]),
        (Box(-0.3, 0.3, ()), 3, 0, ["-0.3", "0", "0.3"]),
        (Box(0, 1, (1,), int), 3, [1], ["0", "1"]),
        (
            Box(np.float32([0, -1]), np.float32([4, 1])),
            2,
            [4, -1],
            ["(0, -1)", "(0, 1)", "(4, -1)", "(4, 1)"],
        ),
    ],
)
def test_continuous_actions_become_a_grid(quiz, space, levels, best, names):
    quiz(Discrete(1), space, lambda _, action: np.array_equal(action, best))
    policy = train("gym:Quiz-v0", episodes=30, settings={"gym.levels": levels}).policy
    assert list(policy.actions) == names
    assert evaluate(policy, episodes=5).success_rate == 1


def test_pendulum_trains_runs_and_keeps_its_levels(tlrl, refused):
    tlrl("train gym:Pendulum-v1 --episodes 1 --set gym.max_steps=20 --out run")
    assert "20.0 steps" in tlrl("run run/policy.npz --episodes 1").stdout
    assert "keeps the gym.levels" in refused("run run/policy.npz --set gym.levels=5")


def test_success_in_blackjack_is_a_win(tlrl, rows):
    tlrl("train gym:Blackjack-v1 --episodes 200 --out run")
    assert {(row["reward"], row["success"]) for row in rows("run")} == {("-1", "0"), ("0", "0"), ("1", "1")}


@pytest.mark.parametrize(("numbers", "actions"), [(1, 2), (6, 3), (8, 4), (64, 18), (64, 4096)])
def test_the_tables_cover_every_axis_and_stay_small(numbers, actions):
    from tlrl_embedded.tasks.gym.spaces import axes_of, layers_of

    ranges = {f"x{number}": (0, 1) for number in range(numbers)}
    axes = axes_of(Endless(Box(0, 1, (numbers,)), Discrete(actions)), actions, ranges)
    learner = Learner(axes, layers_of(axes, actions), actions)
    assert {name for layer in learner.layers for name in layer.axis_names} == ranges.keys()
    assert sum(table.nbytes for table in learner.tables) <= 2**26


def test_a_resumed_run_equals_an_unbroken_one(tlrl, contents):
    tlrl(f"{TRAIN} gym:CartPole-v1 --episodes 4")
    tlrl(f"{TRAIN} gym:CartPole-v1 --episodes 9 --resume")
    tlrl("train gym:CartPole-v1 --method two-layer --episodes 9 --out unbroken")
    assert contents("run/policy.npz") == contents("unbroken/policy.npz")


def test_success_in_taxi_is_a_delivery_however_long_the_ride(tlrl, rows):
    taxi = next(name for name in gymnasium.registry if name.startswith("Taxi-"))
    tlrl(f"{TRAIN} gym:{taxi} --episodes 100")
    ended_early = [row for row in rows("run") if int(row["steps"]) < 200]
    assert any(float(row["reward"]) < 8 for row in ended_early)
    assert {row["success"] for row in ended_early} == {"1"}
    assert any(row["success"] == "0" for row in rows("run"))


def test_success_in_frozen_lake_is_the_goal_and_not_a_hole(tlrl, rows):
    tlrl("train gym:FrozenLake-v1 --method random --episodes 300 --out run")
    assert {(row["reward"], row["success"]) for row in rows("run")} == {("0", "0"), ("1", "1")}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gym:Pendulum-v1 --set gym.levels=1", "levels"),
        ("gym:CartPol-v1", "Did you mean"),
        ("gym:absent:Thing-v0", "absent"),
        ("gym:", "cannot make"),
        ("gym:a:b:c", "cannot make"),
        ("gym:CartPole-v1 --on virtual", "no robot"),
        ("gym:CartPole-v1 --on hardware", "no robot"),
        ("gym:CartPole-v1 --robot robot.toml", "no robot"),
        ("gym:CartPole-v1 --set time_limit=5", "unknown key 'time_limit'"),
        ("gym:CartPole-v1 --set follower.push=1", "`gym.`"),
        ("gym:CartPole-v1 --set gym.ranges.x4=[0,1]", "x0, x1, x2, x3"),
        ("gym:CartPole-v1 --set gym.ranges.x0=[1,0]", "less than"),
        ("gym:CartPole-v1 --method scripted", "no scripted policy"),
    ],
)
def test_what_cannot_be_learned_is_refused(refused, line, cause):
    Path("robot.toml").touch()
    assert cause in refused(f"{TRAIN} {line}")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("spaces", "cause"),
    [
        ((Box(0, 255, (84, 84, 3)),), "images"),
        ((Tuple([MultiBinary(40)] * 2),), "80 numbers"),
        ((Dict(note=Text(5)),), "Text"),
        ((Box(0, 1), MultiDiscrete([2, 2])), "MultiDiscrete"),
        ((Box(0, 1), Box(0, 1, (4,))), "4 dimensions"),
        ((Box(0, 1), Box(0, np.inf)), "no bounds"),
    ],
)
def test_other_spaces_are_refused(refused, spaces, cause):
    register(*spaces)
    assert cause in refused(f"{TRAIN} gym:Endless-v0")


def test_a_missing_gymnasium_is_named_with_its_remedy(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    assert "pip install gymnasium" in refused(f"{TRAIN} gym:CartPole-v1")
