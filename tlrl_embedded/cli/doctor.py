"""`tlrl doctor`."""

import json
import sys
from itertools import chain
from pathlib import Path

import click

from tlrl_embedded.cli import options

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


@click.command(short_help="Check the computer, the board and the camera.")
@options.robot
@click.option("--move", is_flag=True, help="Also turn the neck 10 degrees and each wheel a few centimetres.")
@click.option(
    "--on",
    type=options.OneOf(["hardware", "virtual"]),
    default="hardware",
    help="hardware: the real board and camera (default). virtual: a healthy simulated robot.",
)
@options.as_json
def doctor(robot: Path | None, move: bool, on: str, as_json: bool) -> None:
    """Check the computer, the board and the camera, and say how to mend what is wrong.

    Stand the robot on the floor, facing the collar and any cage. Without --move no wheel turns,
    and the neck only takes its centre, as it does whenever the board is connected.

    \b
    tlrl doctor --robot robot.toml
    tlrl doctor --robot robot.toml --move
    """
    if move and on == "hardware" and robot is None:
        raise ValueError("--move needs --robot robot.toml, with your robot's port and limits")
    from tlrl_embedded.model.profile_file import load_profile
    from tlrl_embedded.runs.doctor import check_computer, check_robot
    from tlrl_embedded.runs.workshop import RealWorkshop, VirtualWorkshop

    profile, failures = load_profile(robot), 0
    with RealWorkshop(profile) if on == "hardware" else VirtualWorkshop(profile) as workshop:
        for finding in chain(check_computer(profile), check_robot(profile, workshop, move)):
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
