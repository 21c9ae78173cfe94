"""The three ways to start training: from nothing, from a policy, or where a run left off."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.methods import new_learner
from tlrl_embedded.model.profile_file import load_profile
from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.config import Config, Tuning
from tlrl_embedded.runs.folder import RunFolder
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.predictor_training import train_predictor


def configure(
    base: Config, options: Mapping[str, Any], robot: Path | None, settings: Mapping[str, Any]
) -> Config:
    """Lay the command line over `base`. An option that is None was not given."""
    config = base.updated({name: value for name, value in options.items() if value is not None}, "options")
    if robot is not None:
        config = config.model_copy(update={"robot": load_profile(robot)})
    elif config.on == "hardware" and base.on != "hardware":
        raise ValueError("--on hardware needs --robot robot.toml, with your robot's port, camera and limits")
    if config.on == "hardware" and config.seeds > 1:
        raise ValueError("one robot runs one seed at a time; leave out --seeds")
    return config.with_settings(settings)


def carried_over(policy: Policy) -> Config:
    """What a new run takes from the policy it uses. Never where it ran: hardware is always asked for."""
    config = policy.config
    return Config(task=config.task, method=config.method, tuning=config.tuning, robot=config.robot)


def start_anew(config: Config) -> list[Policy]:
    _check_tuning(config)
    policies = []
    for seed in config.seed_range:
        predictor = train_predictor(config.robot, seed)
        with open_environment(config.model_copy(update={"on": "sim"}), predictor) as environment:
            settings = config.tuning.for_learner()
            learner = new_learner(config.method, environment, seed, settings) if config.learns else None
            resolved = _resolved(config, environment, learner)
            policies.append(Policy(resolved, seed, tuple(environment.actions), predictor, learner))
    return policies


def start_from(source: Policy, config: Config) -> list[Policy]:
    """A new run whose learners begin with the source's tables."""
    if source.learner is None:
        raise ValueError(f"a {source.config.method} policy has learned nothing to start from")
    _check_unchanged(source.config, config, ("task", "method"), "the --from policy")
    source.check_robot(config.robot)
    return [
        Policy(
            config, seed, source.actions, train_predictor(config.robot, seed), _retuned(source, config, seed)
        )
        for seed in config.seed_range
    ]


def resume(policies: list[Policy], config: Config, folder: RunFolder) -> list[Policy]:
    _check_unchanged(policies[0].config, config, ("task", "method", "on", "seed", "seeds"), str(folder.path))
    _check_tuning(config)
    policies[0].check_robot(config.robot)
    done = max(len(policy.history) for policy in policies)
    if config.episodes < done:
        raise ValueError(f"{folder.path} already has {done} episodes; --episodes is the total to reach")
    return [replace(policy, config=config, learner=_retuned(policy, config, None)) for policy in policies]


def _resolved(config: Config, environment: Environment, learner: Learner | None) -> Config:
    """With the method's and the task's defaults written in, so that the run's record is whole."""
    values = {name: getattr(learner, name, None) for name in Tuning.model_fields}
    return config.with_settings(values | {"time_limit": environment.time_limit})


def _check_tuning(config: Config) -> None:
    if not config.learns and (names := config.tuning.for_learner()):
        raise ValueError(
            f"the {config.method} method does not learn, so it has no {', '.join(names)} to --set"
        )


def _retuned(policy: Policy, config: Config, seed: int | None) -> Learner | None:
    return policy.learner and policy.learner.copy(seed=seed, **config.tuning.for_learner())


def _check_unchanged(old: Config, new: Config, names: tuple[str, ...], whose: str) -> None:
    for name in names:
        if getattr(old, name) != getattr(new, name):
            raise ValueError(
                f"{whose} has {name} {getattr(old, name)!r}, which cannot become {getattr(new, name)!r}"
            )
