"""The three ways to start training: from nothing, from a policy, or where a run left off."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.team import Team
from tlrl_embedded.learning.team_layers import table_sizes
from tlrl_embedded.model.choices import DEFAULT_METHOD, REAL_MOTORS
from tlrl_embedded.runs.catalogue import new_predictor, new_trainee, open_environment
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.explain.rule_policy import holds_rules
from tlrl_embedded.runs.layering import configure, configure_resumed, differences, inherited
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.saving.folder import RunFolder


class Start(NamedTuple):
    policies: list[Policy]
    """One for each seed, ready to train."""
    notices: list[str]
    """To tell the user before anything moves."""


def start_run(
    source: Path | None, options: Mapping[str, Any], robot: Path | None, settings: Mapping[str, Any]
) -> Start:
    """From the policy in `source`, or else from nothing. The other arguments are those of `configure`."""
    if source is None:
        method = options.get("method") or DEFAULT_METHOD
        base = Config.parse({"task": options["task"], "method": method}, "TASK")
        return Start(start_anew(configure(base, options, robot, settings)), [])
    if holds_rules(source):
        raise ValueError(f"{source} holds rules, which cannot learn; start --from a policy.npz")
    policy = Policy.load(source)
    config = configure(inherited(policy.config), options, robot, settings)
    return Start(start_from(policy, config), differences(policy.config, config))


def resume_run(
    folder: RunFolder,
    options: Mapping[str, Any],
    robot: Path | None,
    settings: Mapping[str, Any],
    warn: Callable[[str], None],
) -> Start:
    """Where the run in `folder` left off."""
    saved = folder.load(warn)
    config = configure_resumed(saved[0].config, options, robot, settings)
    notices = differences(saved[0].config, config)
    if config.robot_file and not config.robot_file.path.is_file():
        notices.append(
            f"{config.robot_file.path} has gone, so the run keeps its limits; --robot names it anew"
        )
    return Start(resume(saved, config, folder), notices)


def start_anew(config: Config) -> list[Policy]:
    _check_tuning(config)
    _check_memory(config)
    policies = []
    for seed in config.seed_range:
        predictor = new_predictor(config, seed)
        with open_environment(config.model_copy(update={"on": "sim"}), predictor) as environment:
            learner = new_trainee(config, environment, seed)
            if seed == config.seed and config.on not in REAL_MOTORS and not environment.releases_gil:
                _try_a_step(environment, config)
            config = _resolved(config, environment, learner)
            policies.append(Policy(config, seed, tuple(environment.actions), predictor, learner))
    return policies


def start_from(source: Policy, config: Config) -> list[Policy]:
    """A new run whose learners begin with the source's tables."""
    if not source.config.learns:
        raise ValueError(f"a {source.config.method} policy has learned nothing to start from")
    _check_unchanged(source.config, config, ("method",), "the --from policy")
    check_fit(source, config)
    _check_memory(config)
    return [
        Policy(config, seed, source.actions, new_predictor(config, seed), _retuned(source, config, seed))
        for seed in config.seed_range
    ]


def resume(policies: list[Policy], config: Config, folder: RunFolder) -> list[Policy]:
    _check_unchanged(policies[0].config, config, ("method", "on", "seed", "seeds"), str(folder.path))
    _check_tuning(config)
    check_fit(policies[0], config)
    done = max(len(policy.history) for policy in policies)
    if config.episodes < done:
        raise ValueError(f"{folder.path} already has {done} episodes; --episodes is the total to reach")
    return [
        replace(
            policy,
            config=config,
            predictor=policy.predictor_for(config),
            learner=_retuned(policy, config, None),
        )
        for policy in policies
    ]


def check_fit(policy: Policy, config: Config) -> None:
    """A policy for another robot or another task must not even open the port."""
    policy.check_settings(config)
    if config.on in REAL_MOTORS:
        with open_environment(config.model_copy(update={"on": "sim"}), policy.predictor) as environment:
            policy.check_task(environment)


def _try_a_step(environment: Environment, config: Config) -> None:
    """Most mistakes in a task show at once. Meet them before a folder is made, or a run overwritten."""
    with environment.episode(np.random.default_rng(0)) as episode:
        observation = episode.start()
        episode.step(environment.script(observation) if config.method == "scripted" else 0)


def _resolved(config: Config, environment: Environment, learner: Learner | Team | None) -> Config:
    """With the method's and the task's defaults written in, so that the run's record is whole."""
    return config.with_settings({**(learner.tuning if learner else {}), **environment.resolved})


def _check_tuning(config: Config) -> None:
    if not config.learns and (names := config.tuning.for_learner()):
        raise ValueError(
            f"the {config.method} method does not learn, so it has no {', '.join(names)} to --set"
        )


def _check_memory(config: Config) -> None:
    if config.pursuit is not None:
        table_sizes(config.method, config.pursuit, config.seeds)


def _retuned(policy: Policy, config: Config, seed: int | None) -> Learner | Team | None:
    return policy.learner and policy.learner.copy(seed=seed, **config.tuning.for_learner())


def _check_unchanged(old: Config, new: Config, names: tuple[str, ...], whose: str) -> None:
    for name in names:
        if getattr(old, name) != getattr(new, name):
            raise ValueError(
                f"{whose} has {name} {getattr(old, name)!r}, which cannot become {getattr(new, name)!r}"
            )
