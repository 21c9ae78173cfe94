"""`tlrl doctor`."""

import json
import sys
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name

import click

from tlrl_embedded.cli import options
from tlrl_embedded.platforms import HARDWARE, PLATFORMS, WITH_DEVICES

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


@click.command(short_help="Check the computer, the board and the camera.")
@options.robot
@click.option("--move", is_flag=True, help="Also turn the neck 10 degrees and each wheel a few centimetres.")
@click.option(
    "--on",
    type=options.OneOf(WITH_DEVICES),
    default=HARDWARE,
    help="hardware: the real board and camera (default). The others: a healthy simulated robot.",
)
@options.as_json
def doctor(robot: Path | None, move: bool, on: str, as_json: bool) -> None:
    """Check the computer, the board and the camera, and say how to mend what is wrong.

    Stand the robot on the floor, facing the markers. Without --move no wheel turns,
    and the neck only takes its centre, as it does whenever the board is connected.

    \b
    tlrl doctor --robot robot.toml
    tlrl doctor --robot robot.toml --move
    """
    if move and PLATFORMS[on].real_motors and robot is None:
        raise ValueError("--move needs --robot robot.toml, with your robot's port and limits")
    from tlrl_embedded.doctor import FacingTheMarkers, check_computer, check_robot
    from tlrl_embedded.tasks.profile_file import load_profile

    profile, failures = load_profile(robot), 0
    with resolve_name(PLATFORMS[on].entry_point)(profile, FacingTheMarkers).disconnected() as platform:
        for finding in chain(check_computer(profile), check_robot(profile, platform, move)):
            failures += finding.status == "failed"
            if as_json:
                click.echo(json.dumps(finding._asdict()))
                continue
            status = click.style(f"{finding.status:8}", fg=COLOURS[finding.status])
            click.echo(f"{status} {finding.check:12} {finding.detail}")
            if finding.fix:
                click.echo(f"{'':21} Fix: {finding.fix}")
    if failures:
        sys.exit(1)
