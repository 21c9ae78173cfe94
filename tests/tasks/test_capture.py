import runpy
import threading
from pathlib import Path

import numpy as np
import pytest

from tlrl_embedded import Axis, Layer, Learner
from tlrl_embedded.learning.fixed import FixedAgent, RandomAgent
from tlrl_embedded.learning.methods import TwoLayer
from tlrl_embedded.tasks.capture import world as capture
from tlrl_embedded.tasks.capture.environment import CaptureEnvironment, CaptureSettings

LEFT, STAY, RIGHT = range(3)


def environment(**settings):
    return CaptureEnvironment(CaptureSettings(**settings))


def learner(**settings):
    return TwoLayer("two-layer").build(environment(), 0, settings)


def same_tables(ours, theirs):
    return all(map(np.array_equal, ours.tables, theirs.tables))


@pytest.mark.parametrize(("last", "offset", "reward"), [(LEFT, 0, 1), (STAY, -0.2, -1)])
def test_a_trial_without_noise_goes_as_worked_by_hand(last, offset, reward):
    world = environment(deviation=0, random_drift=False).new_world()
    assert world.start(0, 0) == (0, 0, 0, 0)
    observations, *rest = zip(*map(world.step, (RIGHT, STAY, STAY, last)), strict=True)
    expected = [(0, 1, 0.2, 0), (-0.2, 2, -0.2, 0.2), (0, 3, 0.2, -0.2), (offset, 4, -0.2, 0.2)]
    np.testing.assert_allclose(observations, expected, atol=1e-12)
    assert rest == [(0, 0, 0, reward), (False, False, False, True), (False,) * 4]


def test_the_first_move_is_normal_about_a_drift_of_either_sign():
    world, drifts, moves = environment().new_world(), [], []
    for episode in range(20_000):
        world.start(5, episode)
        drifts.append(world.drift)
        moves.append(world.step(STAY)[0][2])
    noise = np.subtract(moves, drifts)
    assert set(drifts) == {-0.2, 0.2}
    assert np.mean(drifts) == pytest.approx(0, abs=0.005)
    assert (noise.mean(), noise.std()) == pytest.approx((0, 0.15), abs=0.004)
    assert np.mean(abs(noise) > 0.3) == pytest.approx(0.0455, abs=0.005)


@pytest.mark.parametrize("knows_drift", [False, True])
def test_the_references_match_a_numpy_statement_of_the_task(knows_drift):
    random, moves = np.random.default_rng(0), np.array([-0.2, 0, 0.2])
    offset, drift = np.zeros(100_000), random.choice([-0.2, 0.2], 100_000)
    for _ in range(4):
        aim = offset + knows_drift * drift
        offset += random.normal(drift, 0.15) - moves[abs(aim[:, None] - moves).argmin(axis=1)]
        drift = -drift
    expected = np.mean(abs(offset) <= 0.1)
    assert environment().new_world().reference_rate(knows_drift, 100_000) == pytest.approx(
        expected, abs=0.008
    )


def test_python_agents_play_too_and_the_script_is_reference_1():
    task = environment()
    scripted, random = (
        task.play_many(agent, 0, 0, range(3000))["success"].mean()
        for agent in (FixedAgent(task.script), RandomAgent(3))
    )
    assert scripted == pytest.approx(task.new_world().reference_rate(False, 100_000), abs=0.03)
    assert random < scripted - 0.06


def test_the_native_loop_learns_what_a_python_loop_learns():
    native, stepped, world, rewards = learner(), learner(), environment().new_world(), []
    rows = native._play(world, 7, 0, 300, True)
    for episode in range(300):
        observation, reward, terminated, _ = world.step(stepped.start(world.start(7, episode)))
        while not terminated:
            observation, reward, terminated, _ = world.step(stepped.step(reward, observation))
        stepped.terminate(reward)
        rewards.append(reward)
    assert rows.tolist() == [[4, reward, reward > 0, 0] for reward in rewards]
    assert same_tables(native, stepped)


def test_interpreted_and_compiled_worlds_agree_bit_for_bit():
    source = Path(capture.__file__).with_name("world.py")
    assert Path(capture.__file__) != source
    worlds = [kind(4, 0.15, True) for kind in (runpy.run_path(source)["CaptureWorld"], capture.CaptureWorld)]
    learners = learner(), learner()
    rows = [each._play(world, 7, 0, 500, True) for each, world in zip(learners, worlds, strict=True)]
    assert np.array_equal(*rows)
    assert same_tables(*learners)
    assert list(worlds[0].observation) == list(worlds[1].observation)
    assert worlds[0].reference_rate(True, 500) == worlds[1].reference_rate(True, 500)


def test_episodes_are_the_same_however_they_are_split_and_differ_by_seed_and_stream():
    task, whole, split = environment(), learner(), learner()
    rows = task.play_many(whole, 0, 3, range(500))
    first = task.play_many(split, 0, 3, range(123))
    split = split.copy()
    assert np.array_equal(rows, np.concatenate([first, task.play_many(split, 0, 3, range(123, 500))]))
    assert same_tables(whole, split)
    for stream, seed in ((1, 3), (0, 4)):
        assert not np.array_equal(rows, task.play_many(learner(), stream, seed, range(500)))


def test_greedy_play_uses_what_was_learned_and_changes_nothing():
    task, trained = environment(), learner()
    task.play_many(trained, 0, 0, range(30_000))
    before = trained.copy()
    assert task.play_many(FixedAgent(trained.act), 1, 0, range(10_000))["success"].mean() > 0.33
    assert same_tables(trained, before)


def test_a_learner_that_does_not_fit_or_is_mid_episode_is_refused():
    with pytest.raises(ValueError, match="1 axes"):
        environment().play_many(Learner([Axis("x", 0, 1, 2)], [Layer(["x"])], 3), 0, 0, range(1))
    busy = learner()
    busy.start([0] * 4)
    with pytest.raises(RuntimeError, match="during an episode"):
        environment().play_many(busy, 0, 0, range(1))


def test_calls_from_another_thread_are_refused_while_the_loop_runs():
    inside, leave = threading.Event(), threading.Event()

    class Paused(runpy.run_path(Path(capture.__file__).with_name("world.py"))["CaptureWorld"]):
        def move(self, action):
            inside.set()
            leave.wait(10)
            super().move(action)

    playing, undisturbed, world, here = learner(), learner(), Paused(4, 0.15, True), [0] * 4
    thread = threading.Thread(target=playing._play, args=(world, 7, 0, 20, True))
    thread.start()
    assert inside.wait(10)
    for call in (
        lambda: playing.start(here),
        lambda: playing.step(1, here),
        lambda: playing.terminate(1),
        lambda: playing.truncate(1, here),
        lambda: playing.act(here),
        lambda: playing.values(here),
        lambda: playing.layer_values(here),
        lambda: playing.observe(here, 0, 1, here, False),
        lambda: environment().play_many(playing, 0, 0, range(1)),
        lambda: undisturbed._play(world, 7, 0, 1, True),
        playing.abandon,
        playing.plan,
        playing.copy,
    ):
        with pytest.raises(RuntimeError, match="another thread"):
            call()
    leave.set()
    thread.join()
    undisturbed._play(environment().new_world(), 7, 0, 20, True)
    assert same_tables(playing, undisturbed)
