"""The efficient learner repeats bit for bit, whatever is done between its steps, and refuses bad input."""

import copy
import math
import pickle

import numpy as np
import pytest

from tlrl_embedded import Axis, EfficientLearner, Layer, Learner, Symmetry

AXES = [Axis("x", -1, 1, bins=4), Axis("y", 0, 1, bins=3, unseen=-1)]
ARGUMENTS = {
    "axes": AXES,
    "layers": [Layer(["x"]), Layer(["x", "y"], bins=[2, None])],
    "actions": 3,
    "symmetry": Symmetry([2, 1, 0], flip=["x"]),
    "alpha": 0.3,
    "gamma": 0.8,
    "epsilon": 0.2,
    "optimism": 0.7,
    "trace_decay": 0.6,
    "prior": 3.0,
    "replays": 14,
    "memory": 25,
}


def new(**changes):
    return EfficientLearner(**ARGUMENTS | changes)


def play(learner, calls, between=lambda learner: None):
    """Makes the calls with these numbers. Each seventh ends an episode, in each of the three ways in turn."""
    actions = []
    for number in calls:
        point, reward = [math.sin(number), number % 5 / 4 if number % 3 else -1], math.cos(3 * number)
        if not learner.in_episode:
            actions.append(learner.start(point))
        elif number % 7 < 6:
            actions.append(learner.step(reward, point))
        elif number % 3 == 0:
            learner.terminate(reward)
        elif number % 3 == 1:
            learner.truncate(reward, point)
        else:
            learner.abandon()
        between(learner)
    return actions


def state(learner):
    """All but the random stream of `act`."""
    archive = learner.to_archive()
    archive.header["learner"]["streams"].pop()
    return archive.header, {name: array.tobytes() for name, array in archive.arrays.items()}


@pytest.mark.parametrize(
    "between",
    [
        lambda learner: learner.plan(),
        lambda learner: (learner.plan(), learner.plan()),
        lambda learner: learner.act([0.3, 0.3]),
        lambda learner: learner.values([0.3, -1]),
        lambda learner: learner.layer_values([0.3, 0.3]),
        lambda learner: learner.to_archive(),
    ],
)
def test_planning_looking_and_saving_between_steps_change_nothing(between):
    quiet, busy = new(), new()
    assert play(quiet, range(100)) == play(busy, range(100), between)
    assert state(quiet) == state(busy)


def test_step_leaves_its_planning_for_later():
    learner = new()
    play(learner, range(4))
    before = learner.tables[0].copy()
    learner.plan()
    assert (learner.tables[0] != before).any()


def reloaded(learner, folder):
    learner.save(folder / "policy.npz")
    return Learner.load(folder / "policy.npz")


@pytest.mark.parametrize("pause", [50, 130, 180], ids=["free", "searching", "with a baseline"])
def test_a_duplicate_continues_bit_for_bit_while_no_episode_has_terminated(pause):
    def go_on(learner, steps):
        return [learner.step(3 + (step > 150) * math.cos(step), [math.sin(step), 0.5]) for step in steps]

    learner = new()
    learner.start([0, 0])
    go_on(learner, range(pause))
    twin = learner.copy()
    assert go_on(twin, range(pause, 200)) == go_on(learner, range(pause, 200))
    assert state(twin) == state(learner)


@pytest.mark.parametrize("calls", [0, 1, 4, 7, 60, 63], ids="after {} calls".format)
@pytest.mark.parametrize(
    "duplicate",
    [
        reloaded,
        lambda learner, _: pickle.loads(pickle.dumps(learner)),
        lambda learner, _: copy.deepcopy(learner),
        lambda learner, _: learner.copy(),
    ],
)
def test_a_duplicate_continues_bit_for_bit(tmp_path, duplicate, calls):
    unbroken, broken = new(), new()
    play(broken, range(calls))
    twin = duplicate(broken, tmp_path)
    assert type(twin) is EfficientLearner
    assert play(unbroken, range(calls)) + play(twin, range(calls, 120)) == play(new(), range(120))
    play(unbroken, range(calls, 120))
    assert state(twin) == state(unbroken)


def test_a_copy_may_have_other_settings_but_no_less_memory_than_is_used():
    learner = new()
    play(learner, range(60))
    larger = learner.copy(memory=40, replays=20)
    assert (larger.memory, larger.replays) == (40, 20)
    assert larger.values([0.2, 0.2]).tolist() == learner.values([0.2, 0.2]).tolist()
    with pytest.raises(ValueError, match="memory cannot be less than the 25"):
        learner.copy(memory=24)


def test_a_file_from_before_lambda_returns_has_none():
    archive = new().to_archive()
    del archive.header["learner"]["trace_decay"]
    assert Learner.from_archive(archive).trace_decay == 0


def test_observe_in_mid_episode_leaves_each_move_its_own_outcome():
    axis = Axis("state", 0, 3, bins=3, discrete=True)
    learner = new(axes=[axis], layers=None, actions=1, symmetry=None, gamma=0.5, replays=600, memory=5000)
    for _ in range(200):
        learner.start([0])
        learner.observe([2], 0, -3.0, None, True)
        learner.step(0.0, [1])
        learner.observe([2], 0, -3.0, None, True)
        learner.terminate(4.0)
    assert [learner.values([at])[0] for at in range(3)] == pytest.approx([2, 4, -3], abs=0.05)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[(name, 1.5) for name in ("alpha", "gamma", "epsilon", "trace_decay")],
        *[("optimism", -1), ("prior", 0), ("prior", math.nan), ("replays", 1), ("replays", 2.5)],
        *[("memory", 1), ("memory", 10**9), ("actions", 0), ("seed", -1), ("layers", []), ("axes", "xy")],
        ("symmetry", [2, 1, 0]),
    ],
)
def test_a_bad_argument_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        new(**{name: value})


@pytest.mark.parametrize(
    "call",
    [
        lambda learner: learner.step(1e101, [0, 0]),
        lambda learner: learner.terminate(-1e101),
        lambda learner: learner.truncate(0, [math.nan, 0]),
        lambda learner: learner.observe([0, 0], 3, 0, None, True),
    ],
)
def test_a_refused_call_changes_nothing(call):
    learner, twin = new(), new()
    play(learner, range(10))
    play(twin, range(10))
    with pytest.raises(ValueError, match=r"reward|finite|action"):
        call(learner)
    assert state(learner) == state(twin)


@pytest.mark.parametrize(
    ("calls", "damage"),
    [
        *[(60, {"length": n}) for n in (-1, 24, 26, 2**40)],
        *[(60, {"cursor": n}) for n in (-1, 26, 1.5)],
        *[(60, {name: math.nan}) for name in ("moves", "reward_squares", "lowest_reward", "highest_reward")],
        *[(60, {name: -1}) for name in ("running_moves", "running_squares", "steps", "shortest_episode")],
        *[(60, {"running_mean": math.inf}), (60, {"longest_run": math.nan}), (60, {"highest_reward": -5})],
        *[(60, {"oldest": 1}), (60, {"moves": 0}), (60, {"owed": "yes"}), (0, {"reward_squares": 1})],
    ],
)
def test_a_damaged_ledger_is_refused(calls, damage):
    learner = new()
    play(learner, range(calls))
    archive = learner.to_archive()
    archive.header["learner"]["ledger"].update(damage)
    with pytest.raises(ValueError, match="damaged"):
        Learner.from_archive(archive)


def with_field(name, value):
    def damage(moments):
        moments[name][3] = value
        return moments

    return damage


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("moments", with_field("action", 3)),
        ("moments", with_field("action", -2)),
        ("moments", with_field("reward", math.inf)),
        ("moments", lambda array: array["reward"]),
        ("moments", lambda array: array[1:]),
        ("observations", lambda array: array[:, :1]),
        ("observations", lambda array: array * math.nan),
        ("visits/indices", lambda array: array + 10_000),
        ("visits/values", lambda array: -array),
        # Forgetting would take these below 0, and the fit divides by them.
        ("visits/values", lambda array: array / 2),
    ],
)
def test_a_damaged_memory_is_refused(name, damage):
    learner = new()
    play(learner, range(60))
    archive = learner.to_archive()
    archive.arrays[f"learner/{name}"] = np.array(damage(archive.arrays[f"learner/{name}"]))
    with pytest.raises(ValueError, match="damaged"):
        Learner.from_archive(archive)
