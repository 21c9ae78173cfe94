"""`tlrl service`."""

from functools import partial

import click

from tlrl_embedded.cli.learn import train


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
