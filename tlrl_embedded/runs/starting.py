"""The three ways to start training: from nothing, from a policy, or where a run left off."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tlrl_embedded.learning.methods import Trainable
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.runs.folder import RunFolder
from tlrl_embedded.runs.layering import configure, configure_resumed, differences, inherited
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.tasks.config import Config, parse_config


class Start(NamedTuple):
    policies: list[Policy]
    """One for each seed, ready to train."""
    notices: list[str]
    """To tell the user before anything moves."""


def new_config(options: Mapping[str, Any], robot: Path | None, settings: Mapping[str, Any]) -> Config:
    """For a run from nothing. The arguments are those of `configure`."""
    base = parse_config({"task": options["task"], "method": options.get("method")}, "the task")
    return configure(base, options, robot, settings)


def start_run(
    source: Policy | None, options: Mapping[str, Any], robot: Path | None, settings: Mapping[str, Any]
) -> Start:
    """From what `source` has learned, or else from nothing."""
    if source is None:
        policies = start_anew(new_config(options, robot, settings))
        return Start(policies, policies[0].config.cautions())
    if source.learner is None or not source.method.learns:
        raise ValueError(f"a {source.config.method} policy has learned nothing to start from")
    _check_unchanged(source.config, options, ("method",), "the `from_=` policy")
    config = configure(inherited(source.config), options, robot, settings)
    check_fit(source, config)
    config.chosen_method.check_memory(config.seeds)
    policies = [
        Policy(config, seed, source.actions, config.new_predictor(seed), _retuned(source, config, seed))
        for seed in config.seed_range
    ]
    return Start(policies, differences(source.config, config) + config.cautions())


def resume_run(
    folder: RunFolder,
    options: Mapping[str, Any],
    robot: Path | None,
    settings: Mapping[str, Any],
    warn: Callable[[str], None],
) -> Start:
    """Where the run in `folder` left off."""
    saved = folder.load(warn)
    _check_unchanged(saved[0].config, options, ("method", "on", "seed", "seeds"), str(folder.path))
    config = configure_resumed(saved[0].config, options, robot, settings)
    check_fit(saved[0], config)
    if config.episodes < (done := max(len(policy.history) for policy in saved)):
        raise ValueError(f"{folder.path} already has {done} episodes; `episodes=` is the total to reach")
    notices = differences(saved[0].config, config)
    if config.robot_file and not config.robot_file.path.is_file():
        notices.append(
            f"{config.robot_file.path} has gone, so the run keeps its limits; `robot=` names it anew"
        )
    policies = [
        Policy(
            config,
            each.seed,
            each.actions,
            each.predictor_for(config),
            _retuned(each, config, None),
            each.history,
        )
        for each in saved
    ]
    return Start(policies, notices)


def start_anew(config: Config) -> list[Policy]:
    method = config.chosen_method
    method.check_memory(config.seeds)
    policies = []
    for seed in config.seed_range:
        predictor = config.new_predictor(seed)
        if seed == config.seed:
            config = try_out(config, predictor)
        with config.simulated().open(predictor) as environment:
            learner = method.build(environment, seed, config.method_settings)
            policies.append(Policy(config, seed, tuple(environment.actions), predictor, learner))
    return policies


def try_out(config: Config, predictor: Predictor | None) -> Config:
    """Meets most mistakes in a task before a folder is made. Returns it with all its defaults written in."""
    method = config.chosen_method
    with config.simulated().open(predictor) as environment:
        settings = method.resolve(environment, config.method_settings)
        if not (config.platform.real_motors or environment.releases_gil):
            scripted = method.deliberate and not method.learns
            with environment.episode(np.random.default_rng(0)) as episode:
                observation = episode.start()
                episode.step(method.greedy(None, environment).start(observation) if scripted else 0)
        return config.with_settings({**settings, **environment.resolved})


def check_fit(policy: Policy, config: Config) -> None:
    """A policy for another robot or another task must not even open the port."""
    policy.check_settings(config)
    if config.platform.real_motors:
        with config.simulated().open(policy.predictor) as environment:
            policy.check_task(environment)


def _retuned(policy: Policy, config: Config, seed: int | None) -> Trainable | None:
    return policy.learner and policy.learner.copy(seed=seed, **config.method_settings)


def _check_unchanged(stored: Config, options: Mapping[str, Any], names: tuple[str, ...], whose: str) -> None:
    for name in names:
        if options.get(name) not in (None, getattr(stored, name)):
            raise ValueError(
                f"{whose} has {name} {getattr(stored, name)!r}, which cannot become {options[name]!r}"
            )
