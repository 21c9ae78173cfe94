"""Trains one or many seeds into a run folder, with checkpoints."""

import os
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from functools import partial

import numpy as np

from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.model.choices import REAL_MOTORS
from tlrl_embedded.runs.batches import play_in_batches
from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.interrupts import children_deaf_to_ctrl_c, exit_with_parent, interrupt_postponed
from tlrl_embedded.runs.pictures.curve import draw_curve, recent_window
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.saving.checkpoints import Checkpoints, RobotCheckpoints
from tlrl_embedded.runs.saving.folder import RunFolder
from tlrl_embedded.runs.streams import TRAINING_STREAM

REPORT_SECONDS, WORKER_SECONDS = 0.1, 1.0


def train(
    policies: list[Policy],
    folder: RunFolder,
    conditions: Conditions,
    fresh: bool,
    notices: Sequence[str] = (),
) -> None:
    """Bring each policy to its config's episodes. However it ends, what was learned is in the folder."""
    config, reporter = policies[0].config, conditions.reporter
    # Opening comes first, so that a missing port or camera costs no earlier run.
    with open_environment(config, policies[0].predictor, conditions) as environment:
        for policy in policies:
            policy.check_task(environment)
        for notice in notices:
            reporter.notice(notice)
        kind = RobotCheckpoints if _in_real_time(policies[0], environment) else Checkpoints
        with kind(folder, policies) as checkpoints:
            checkpoints.begin(environment.firmware, fresh)
            if isinstance(checkpoints, RobotCheckpoints):
                environment.idle = checkpoints.while_driving
            try:
                reporter.progress(*_progress(policies))
                with closing(_rounds(policies, environment)) as rounds:
                    for _ in rounds:
                        reporter.progress(*_progress(policies))
                        checkpoints.between_episodes()
            finally:
                with interrupt_postponed():
                    try:
                        folder.boot_permit.withdraw()
                    finally:
                        checkpoints.finish()
                    if len(policies) == 1 and (health := environment.health()):
                        folder.save_health(health)
                        reporter.report(health)
                draw_curve(
                    {config.method: [policy.history for policy in policies]}, config.task, folder.curve
                )


def advance(policy: Policy, environment: Environment, seconds: float) -> None:
    """Play whole episodes for about `seconds`. Each has its own stream, so a resumed run repeats exactly."""
    agent = policy.learner or policy.fixed_agent(environment)
    remaining = range(len(policy.history), policy.config.episodes)
    batches = [policy.history]
    try:
        for rows in play_in_batches(environment, agent, TRAINING_STREAM, policy.seed, remaining, seconds):
            batches.append(rows)
    finally:
        policy.history = np.concatenate(batches)


def _in_real_time(policy: Policy, environment: Environment) -> bool:
    return policy.config.on in REAL_MOTORS or environment.live


def _rounds(policies: list[Policy], environment: Environment) -> Generator[None]:
    if len(policies) == 1:
        return _rounds_here(policies[0], environment)
    if environment.releases_gil:
        return _rounds_in_threads(policies, environment)
    return _rounds_in_workers(policies)


def _rounds_here(policy: Policy, environment: Environment) -> Generator[None]:
    while len(policy.history) < policy.config.episodes:
        # Ctrl-C stops a real robot at once. A simulated one ends its episode, so as to learn no half of one.
        with nullcontext() if _in_real_time(policy, environment) else interrupt_postponed():
            advance(policy, environment, REPORT_SECONDS)
        yield


def _rounds_in_threads(policies: list[Policy], environment: Environment) -> Generator[None]:
    """No thread is at work at a yield, so a checkpoint never meets a learner that is ahead of its history."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while unfinished := [p for p in policies if len(p.history) < p.config.episodes]:
            share = WORKER_SECONDS * min(1, (os.cpu_count() or 1) / len(unfinished))
            with interrupt_postponed():
                list(pool.map(partial(advance, environment=environment, seconds=share), unfinished))
            yield


def _rounds_in_workers(policies: list[Policy]) -> Generator[None]:
    from joblib import Parallel, cpu_count, delayed

    with Parallel(
        n_jobs=-1,
        return_as="generator",
        max_nbytes=None,
        initializer=exit_with_parent,
        initargs=(os.getpid(),),
    ) as parallel:
        while unfinished := [i for i, p in enumerate(policies) if len(p.history) < p.config.episodes]:
            # A seed for each core at a time, so that Ctrl-C has little to wait for and nothing to cancel.
            behind = sorted(unfinished, key=lambda i: len(policies[i].history))[: cpu_count()]
            with interrupt_postponed():
                with children_deaf_to_ctrl_c():
                    advanced = parallel(delayed(_advance_in_worker)(policies[i]) for i in behind)
                for policy, index in zip(advanced, behind, strict=True):
                    policies[index] = policy
            yield


def _advance_in_worker(policy: Policy) -> Policy:
    with open_environment(policy.config, policy.predictor) as environment, interrupt_postponed():
        advance(policy, environment, WORKER_SECONDS)
    return policy


def _progress(policies: Sequence[Policy]) -> tuple[int, int, float | None]:
    window = recent_window(policies[0].config.episodes)
    recent = np.concatenate([policy.history[-window:, 2] for policy in policies])
    done = sum(len(policy.history) for policy in policies)
    return done, len(policies) * policies[0].config.episodes, recent.mean() if done else None
