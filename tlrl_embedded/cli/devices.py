"""`tlrl see` and `emulate`."""

import json
from contextlib import suppress
from pathlib import Path

import click

from tlrl_embedded.cli import options


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.robot
@options.as_json
def see(sources: tuple[str, ...], robot: Path | None, as_json: bool) -> None:
    """Show what vision finds, a line for each frame.

    A SOURCE is an image, a video, or a camera's index or device path.

    \b
    tlrl see photos/*.jpg
    tlrl see 0 --robot robot.toml
    """
    from tlrl_embedded.model.profile_file import load_profile
    from tlrl_embedded.runs import seeing

    profile = load_profile(robot)
    for source in sources:
        for report in seeing.see(source, profile):
            click.echo(json.dumps(report) if as_json else seeing.describe(report))


@click.command()
@options.robot
def emulate(robot: Path | None) -> None:
    """Serve the virtual board on a pty until Ctrl-C.

    Prints the port. Give it as board.port to a run with --on hardware, or open it from your own program.
    """
    from firmware_bridge.emulators.pty import Pty
    from tlrl_embedded.model.profile_file import load_profile
    from tlrl_embedded.runs.emulation import Emulation

    emulation = Emulation(load_profile(robot))
    with Pty() as pty, suppress(KeyboardInterrupt):
        click.echo("Serving the virtual board until Ctrl-C, on this port:", err=True)
        click.echo(pty.path)
        emulation.serve(pty)
