"""`tlrl demo`, `train`, `run` and `service`."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

from tlrl_embedded.cli import options
from tlrl_embedded.platforms import EMULATED, SIMULATOR
from tlrl_embedded.tasks import SHOWCASE, TASKS

DEMO_TRIALS, DEMO_FILMED = 10, 3  # episodes


@click.command()
@click.option("--out", type=options.FOLDER, help="Where to write.  [default: a new folder in runs/]")
@options.seed
@options.overwrite
@click.pass_context
def demo(context: click.Context, out: Path | None, seed: int | None, overwrite: bool) -> None:
    """Learn a task, then show the result on the virtual robot.

    Writes a learning curve and an animation. It needs no hardware.
    """
    from tlrl_embedded.api import evaluate
    from tlrl_embedded.learning.history import time_to_90
    from tlrl_embedded.model.files import refuse_to_replace, unused_name
    from tlrl_embedded.runs.folder import RunFolder
    from tlrl_embedded.runs.policy import Policy

    folder = RunFolder(out or unused_name(Path("runs/demo")))
    animation = folder.path / f"{SHOWCASE}.gif"
    if not folder.holds_run():
        refuse_to_replace([animation], "demo")
    options.check_free([animation], overwrite)
    context.invoke(train, task=SHOWCASE, seed=seed, out=folder.path, overwrite=overwrite, settings={})
    context.invoke(run, policy=folder.policy, on=EMULATED[0], episodes=DEMO_TRIALS, seed=seed, settings={})
    policy = Policy.load(folder.policy)
    evaluate(policy, on=EMULATED[0], episodes=DEMO_FILMED, seed=seed, film=animation)
    click.echo(f"Open {animation} to watch it, and {folder.curve} for its learning curve.")
    seconds, practice = time_to_90([policy.history]), policy.history["seconds"].sum()
    reached = "never reached 90%" if seconds is None else f"reached 90% after {seconds / 60:.1f} minutes"
    click.echo(f"Learning took {practice / 60:.1f} minutes of robot time in all; success {reached}.")


@click.command(short_help="Learn a task, in simulation or on a robot.", epilog=f"Tasks: {', '.join(TASKS)}.")
@click.argument("task")
@options.method
@options.on
@options.robot
@options.world
@click.option("--episodes", type=int, help="Episodes for each seed, in all.  [default: the task's own]")
@options.seed
@click.option("--seeds", type=int, help="Train this many seeds in parallel, counting up from --seed.")
@click.option(
    "--from", "from_", type=options.POLICY, metavar="POLICY", help="Start from what this has learned."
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
@options.on_a_robot
def train(**keywords: Any) -> None:
    """Learn TASK: a built-in one, a Gymnasium environment, or your own class.

    Writes policy.npz, episodes.csv, config.toml and curve.png. Ctrl-C keeps what was learned.

    \b
    tlrl train guidance --out runs/desk
    tlrl train gym:CartPole-v1 --out runs/pole
    tlrl train guidance --from runs/desk/policy.npz \\
        --on hardware --robot robot.toml --out runs/floor
    """
    from tlrl_embedded import api
    from tlrl_embedded.cli.progress import ProgressBar

    with ProgressBar("Training") as bar:
        result = api.train(**_given(keywords), callbacks=[bar])
    if result.recorded_moves:
        click.echo(f"Learned from {result.recorded_moves:,} recorded moves")
    click.echo(f"Saved {keywords['out'] / 'policy.npz'}")


@click.command()
@click.argument("policy", type=options.POLICY)
@click.option("--task", help="The policy's task again, if it names code; or the task of a bare learner.")
@options.on
@options.robot
@options.world
@click.option("--episodes", type=int, help="Episodes to run.  [default: the task's own]")
@options.seed
@options.task_settings
@click.option(
    "--film",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .gif, .mp4 or .avi in which to show the first episodes, from above and from the camera.",
)
@options.overwrite_files
@options.as_json
@options.on_a_robot
def run(as_json: bool, overwrite: bool, **keywords: Any) -> None:
    """Act by POLICY without learning, and report how it did.

    POLICY is a policy.npz or its run's folder, or the JSON rules from `tlrl explain --rules`.
    Without --robot it uses the profile that the policy was trained with.

    \b
    tlrl run runs/desk/policy.npz --on virtual --episodes 20
    """
    from tlrl_embedded import api
    from tlrl_embedded.cli.progress import ProgressBar

    options.check_free([keywords["film"]] if keywords["film"] else [], overwrite, "--film")
    with ProgressBar("Running") as bar:
        result = api.evaluate(**_given(keywords), callbacks=[bar])
    if as_json:
        scores = {
            name: getattr(result, name) for name in ("episodes", "success_rate", "mean_steps", "mean_reward")
        }
        click.echo(json.dumps(scores | result.health))
    else:
        click.echo(
            f"{result.success_rate:.0%} success in {result.episodes} episodes "
            f"on {keywords['on'] or SIMULATOR}; "
            f"on average {result.mean_steps:.1f} steps and a reward of {result.mean_reward:.2f}"
        )


def _given(keywords: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value is not None}


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--after-power-cut",
    is_flag=True,
    help="Let the unit be enabled, so that the robot MOVES BY ITSELF when its power returns.",
)
@click.argument("arguments", metavar="TASK [TRAIN'S OPTIONS]", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def service(context: click.Context, after_power_cut: bool, arguments: tuple[str, ...]) -> None:
    """Print a systemd unit that continues a robot's run, unattended.

    The unit runs `tlrl train --resume --unattended` with these arguments, in this folder, as you.

    \b
    tlrl service approach --robot robot.toml --episodes 500 --out runs/floor > tlrl.service
    """
    from tlrl_embedded.runs import starting
    from tlrl_embedded.runs.folder import RunFolder
    from tlrl_embedded.runs.service import unit

    given = train.make_context("", list(arguments), context).params
    if given["from_"] or given["recordings"] or given["overwrite"]:
        raise click.UsageError("A service resumes, so it cannot go with --from, --recordings or --overwrite.")
    folder = RunFolder(given["out"])
    if not folder.holds_run():
        raise ValueError(f"{folder.path} holds no run to continue; start one with tlrl train, and watch it")
    names = "task", "method", "on", "world", "episodes", "seed", "seeds", "record", "record_mb"
    options, warn = {name: given[name] for name in names}, partial(click.echo, err=True)
    policies, notices = starting.resume_run(folder, options, given["robot"], given["settings"], warn)
    folder.check_free(policies[0].config)
    text = unit(policies[0].config, folder, arguments, after_power_cut)
    for notice in notices:
        warn(notice)
    click.echo(text)
