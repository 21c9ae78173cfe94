import runpy
from pathlib import Path

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from tlrl_embedded.tasks.guidance.task import Guidance


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Guidance", "Capture"])
def test_our_tasks_pass_the_checker_without_a_warning(name):
    with gymnasium.make(f"tlrl_embedded.gym:tlrl/{name}-v0") as env:
        check_env(env.unwrapped)


def test_an_episode_stays_in_its_space_and_ends_with_the_verdict():
    with gymnasium.make("tlrl_embedded.gym:tlrl/Guidance-v0", settings={"time_limit": 3}) as env:
        observation, _ = env.reset(seed=0)
        for step in range(1, 7):
            observation, _, terminated, truncated, info = env.step(Guidance.script(observation))
            assert observation in env.observation_space
            assert (terminated, truncated) == (False, step == 6)
        assert info == {"is_success": False}
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)


def test_the_example_learns(capsys):
    runpy.run_path(Path(__file__).parents[1] / "examples/gymnasium_loop.py")
    rates = [int(line.split("%")[0]) for line in capsys.readouterr().out.splitlines()]
    assert rates[-1] > max(rates[0], 25)
