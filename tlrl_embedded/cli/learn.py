"""`tlrl demo`, `train` and `run`."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

from tlrl_embedded.cli import options
from tlrl_embedded.model.choices import DEFAULT_METHOD, METHODS
from tlrl_embedded.runs.dashboard.site import Site

DEMO_TRIALS, DEMO_FILMED = 10, 3  # episodes


@click.command()
@click.option("--out", type=options.FOLDER, help="Where to write.  [default: a new folder in runs/]")
@options.seed
@options.overwrite
@click.pass_context
def demo(context: click.Context, out: Path | None, seed: int | None, overwrite: bool) -> None:
    """Learn guidance, then show the result on the virtual robot.

    Writes a learning curve and an animation. It needs no hardware.
    """
    from tlrl_embedded.model.files import refuse_to_replace
    from tlrl_embedded.runs.pictures.filming import film
    from tlrl_embedded.runs.policy import Policy
    from tlrl_embedded.runs.saving.folder import RunFolder
    from tlrl_embedded.runs.time_to_90 import time_to_90

    folder = RunFolder(out) if out else RunFolder.unused(Path("runs/demo"))
    animation = folder.path / "guidance.gif"
    if not folder.holds_run():
        refuse_to_replace([animation], "demo")
    options.check_free([animation], overwrite)
    context.invoke(train, task="guidance", seed=seed, out=folder.path, overwrite=overwrite, settings={})
    context.invoke(run, policy=folder.policy, on="virtual", episodes=DEMO_TRIALS, seed=seed, settings={})
    policy = Policy.load(folder.policy)
    film(policy, DEMO_FILMED, animation)
    click.echo(f"Open {animation} to watch it, and {folder.curve} for its learning curve.")
    seconds, practice = time_to_90([policy.history]), policy.history[:, 3].sum()
    reached = "never reached 90%" if seconds is None else f"reached 90% after {seconds / 60:.1f} minutes"
    click.echo(f"Learning took {practice / 60:.1f} minutes of robot time in all; success {reached}.")


@click.command(short_help="Learn a task, in simulation or on a robot.")
@click.argument("task")
@click.option("--method", type=options.OneOf(METHODS), help=f"How to learn.  [default: {DEFAULT_METHOD}]")
@options.on
@options.robot
@click.option("--episodes", type=int, help="Episodes for each seed, in all.  [default: the task's own]")
@options.seed
@click.option("--seeds", type=int, help="Train this many seeds in parallel, counting up from --seed.")
@click.option(
    "--from", "source", type=options.POLICY, metavar="POLICY", help="Start from what this has learned."
)
@click.option(
    "--recordings",
    type=options.Name(exists=True, path_type=Path),
    multiple=True,
    help="First learn from this recording, or a folder of them. Repeatable. "
    "Without --episodes nothing else is learned, and no robot moves.",
)
@click.option("--resume", is_flag=True, help="Continue the run in --out, with its settings.")
@options.settings
@click.option("--out", type=options.FOLDER, required=True, help="The folder for the run.")
@options.overwrite
@options.dashboard
@options.site
@options.rearm
@options.unattended
@options.yes
@options.record
@options.record_mb
@options.wheels_up
@options.faults
def train(
    robot: Path | None,
    source: Path | None,
    recordings: tuple[Path, ...],
    resume: bool,
    settings: dict[str, Any],
    out: Path,
    overwrite: bool,
    site: Site | None,
    rearm: bool,
    unattended: bool,
    yes: bool,
    wheels_up: bool,
    faults: options.InjectedFaults,
    **given: Any,
) -> None:
    """Learn TASK: `approach`, `guidance`, `capture`, `pursuit`, `gym:ID`, or your own `file.py:Class`.

    Writes policy.npz, episodes.csv, config.toml and curve.png. Ctrl-C keeps what was learned.

    \b
    tlrl train guidance --out runs/desk
    tlrl train gym:CartPole-v1 --out runs/pole
    tlrl train guidance --from runs/desk/policy.npz \\
        --on hardware --robot robot.toml --out runs/floor
    """
    from tlrl_embedded.cli.attending import attended, shown
    from tlrl_embedded.cli.recording import recorded
    from tlrl_embedded.runs import starting, training
    from tlrl_embedded.runs.saving.folder import RunFolder

    folder = click.get_current_context().with_resource(RunFolder(out))
    if resume and (source or recordings or overwrite):
        raise click.UsageError(
            "--resume continues a run, so it cannot go with --from, --recordings or --overwrite."
        )
    if folder.holds_run() and not (resume or overwrite):
        raise ValueError(f"{out} already holds a run; add --resume or --overwrite, or choose another --out")
    if resume:
        policies, notices = starting.resume_run(folder, given, robot, settings, partial(click.echo, err=True))
    else:
        policies, notices = starting.start_run(source, given, robot, settings)
    config = policies[0].config
    folder.check_free(config)
    if recordings:
        from tlrl_embedded.runs.recording.teaching import save_taught, teach

        click.echo(f"Learned from {teach(policies, recordings):,} recorded moves")
        if given["episodes"] is None:
            for notice in notices:
                click.echo(notice, err=True)
            save_taught(policies, folder)
            click.echo(f"Saved {folder.policy}")
            return
    with (
        attended(
            f"Training {config.method} on {config.on}", config, rearm, wheels_up, faults, unattended, yes
        ) as conditions,
        shown(
            conditions._replace(paused=folder.boot_permit.pause),
            config,
            site,
            "Learning",
            policies[0].history[:, 2],
        ) as watched,
        recorded(watched, config, out, policies[0]) as witnessed,
    ):
        training.train(policies, folder, witnessed, fresh=not resume, notices=notices)
    click.echo(f"Saved {folder.policy}")


@click.command()
@click.argument("policy", type=options.POLICY)
@click.option("--task", help="The policy's task again, if it is a file.py:Class or a gym:module:ID.")
@options.on
@options.robot
@click.option("--episodes", type=int, help="Episodes to run.  [default: the task's own]")
@options.seed
@options.task_settings
@options.as_json
@options.dashboard
@options.site
@options.rearm
@options.unattended
@options.yes
@options.record
@options.record_mb
@options.wheels_up
@options.faults
def run(
    policy: Path,
    robot: Path | None,
    settings: dict[str, Any],
    as_json: bool,
    site: Site | None,
    rearm: bool,
    unattended: bool,
    yes: bool,
    wheels_up: bool,
    faults: options.InjectedFaults,
    **given: Any,
) -> None:
    """Act by POLICY without learning, and report how it did.

    POLICY is a policy.npz or its run's folder, or the JSON rules from `tlrl explain --rules`.
    Without --robot it uses the profile that the policy was trained with.

    \b
    tlrl run runs/desk/policy.npz --on virtual --episodes 20
    """
    from tlrl_embedded.cli.attending import attended, shown
    from tlrl_embedded.cli.recording import recorded
    from tlrl_embedded.runs.evaluation import configure_run, evaluate
    from tlrl_embedded.runs.explain.rule_policy import load_policy

    loaded = load_policy(policy)
    config = configure_run(loaded, given, robot, settings)
    with (
        attended(f"Running on {config.on}", config, rearm, wheels_up, faults, unattended, yes) as conditions,
        shown(conditions, config, site, "Running") as watched,
        recorded(watched, config, policy.parent, policy) as witnessed,
    ):
        summary = evaluate(loaded, config, witnessed)
    if as_json:
        scores = summary._asdict()
        health = scores.pop("health")
        click.echo(json.dumps(scores | health))
    else:
        click.echo(
            f"{summary.success_rate:.0%} success in {summary.episodes} episodes on {config.on}; "
            f"on average {summary.mean_steps:.1f} steps and a reward of {summary.mean_reward:.2f}"
        )
