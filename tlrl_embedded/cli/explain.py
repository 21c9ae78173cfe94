"""`tlrl explain`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tlrl_embedded.cli import options

_FOR_PICTURES = ("x", "y", "layer")
_FOR_DISTILLING = ("max_rules", "task", "episodes", "seed", "as_json")


@click.command(short_help="Show what a policy has learned, as maps or as rules.")
@click.argument("policy", type=options.POLICY)
@click.option("--x", metavar="AXIS", help="The axis across.  [default: the first layer's finest]")
@click.option("--y", metavar="AXIS", help="The axis upwards.  [default: its next finest]")
@click.option("--layer", type=click.IntRange(min=1), default=1, help="Whose dominance to draw.  [default: 1]")
@click.option("--rules", is_flag=True, help="Distil it into rules, as JSON, text and a C header.")
@click.option("--max-rules", type=click.IntRange(1, 200), default=20, help="At most.  [default: 20]")
@click.option("--task", help="The policy's task again, if it is a file.py:Class or a gym:module:ID.")
@click.option("--episodes", type=int, help="Simulated episodes to judge the rules on.  [default: as in run]")
@options.seed
@options.as_json
@click.option(
    "--out",
    type=options.Name(dir_okay=False, path_type=Path),
    help="The file to write.  [default: NAME-explained.png or NAME-rules.json beside POLICY]",
)
@options.overwrite_files
def explain(
    policy: Path,
    x: str | None,
    y: str | None,
    layer: int,
    rules: bool,
    max_rules: int,
    as_json: bool,
    out: Path | None,
    overwrite: bool,
    **given: Any,
) -> None:
    """Draw which layer of POLICY decides, and what it does, or put it into --rules.

    Rules are found and judged in the simulator, and no robot moves.
    If POLICY is their JSON file, its text and C header are written again.

    \b
    tlrl explain runs/desk/policy.npz
    tlrl explain runs/desk/policy.npz --rules
    tlrl explain runs/desk/policy-rules.json --rules --overwrite
    """
    from tlrl_embedded.experiments.explain import draw_attention, export, exports_of
    from tlrl_embedded.rules.wording import as_text
    from tlrl_embedded.runs.rule_policy import RulePolicy, holds_rules

    if holds_rules(policy):
        _refuse(_FOR_PICTURES + _FOR_DISTILLING, "is not for a file of rules; `tlrl run` judges one")
        target = _ending_in(".json", out or policy)
        options.check_free(exports_of(target), overwrite)
        edited = RulePolicy.read(policy).rules
        export(edited, target)
        click.echo(f"{as_text(edited)}\nSaved {' and '.join(map(str, exports_of(target)))}")
    elif rules:
        _refuse(_FOR_PICTURES, "is for the picture, so it cannot go with --rules")
        target = _ending_in(".json", out or policy.with_name(f"{policy.stem}-rules.json"))
        options.check_free([target, *exports_of(target)], overwrite)
        _distil(policy, max_rules, given, as_json, target)
    else:
        _refuse(_FOR_DISTILLING, "needs --rules")
        picture = _ending_in(".png", out or policy.with_name(f"{policy.stem}-explained.png"))
        options.check_free([picture], overwrite)
        attention = draw_attention(policy, x, y, layer - 1, picture)
        shown = " and ".join(side.axis.name for side in (attention.x, attention.y) if side)
        click.echo(f"Saved {picture}, over {shown}")


def _distil(policy: Path, max_rules: int, given: Mapping[str, Any], as_json: bool, target: Path) -> None:
    from tlrl_embedded.cli.progress import ProgressBar
    from tlrl_embedded.experiments import explain
    from tlrl_embedded.rules.wording import as_text

    with ProgressBar("Finding rules") as bar:
        distilled, report = explain.distil(policy, max_rules, given, bar)
    explain.save(distilled, target)
    if as_json:
        click.echo(json.dumps({"rules": len(distilled.rules), **report._asdict()}))
        return
    click.echo(
        f"{as_text(distilled.rules)}\n"
        f"In {report.episodes:,} new episodes on sim they agree with the policy "
        f"in {report.agreement:.0%} of decisions.\n"
        f"Rules:  {report.success_rate:4.0%} success, {report.mean_steps:.1f} mean steps\n"
        f"Policy: {report.policy_success_rate:4.0%} success, {report.policy_mean_steps:.1f} mean steps\n"
        f"Saved {target}, and its .txt and .h"
    )
    if report.success_rate < report.policy_success_rate - 0.05 and len(distilled.rules) == max_rules:
        click.echo("The rules fall short of the policy; a larger --max-rules may help.", err=True)


def _ending_in(suffix: str, out: Path) -> Path:
    if out.suffix.lower() != suffix:
        raise ValueError(f"--out must end in {suffix}, which {out} does not")
    return out


def _refuse(names: tuple[str, ...], why: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"{option.opts[0]} {why}.")
