"""What each of the paper's experiments runs and reports."""

from collections.abc import Callable
from typing import NamedTuple

from tlrl_embedded.learning.methods import new_learner
from tlrl_embedded.runs.capture import CaptureEnvironment
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.evaluation import evaluate
from tlrl_embedded.runs.starting import start_anew

PAPER_METHODS = ("two-layer", "sarsa1", "sarsa2")
CAPTURE_REFERENCE_STEPS = 2_000_000
GUIDANCE_REFERENCE_EPISODES = 200


class Experiment(NamedTuple):
    methods: tuple[str, ...]
    seeds: int
    episodes: int
    spans: tuple[tuple[int, int], ...]
    """The first and last episode of each column of the table, beside the last tenth and the whole run."""
    references: Callable[[Config], dict[str, float]]
    """The success rates of policies that do not learn."""


def _capture_references(config: Config) -> dict[str, float]:
    assert config.capture is not None
    environment = CaptureEnvironment(config.capture)
    episodes = CAPTURE_REFERENCE_STEPS // config.capture.steps
    world = environment.new_world()
    # A learner that always explores is the random policy, at the native loop's speed.
    explorer = new_learner("sarsa1", environment, config.seed, {"epsilon": 1})
    return {
        "Reference 2": world.reference_rate(True, episodes),
        "Reference 1": world.reference_rate(False, episodes),
        "random": environment.play_many(explorer, 0, config.seed, range(episodes))[:, 2].mean(),
    }


def _guidance_references(config: Config) -> dict[str, float]:
    episodes = min(GUIDANCE_REFERENCE_EPISODES, config.seeds * config.episodes)
    tuning = {"time_limit": config.tuning.time_limit}
    rates = {}
    for method in ("scripted", "random"):
        fixed = config.updated({"method": method, "seeds": 1, "episodes": episodes, "tuning": tuning}, method)
        rates[method] = evaluate(start_anew(fixed)[0], fixed).success_rate
    return rates


EXPERIMENTS = {
    "capture": Experiment(
        PAPER_METHODS, 100, 20_000, ((301, 500), (1, 2000), (4001, 5000), (8001, 10_000)), _capture_references
    ),
    "guidance": Experiment(
        (*PAPER_METHODS, "efficient"),
        20,
        2000,
        ((51, 100), (101, 200), (201, 500), (501, 1000)),
        _guidance_references,
    ),
}
