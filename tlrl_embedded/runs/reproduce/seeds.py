"""Trains many seeds from nothing, and keeps only their results, attention maps and films."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from joblib import delayed
from numpy.typing import NDArray

from tlrl_embedded.learning.attention import Attention, map_attention
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.environments.pursuit import PursuitEnvironment
from tlrl_embedded.runs.environments.pursuit_teams import new_team, train_teacher
from tlrl_embedded.runs.reproduce.pursuit_film import Film, typical_trial
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.streams import TRAINING_STREAM
from tlrl_embedded.runs.workers import on_cores

MAPPED_SEEDS = 4
EARLY_SHARE = 20


class Trained(NamedTuple):
    history: NDArray[np.float32]
    attention: dict[int, Attention]
    """By the episodes played so far. Empty but for the first seeds of a method that has several layers."""
    film: Film | None = None
    """For the first seed of a team."""


def train_seeds(configs: Sequence[Config]) -> Iterator[dict[str, Trained]]:
    """Results by method, and each method's seeds in order. They learn just what `tlrl train` would."""
    seeds = configs[0].seed_range
    if configs[0].pursuit:
        jobs = [delayed(_train_teams)(group, seed) for group in _sharing_teachers(configs) for seed in seeds]
    else:
        jobs = [delayed(_train)(config, seed) for config in configs for seed in seeds]
    return on_cores(jobs, releases_gil=bool(configs[0].capture or configs[0].pursuit))


def _train(config: Config, seed: int) -> dict[str, Trained]:
    [policy] = start_anew(config.model_copy(update={"seed": seed, "seeds": 1}))
    learner = policy.learner
    assert isinstance(learner, Learner)
    early = max(config.episodes // EARLY_SHARE, 1)
    rows, attention = [], {}
    with open_environment(policy.config, policy.predictor) as environment:
        for episodes in (range(early), range(early, config.episodes)):
            rows.append(environment.play_many(learner, TRAINING_STREAM, seed, episodes))
            if len(learner.layers) > 1 and seed < config.seed + MAPPED_SEEDS:
                attention[episodes.stop] = map_attention(learner)
    return {config.method: Trained(np.concatenate(rows, dtype=np.float32), attention)}


def _sharing_teachers(configs: Sequence[Config]) -> list[list[Config]]:
    """hmrl-rules learns from an hmrl team, so the two make one job."""
    pair = [config for method in ("hmrl", "hmrl-rules") for config in configs if config.method == method]
    return [pair] * bool(pair) + [[config] for config in configs if config not in pair]


def _train_teams(configs: Sequence[Config], seed: int) -> dict[str, Trained]:
    trained, teacher = {}, None
    for config in configs:
        assert config.pursuit is not None
        environment, tuning = PursuitEnvironment(config.pursuit), config.tuning.for_learner()
        if config.method == "hmrl" and config.episodes == config.pursuit.teacher_trials:
            teacher, rows = train_teacher(environment, seed, tuning)
            team = teacher
        else:
            team = new_team(config.method, environment, seed, tuning, teacher)
            rows = environment.play_many(team, TRAINING_STREAM, seed, range(config.episodes))
        film = typical_trial(environment, team, seed) if seed == config.seed else None
        trained[str(config.method)] = Trained(rows.astype(np.float32), {}, film)
    return trained
