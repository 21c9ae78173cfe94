"""`tlrl drive` and `follow`."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from tlrl_embedded.cli import options
from tlrl_embedded.tasks import SHOWCASE


@click.command(short_help="Drive the robot from a browser.", epilog=f"The default TASK is {SHOWCASE}.")
@click.argument("task", default=SHOWCASE)
@options.on
@options.robot
@options.world
@click.option("--episodes", type=int, help="End after this many.  [default: at Ctrl-C]")
@options.seed
@options.task_settings
@options.site
@options.record
@options.record_mb
@click.option(
    "--out", type=options.FOLDER, default="runs/drive", show_default=True, help="Where recordings/ goes."
)
@options.rearm
@options.wheels_up
@options.faults
def drive(**keywords: Any) -> None:
    """Drive the robot from a browser, by the actions of TASK.

    It moves only while a key or a button is held.

    \b
    tlrl drive --on virtual
    tlrl drive approach --on hardware --robot robot.toml
    """
    from tlrl_embedded import api
    from tlrl_embedded.cli.progress import ProgressBar

    with suppress(KeyboardInterrupt), ProgressBar("Driving") as bar:
        api.drive(**keywords, callbacks=[bar])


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
    from tlrl_embedded.control.callback import CallbackList
    from tlrl_embedded.platforms.base import RunOptions
    from tlrl_embedded.tasks.guidance import follower_program
    from tlrl_embedded.tasks.profile_file import load_profile

    with ProgressBar("Following") as bar:
        follower_program.follow(
            load_profile(robot), RunOptions(CallbackList([bar]), rearm=rearm), seconds or math.inf
        )
