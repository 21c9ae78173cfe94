"""The `tlrl-calibrate` command. Subcommands import their work when they run, so that --help is quick."""

import signal
from collections.abc import Sequence
from pathlib import Path

import click

from tlrl_embedded import __version__
from tlrl_embedded.cli.main import _Commands

_HELP = {
    "neck": "Find the neck's direction, centre, range and speed, and the camera's latency and way up.",
    "ir": "Fit each IR sensor's curve against a wall.",
    "wheels": "Find the wheels' directions, dead band, gains, encoder scale and track.",
    "predictor": "Fit the ego-motion predictor, by moving at random near the follower.",
}


def _run(steps: Sequence[str], path: Path) -> None:
    from calibration.cli.terminal import Terminal
    from calibration.profile_update import current_profile
    from calibration.steps import run_step
    from tlrl_embedded.runs.workshop import RealWorkshop

    if not path.absolute().parent.is_dir():
        raise ValueError(f"{path.parent} is not a folder, so {path.name} could not be saved")
    for step in steps:
        click.secho(f"== {step} ==", bold=True)
        with RealWorkshop(current_profile(path)) as workshop:
            click.echo(run_step(step, workshop, Terminal(), path))
        click.echo(f"Saved to {path}.")


def _command(name: str, steps: Sequence[str], text: str) -> click.Command:
    @click.command(name, help=text)
    @click.option(
        "--robot",
        type=click.Path(dir_okay=False, path_type=Path),
        default="robot.toml",
        show_default=True,
        metavar="robot.toml",
        help="The profile to update. It is created if it is missing.",
    )
    def command(robot: Path) -> None:
        _run(steps, robot)

    return command


@click.group(
    cls=_Commands,
    commands=[
        *(_command(name, [name], text) for name, text in _HELP.items()),
        _command(
            "all", ["colours", *_HELP], "Run colours, neck, ir, wheels and predictor, saving after each."
        ),
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def calibrate() -> None:
    """Measure a robot, and write what is found into its robot.toml.

    Print the `markers`, calibrate the `camera`, then run `all`. Nothing moves until you agree.
    """


def main() -> None:
    # A kill or a dropped SSH session unwinds like Ctrl-C, and so stops the motors.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    calibrate()
