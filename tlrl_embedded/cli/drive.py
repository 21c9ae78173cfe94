"""`tlrl drive`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from tlrl_embedded.cli import options
from tlrl_embedded.runs.dashboard.site import Site


@click.command(short_help="Drive the robot from a browser.")
@click.argument("task", default="guidance")
@options.on
@options.robot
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
def drive(
    robot: Path | None,
    settings: dict[str, Any],
    site: Site,
    out: Path,
    rearm: bool,
    wheels_up: bool,
    faults: options.InjectedFaults,
    **given: Any,
) -> None:
    """Drive the robot from a browser, by the actions of TASK (`guidance` by default).

    It moves only while a key or a button is held.

    \b
    tlrl drive --on virtual
    tlrl drive approach --on hardware --robot robot.toml
    """
    from tlrl_embedded.cli.attending import attended
    from tlrl_embedded.cli.recording import recorded
    from tlrl_embedded.runs import driving
    from tlrl_embedded.runs.config import MAX_EPISODES, Config
    from tlrl_embedded.runs.dashboard.session import with_dashboard
    from tlrl_embedded.runs.layering import configure

    base = Config.parse({"task": given["task"], "episodes": MAX_EPISODES}, "TASK")
    config = configure(base, given, robot, settings)
    with (
        suppress(KeyboardInterrupt),
        attended("Driving", config, rearm, wheels_up, faults, unattended=False, by_hand=True) as usual,
        with_dashboard(usual, config, site, "Driving", by_hand=True) as watched,
        recorded(watched, config, out) as conditions,
    ):
        driving.drive(config, conditions)
