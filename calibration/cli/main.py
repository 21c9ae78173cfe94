"""The `tlrl-calibrate` command. Subcommands import their work when they run, so that --help is quick."""

from pathlib import Path

import click

from calibration.cli.camera import camera, profile_to_update
from calibration.cli.colours import colours
from calibration.cli.markers import markers
from tlrl_embedded import __version__
from tlrl_embedded.cli.exits import Commands


def _run(step: str, path: Path) -> None:
    from calibration.cli.terminal import Terminal
    from calibration.profile_update import current_profile
    from calibration.steps import run_step
    from tlrl_embedded.platforms.hardware import HardwarePlatform

    with HardwarePlatform(current_profile(path)).disconnected() as platform:
        click.echo(run_step(step, platform, Terminal(), path))
    click.echo(f"Updated {path}.")


@click.command()
@profile_to_update
def neck(robot: Path) -> None:
    """Measure the neck, and the camera's latency and way up."""
    _run("neck", robot)


@click.command()
@profile_to_update
def ir(robot: Path) -> None:
    """Fit each IR sensor's curve against a wall."""
    _run("ir", robot)


@click.command()
@profile_to_update
def wheels(robot: Path) -> None:
    """Find the wheels' directions, dead band, gains and track."""
    _run("wheels", robot)


@click.command()
@profile_to_update
def predictor(robot: Path) -> None:
    """Fit the ego-motion predictor by moving at random."""
    _run("predictor", robot)


@click.command("all")
@profile_to_update
@click.pass_context
def everything(context: click.Context, robot: Path) -> None:
    """Run colours, neck, ir, wheels and predictor in turn."""
    from calibration.profile_update import current_profile

    senses = current_profile(robot).senses
    for command in (colours, neck, ir, wheels, predictor):
        click.secho(f"== {command.name} ==", bold=True)
        need = "ir" if command is ir else "camera"
        if need in senses:
            context.invoke(command, robot=robot)
        else:
            click.echo(f"Skipped: the robot has no {need}.")


@click.group(
    cls=Commands,
    commands=[markers, camera, colours, neck, ir, wheels, predictor, everything],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def calibrate() -> None:
    """Measure a robot, and write what is found into its robot.toml.

    Print the `markers`, calibrate the `camera`, then run `all`. Nothing moves until you agree.
    """
