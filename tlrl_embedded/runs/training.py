"""Trains one or many seeds, with checkpoints if they have a folder."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.control.callback import CallbackList, StopRun
from tlrl_embedded.learning.episodes import Environment, Player, play_in_batches
from tlrl_embedded.learning.history import History, Result, recent_window
from tlrl_embedded.learning.streams import TRAINING_STREAM
from tlrl_embedded.platforms.base import USUAL, RunOptions
from tlrl_embedded.runs.checkpoints import Checkpoints, RobotCheckpoints
from tlrl_embedded.runs.curve import draw_curve
from tlrl_embedded.runs.episode_table import episode_columns
from tlrl_embedded.runs.folder import RunFolder
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.starting import Start
from tlrl_embedded.runs.workers import core_count, interrupt_postponed, on_cores

REPORT_SECONDS, WORKER_SECONDS = 0.1, 1.0
_WITHIN_EPISODES = "on_episode_start", "on_tick", "on_decision", "on_idle", "on_episode"


@dataclass(frozen=True)
class Run:
    """What training gives."""

    policies: list[Policy] = field(repr=False)
    """One for each seed."""
    out: Path | None
    """The folder that it was saved in, if any."""
    health: dict[str, Any] = field(repr=False)
    recorded_moves: int = 0
    """How many it first learned from recordings."""

    @property
    def policy(self) -> Policy:
        """The first seed's."""
        return self.policies[0]

    @property
    def episodes(self) -> dict[str, NDArray[Any]]:
        """The columns of episodes.csv."""
        return episode_columns({policy.seed: policy.history for policy in self.policies})


def train_policies(start: Start, folder: RunFolder | None, options: RunOptions, fresh: bool) -> Run:
    """Bring each policy to its config's episodes. However it ends, what was learned is in the folder."""
    policies, config = start.policies, start.policies[0].config
    in_real_time = config.platform.real_motors or options.arbiter is not None
    checkpoints = folder and (RobotCheckpoints if in_real_time else Checkpoints)(folder, policies)
    if checkpoints:
        options = options.with_callback(checkpoints)
    callbacks = options.callbacks
    # Opening comes first, so that a missing port or camera costs no earlier run.
    with config.open(policies[0].predictor, options) as environment, checkpoints or nullcontext():
        for policy in policies:
            policy.check_task(environment)
            policy.learner = policy.learner and policy.method.adapted(policy.learner, environment)
        for notice in start.notices:
            callbacks.on_notice(notice)
        if checkpoints:
            checkpoints.begin(environment.versions, fresh)
        try:
            with suppress(StopRun):
                callbacks.on_start(environment)
                while True:
                    callbacks.on_progress(*_progress(policies))
                    if not _play_a_round(policies, environment, options, in_real_time):
                        break
                    if checkpoints:
                        checkpoints.between_episodes()
        finally:
            with interrupt_postponed():
                health = environment.health() if len(policies) == 1 else {}
                if checkpoints:
                    checkpoints.finish(health)
                callbacks.on_end(health)
            if folder:
                draw_curve(
                    {config.method: [policy.history for policy in policies]}, config.task, folder.curve
                )
    return Run(policies, folder.path if folder else None, health)


def keep_untrained(start: Start, folder: RunFolder | None, notify: Callable[[str], None]) -> Run:
    """As a run with no episodes yet, which can be resumed."""
    for notice in start.notices:
        notify(notice)
    if folder:
        with Checkpoints(folder, start.policies) as checkpoints:
            checkpoints.begin({}, fresh=True)
    return Run(start.policies, folder.path if folder else None, {})


def play(
    policy: Policy | None,
    environment: Environment,
    player: Player,
    stream: int,
    seed: int,
    episodes: range,
    callbacks: CallbackList,
    seconds: float = math.inf,
) -> Iterator[History]:
    """The episodes in batches. Callbacks are told of each once the caller has kept its row."""
    for member in callbacks.members:
        member.policy = policy
    one_by_one = callbacks.heeds("on_episode")
    for rows in play_in_batches(environment, player, stream, seed, episodes, seconds, one_by_one):
        yield rows
        if one_by_one:
            steps, reward, success, robot_seconds = rows.item()
            callbacks.on_episode(Result(int(steps), reward, bool(success), robot_seconds))


def advance(
    policy: Policy, environment: Environment, seconds: float, callbacks: CallbackList = USUAL.callbacks
) -> Policy:
    """Play whole episodes for about `seconds`. Each has its own stream, so a resumed run repeats exactly."""
    player = policy.learner or policy.greedy(environment)
    remaining = range(len(policy.history), policy.config.episodes)
    for rows in play(
        policy, environment, player, TRAINING_STREAM, policy.seed, remaining, callbacks, seconds
    ):
        policy.record(rows)
    return policy


def _play_a_round(
    policies: list[Policy], environment: Environment, options: RunOptions, in_real_time: bool
) -> bool:
    """False if every seed had finished. Afterwards no learner is ahead of its history."""
    unfinished = [i for i, policy in enumerate(policies) if len(policy.history) < policy.config.episodes]
    if not unfinished:
        return False
    # Ctrl-C stops a real robot at once. A simulated one ends its episode, so as to learn no half of one.
    with nullcontext() if in_real_time else interrupt_postponed():
        if len(policies) == 1:
            advance(policies[0], environment, REPORT_SECONDS, options.callbacks)
        elif options.callbacks.heeds(*_WITHIN_EPISODES):
            _open_and_advance(policies[unfinished[0]], options)
        else:
            _advance_in_parallel(policies, unfinished, environment)
    return True


def _advance_in_parallel(policies: list[Policy], unfinished: list[int], environment: Environment) -> None:
    if environment.releases_gil:
        share = WORKER_SECONDS * min(1, core_count() / len(unfinished))
        jobs = [partial(advance, policies[i], environment, share) for i in unfinished]
    else:
        # A seed for each core at a time, so that Ctrl-C has little to wait for and nothing to cancel.
        unfinished = sorted(unfinished, key=lambda i: len(policies[i].history))[: core_count()]
        jobs = [partial(_open_and_advance, policies[i], USUAL) for i in unfinished]
    for policy, index in zip(on_cores(jobs, environment.releases_gil), unfinished, strict=True):
        policies[index] = policy


def _open_and_advance(policy: Policy, options: RunOptions) -> Policy:
    with policy.config.open(policy.predictor, options) as environment, interrupt_postponed():
        return advance(policy, environment, WORKER_SECONDS, options.callbacks)


def _progress(policies: Sequence[Policy]) -> tuple[int, int, float | None]:
    window = recent_window(policies[0].config.episodes)
    recent = np.concatenate([policy.history["success"][-window:] for policy in policies])
    done = sum(len(policy.history) for policy in policies)
    return done, len(policies) * policies[0].config.episodes, recent.mean() if done else None
