"""`train` and `evaluate` from Python, against the commands and against hand-worked runs."""

import csv
import json
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from click.testing import CliRunner

from tlrl_embedded import Callback, Learner, Policy, StopRun, evaluate, train
from tlrl_embedded.cli.main import tlrl
from tlrl_embedded.toolkit import FAILED, Axis, Layer, Pose, Scene, Task


class Count(Task):
    """It ends at its `steps`th action, and pays `pay` for each."""

    axes = (Axis("count", 0, 9, bins=9),)
    layers = (Layer(["count"]),)
    actions = ("wait", "turn left")
    steps, pay, fails, label = 3, 1.0, False, "none"
    _count = 0

    def observe(self):
        return (self._count,)

    def judge(self):
        self._count += 1
        return self.pay, self._count == self.steps and (FAILED if self.fails else True)

    @classmethod
    def script(cls, observation):
        return int(cls.label == "12")


class FacingTheWall(Scene):
    def place(self):
        return Pose(0.4, 0, 0, 0), Pose(-0.4, 0, 0, 0)


class AlwaysWon(FacingTheWall):
    def succeeded(self):
        return True


class Push(Count):
    actions, scene, time_limit = ("forward",), FacingTheWall, 4.0

    def judge(self):
        return float(self.blocked), self.fails and self.blocked and FAILED


class Crash(Push):
    scene = AlwaysWon


class Log(Callback):
    def __init__(self):
        self.results, self.actions, self.notices, self.ticks, self.ends = [], [], [], 0, 0

    def on_tick(self, tick):
        self.ticks += 1

    def on_decision(self, decision):
        self.actions.append(decision.action)

    def on_episode(self, result):
        self.results.append((self.policy.seed, len(self.policy.history), result))

    def on_notice(self, message):
        self.notices.append(message)

    def on_end(self, health):
        self.ends += 1


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tlrl_embedded.runs.training.draw_curve", lambda *_: None)


def command(line, status=0):
    result = CliRunner().invoke(tlrl, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def contents(path):
    with np.load(path) as file:
        return {name: file[name].tobytes() for name in file}


@pytest.mark.parametrize(
    ("task", "key", "value"),
    [("approach", "partner.kind", "shy"), ("pursuit", "pursuit.size", 5), ("gym:CartPole-v1", "gamma", 0.9)],
)
def test_the_result_is_the_commands_bit_for_bit(task, key, value):
    run = train(task, episodes=4, seed=2, settings={key: value})
    assert not list(Path().iterdir())
    run.policy.save("policy.npz")
    command(f"train {task} --episodes 4 --seed 2 --set {key}={value} --out run")
    assert contents("policy.npz") == contents("run/policy.npz")
    rows = list(csv.DictReader(Path("run/episodes.csv").read_text().splitlines()))
    assert list(run.episodes) == list(rows[0])
    for name, column in run.episodes.items():
        assert column.astype(float) == pytest.approx([float(row[name]) for row in rows], abs=5e-4)
    printed = json.loads(command("run run --episodes 3 --json").stdout)
    for policy in run.policy, "run", Path("policy.npz"):
        result = evaluate(policy, episodes=3)
        assert {name: getattr(result, name) for name in printed} == printed


def test_a_run_goes_on_from_a_policy_or_a_folder():
    whole = train("capture", episodes=60)
    half = train("capture", episodes=30, out="run")
    resumed = train("capture", episodes=60, out="run", resume=True)
    np.testing.assert_array_equal(resumed.policy.history, whole.policy.history)
    known = half.policy.learner.values([0, 0, 0, 0])
    onward = train("capture", episodes=5, from_=half.policy)
    assert (onward.policy.learner.values([0, 0, 0, 0]) != known).any()
    assert (half.policy.learner.values([0, 0, 0, 0]) == known).all()


def test_a_callback_is_told_of_every_tick_decision_and_episode():
    train(Count, episodes=2, seeds=2, callbacks=[log := Log()])
    assert log.results == [(seed, n, (3, 3.0, True, pytest.approx(1.5))) for seed in (0, 1) for n in (1, 2)]
    assert [action is None for action in log.actions] == [False, False, False, True] * 4
    assert (log.ticks, log.ends) == (4 * (1 + 3 * 15), 1)


@pytest.mark.parametrize("task", [Count, "capture", "pursuit", "gym:CartPole-v1"])
def test_a_callback_ends_a_run_which_is_saved(task):
    class Enough(Log):
        def on_episode(self, result):
            super().on_episode(result)
            if len(self.results) == 7:
                raise StopRun

    run = train(task, episodes=500, out="run", callbacks=[Enough()])
    assert len(run.episodes["success"]) == len(Policy.load("run/policy.npz").history) == 7
    assert evaluate(run.policy, episodes=50, callbacks=[Enough()]).episodes == 7


def test_a_callback_ends_a_run_in_mid_episode_with_the_motors_off():
    class Now(Callback):
        def on_start(self, environment):
            self.platform = environment.platform

        def on_tick(self, tick):
            if tick.command is not None:
                raise StopRun

    assert not len(train(Push, callbacks=[now := Now()]).episodes["steps"])
    assert now.platform.scene.world.robot.left.duty == 0


def test_a_task_class_trains_in_workers_and_in_a_thread():
    class Local(Task):
        axes, layers = (Axis("x", 0, 1, bins=1),), (Layer(["x"]),)

        def observe(self):
            return (0,)

        def judge(self):
            return 2.0, True

    runs = []
    thread = threading.Thread(target=lambda: runs.append(train(Local, episodes=2, seeds=2)))
    thread.start()
    thread.join()
    assert runs[0].episodes["reward"].tolist() == [2.0] * 4
    assert runs[0].episodes["seed"].tolist() == [0, 0, 1, 1]


def test_a_stored_policy_runs_its_class_only_when_it_is_named():
    train(Count, episodes=1, settings={"task.steps": 5}, out="run")
    with pytest.raises(ValueError, match="`task="):
        evaluate("run")
    assert evaluate("run", task=Count, episodes=1).mean_steps == 5
    with pytest.raises(ValueError, match="cannot become"):
        evaluate("run", task=Push)


def test_a_tasks_parameters_are_set_stored_and_swept():
    settings = {"task.steps": 2, "task.pay": 4, "task.label": 12}
    run = train(Count, method="scripted", episodes=1, settings=settings, callbacks=[log := Log()])
    assert (run.episodes["reward"].tolist(), log.actions) == ([8], [1, 1, None])
    assert (Count.steps, Count.pay) == (3, 1.0)
    assert evaluate(run.policy, episodes=1, settings={"task.steps": 4}).mean_reward == 16
    command(
        f"sweep {__file__}:Count --vary task.pay=1,5 --episodes 1 --seeds 1 --jobs 1 --rank reward --out s"
    )
    rows = csv.DictReader(Path("s/ranking.csv").read_text().splitlines())
    assert [(row["task.pay"], row["reward"]) for row in rows] == [("5", "15"), ("1", "3")]


def test_failing_ends_an_episode_as_no_success_whatever_the_scene_says():
    for task in Count, Crash:
        episodes = train(task, episodes=1, settings={"task.fails": True}).episodes
        assert not episodes["success"][0]
        assert episodes["steps"][0] <= 3


def test_the_task_and_the_user_are_told_when_the_reflex_overrides():
    # The wall is 15 cm off, and an action goes 7.5 cm: the second is the first to be cut short.
    run = train(Push, episodes=1, callbacks=[log := Log()])
    assert run.episodes["reward"].tolist() == [7]
    assert ["The reflex overrode 88% of the actions" in notice for notice in log.notices] == [True]
    train(Count, episodes=1, callbacks=[log := Log()])
    assert not log.notices


@pytest.mark.parametrize(
    ("keywords", "in_python", "options", "in_the_shell"),
    [
        ({"on": "hardware"}, 'needs `robot="robot.toml"`', "--on hardware", "needs --robot robot.toml"),
        ({"resume": True}, "leave out `resume=True`", "--resume", "leave out --resume"),
        ({"record_mb": 5}, "`record_mb=` is", "--record-mb 5", "--record-mb is"),
        (
            {"break_": "wheel", "seeds": 2},
            "`break_=` is for one",
            "--break wheel --seeds 2",
            "--break is for one",
        ),
        ({"settings": {"gama": 1}}, "`settings=`: unknown key 'gama'", "--set gama=1", "--set: unknown key"),
        (
            {"settings": {"task.stepz": 1}},
            "did you mean 'steps'",
            "--set task.stepz=1",
            "did you mean 'steps'",
        ),
        (
            {"settings": {"task.fails": 1}},
            "must be true or false",
            "--set task.fails=1",
            "must be true or false",
        ),
        (
            {"settings": {"task.target": "ball"}},
            "no eye here reports",
            "--set task.target=ball",
            "no eye here",
        ),
    ],
)
def test_errors_name_keywords_in_python_and_options_in_the_shell(keywords, in_python, options, in_the_shell):
    with pytest.raises(ValueError, match=in_python) as error:
        train(Count, out="run", **keywords)
    assert "--" not in str(error.value)
    message = command(f"train {__file__}:Count {options} --out run", status=2).stderr
    assert in_the_shell in message
    assert "`" not in message


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"episode": 3}, "unknown key 'episode'"),
        ({"callbacks": [print]}, "callbacks.0"),
        ({"settings": ["gamma=1"]}, "must be a dict"),
        ({"resume": True}, "needs `out=`"),
        ({"on": "virtaul"}, "did you mean 'virtual'"),
        ({"on": "hardware", "robot": "robot.toml"}, "add `yes=True`"),
        ({"on": "bench", "robot": "robot.toml"}, "add `wheels_up=True`"),
    ],
)
def test_bad_keywords_are_refused_before_anything_is_opened(keywords, cause):
    Path("robot.toml").write_text('[board]\nport = "/dev/no-such-port"')
    with pytest.raises(ValueError, match=cause):
        train("guidance", **keywords)
    assert not Path("runs").exists()


def test_a_learner_from_a_gymnasium_loop_runs_on_the_robot():
    Path("robot.toml").write_text("[wheels]\ncruise_speed = 0.1")
    env = gymnasium.make(
        "tlrl_embedded.gym:tlrl/Task-v0",
        task=Count,
        robot="robot.toml",
        settings={"task.pay": 2},
        render_mode=None,
    )
    learner = Learner(env.unwrapped.axes, env.unwrapped.layers, env.action_space.n, epsilon=1)
    for seed in range(20):
        action, over = learner.start(env.reset(seed=seed)[0]), False
        while not over:
            observation, reward, over, _, _ = env.step(action)
            action = (
                learner.terminate(reward * action) if over else learner.step(reward * action, observation)
            )
    env.unwrapped.policy(learner).save("policy.npz")
    assert Policy.load("policy.npz").config.robot.wheels.cruise_speed == 0.1
    assert (
        evaluate("policy.npz", task=Count, on="virtual", episodes=1, callbacks=[log := Log()]).mean_reward
        == 6
    )
    assert log.actions == [1, 1, 1, None]
    assert evaluate(learner, task=Count, episodes=1).mean_reward == 3
    learner.save("bare.npz")
    assert "100% success" in command(f"run bare.npz --task {__file__}:Count --episodes 1").stdout
    with pytest.raises(ValueError, match="2 actions"):
        evaluate(learner, task="guidance")


def test_a_gymnasium_face_shows_the_world_from_above_beside_the_camera():
    env = gymnasium.make("tlrl_embedded.gym:tlrl/Guidance-v0", render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    env.step(4)
    assert (before.shape, before.dtype) == ((300, 700, 3), np.uint8)
    assert (env.render() != before).any()
    assert gymnasium.make("tlrl_embedded.gym:tlrl/Capture-v0", render_mode=None).render_mode is None
