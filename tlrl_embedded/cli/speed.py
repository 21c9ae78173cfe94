"""`tlrl bench`."""

import json
from pathlib import Path

import click

from tlrl_embedded.cli import options

SECONDS = 3.0


@click.command("bench")
@options.robot
@options.as_json
def speed(robot: Path | None, as_json: bool) -> None:
    """Measure the control rate that this computer sustains.

    Learns for a few seconds on drawn frames of your camera's size, and times each stage of a tick.
    It opens no port and no camera, so nothing moves. To drive a real board with its wheels in the air,
    see `tlrl train --on bench`.

    \b
    tlrl bench --robot robot.toml
    """
    from tlrl_embedded.model.profile_file import load_profile
    from tlrl_embedded.runs.speed import describe_speed, measure_speed

    measured = measure_speed(load_profile(robot), SECONDS)
    click.echo(json.dumps(measured) if as_json else describe_speed(measured))
