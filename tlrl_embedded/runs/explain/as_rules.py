"""Turns a saved policy into rules, judges them, and writes them as JSON, text and C."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tlrl_embedded.learning.team import Team
from tlrl_embedded.model.files import write_atomically
from tlrl_embedded.rules.c_header import as_c_header
from tlrl_embedded.rules.rule_list import RuleList
from tlrl_embedded.rules.wording import as_text
from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.evaluation import configure_run, evaluate
from tlrl_embedded.runs.explain.distilling import Distiller
from tlrl_embedded.runs.explain.pursuit_rules import distil_walking, walking_agreement, walking_by
from tlrl_embedded.runs.explain.rule_policy import RulePolicy
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.reporter import Reporter

RUNS_A_ROUND = 3  # enough episodes to tell success rates a few points apart


class Report(NamedTuple):
    episodes: int
    agreement: float
    success_rate: float
    policy_success_rate: float
    mean_steps: float
    policy_mean_steps: float


def distil(
    path: Path, most_rules: int, options: Mapping[str, Any], reporter: Reporter
) -> tuple[RulePolicy, Report]:
    """Always in the simulator. `options` may hold the task, the seed, and the episodes to judge on."""
    policy = Policy.load(path)
    if policy.config.method == "random":
        raise ValueError("a random policy follows no rules")
    config = configure_run(policy, {**options, "on": "sim"}, None, {})
    a_round = configure_run(policy, {"task": options.get("task")}, None, {}).episodes
    with open_environment(config, policy.predictor) as environment:
        policy.check_task(environment)
        agent = policy.fixed_agent(environment)
        if isinstance(agent, Team):
            rules = distil_walking(agent, environment, config.seed, most_rules, a_round)
            agreement = walking_agreement(rules, agent, environment, config.seed, config.episodes)
            team = walking_by(rules, agent)
            distilled = RulePolicy(config, 0, policy.actions, None, team, rules=rules, upper_layer=path)
            summary = evaluate(distilled, config)
            success_rate, mean_steps = summary.success_rate, summary.mean_steps
        else:
            assert not isinstance(policy.learner, Team)
            distiller = Distiller(environment, agent.choose, policy.learner, config.seed)
            rules = distiller.distil(most_rules, RUNS_A_ROUND * a_round, reporter)
            distilled = RulePolicy(config, 0, policy.actions, policy.predictor, None, rules=rules)
            success_rate, mean_steps, agreement, *_ = distiller.judge(rules, config.episodes)
    theirs = evaluate(policy, config)
    return distilled, Report(
        config.episodes, agreement, success_rate, theirs.success_rate, mean_steps, theirs.mean_steps
    )


def save(policy: RulePolicy, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, policy.document(path.parent).as_json().encode())
    export(policy.rules, path)


def export(rules: RuleList, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text, header = exports_of(path)
    write_atomically(text, as_text(rules).encode())
    write_atomically(header, as_c_header(rules).encode())


def exports_of(path: Path) -> tuple[Path, Path]:
    """The text and the C header that go with a JSON file."""
    return path.with_suffix(".txt"), path.with_suffix(".h")
