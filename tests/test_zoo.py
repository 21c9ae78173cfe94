import runpy
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

if sys.version_info >= (3, 15):
    pytest.skip("PettingZoo has no release for this Python", allow_module_level=True)

from pettingzoo import test as checks

from tlrl_embedded import zoo

STAY = 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{"max_steps": 40}, {"size": 4, "hunters": 3, "targets": 3}])
def test_both_interfaces_pass_pettingzoos_checks_without_a_warning(settings):
    checks.parallel_api_test(zoo.parallel_env(**settings), 100)
    checks.api_test(zoo.env(**settings), 100)
    checks.parallel_seed_test(lambda: zoo.parallel_env(**settings), 50)
    checks.seed_test(lambda: zoo.env(**settings), 50)
    checks.state_test(zoo.env(**settings), zoo.parallel_env(**settings))


def test_a_seed_repeats_a_trial_and_only_a_seed_moves_the_hunters():
    env = zoo.parallel_env()
    env.reset(seed=3)
    first = env.state()
    env.step(dict.fromkeys(env.agents, 0))
    moved = env.state()
    observations, _ = env.reset()
    assert moved[:4].tolist() == env.state()[:4].tolist() != first[:4].tolist()
    assert observations["hunter_2"].tolist() == env.state()[[2, 0, 1, 3, 4, 5]].tolist()
    env.reset(seed=3)
    assert env.state().tolist() == first.tolist()


def test_a_capture_pays_every_hunter_and_ends_the_trial():
    env = zoo.parallel_env(size=2, hunters=3, targets=1, rewards=[7], render_mode="rgb_array")
    env.reset(seed=0)
    _, rewards, terminations, truncations, infos = env.step(dict.fromkeys(env.agents, STAY))
    assert list(rewards.values()) == [7, 7, 7]
    assert (set(terminations.values()), set(truncations.values())) == ({True}, {False})
    assert infos["hunter_1"] == {"is_success": True}
    red, green, blue = env.render()[tuple(env.state()[3, ::-1] * 210 + (160, 105))]
    assert green > max(red, blue)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step({})


@pytest.mark.parametrize("move", [5, -1, 1.5, "up", None, [1], np.nan])
def test_a_bad_move_is_refused_and_moves_nothing(move):
    env = zoo.parallel_env()
    env.reset(seed=0)
    before = env.state().tolist()
    with pytest.raises(ValueError, match="move"):
        env.step({**dict.fromkeys(env.agents, 0), "hunter_3": move})
    with pytest.raises(ValueError, match="hunter_3"):
        env.step({"hunter_0": 0})
    assert env.state().tolist() == before


@pytest.mark.parametrize("settings", [{"size": 1}, {"sidestep": True}, {"render_mode": "human"}])
def test_a_bad_setting_is_refused_by_name(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        zoo.parallel_env(**settings)


def test_the_example_catches_the_safe_target(capsys):
    runpy.run_path(Path(__file__).parents[1] / "examples/pettingzoo_loop.py")
    assert int(capsys.readouterr().out.split("%")[0]) > 90
