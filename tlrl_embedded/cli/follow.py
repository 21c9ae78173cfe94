"""`tlrl follow`."""

import math
from pathlib import Path

import click

from tlrl_embedded.cli import options


@click.command()
@click.option(
    "--robot", type=options.FILE, metavar="robot.toml", required=True, help="The follower's profile."
)
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    help="Stop after this long.  [default: at Ctrl-C]",
)
@click.option(
    "--rearm",
    is_flag=True,
    help="Go on after a reboot, a lost link or late frames; not after the stop pin.",
)
def follow(robot: Path, seconds: float | None, rearm: bool) -> None:
    """Drive the second robot in guidance: the follower.

    Run it on the follower's own computer, and put that robot down near the arena's centre.
    It keeps to the centre, and gives way to the guide's beacon. It moves without waiting for Enter.

    \b
    tlrl follow --robot follower.toml
    """
    from tlrl_embedded.cli.progress import ProgressBar
    from tlrl_embedded.model.profile_file import load_profile
    from tlrl_embedded.runs.conditions import Conditions
    from tlrl_embedded.runs.unattended import following

    with ProgressBar("Following") as bar:
        following.follow(load_profile(robot), Conditions(bar, rearm), seconds or math.inf)
