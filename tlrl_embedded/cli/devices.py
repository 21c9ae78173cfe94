"""`tlrl see` and `emulate`."""

import json
from contextlib import closing, suppress
from pathlib import Path

import click

from tlrl_embedded.cli import options
from tlrl_embedded.model.choices import EMULATED, Where


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.robot
@options.as_json
@click.option(
    "--out",
    type=options.Name(path_type=Path),
    help="Save annotated frames: all to a folder, .avi or .mp4, or the first to a .png or .jpg.",
)
def see(sources: tuple[str, ...], robot: Path | None, as_json: bool, out: Path | None) -> None:
    """Show what vision finds, a line for each frame.

    A SOURCE is an image, a video, a USB camera's index or device path, or picamera2.

    \b
    tlrl see photos/*.jpg
    tlrl see 0 --robot robot.toml --out check.avi
    """
    from tlrl_embedded.model.profile_file import load_profile
    from tlrl_embedded.runs import seeing

    with closing(seeing.see(sources, load_profile(robot), out)) as reports:
        for report in reports:
            click.echo(json.dumps(report) if as_json else seeing.describe(report))


@click.command()
@click.option(
    "--board",
    type=options.OneOf(EMULATED),
    default="virtual",
    help="virtual: the firmware's C, built for this computer (default). avr: its image in simavr.",
)
@options.robot
@click.option("--wheels-up", is_flag=True, help="Lift the simulated robot off the floor, for --on bench.")
@options.seed
@options.faults
def emulate(
    board: Where, robot: Path | None, wheels_up: bool, seed: int | None, faults: options.InjectedFaults
) -> None:
    """Serve an emulated board on a pty until Ctrl-C.

    Prints the port. Give it as board.port to a run on bench or hardware, or open it from your own program.

    \b
    tlrl emulate --board avr --wheels-up
    tlrl emulate --loss 0.05 --reboot-every 20
    """
    from firmware_bridge.emulators.faults import Faults
    from firmware_bridge.emulators.server import Server
    from tlrl_embedded.model.profile_file import load_profile
    from tlrl_embedded.runs.backends.emulation import emulation

    link_faults = Faults(**faults.link, seed=seed or 0)
    link, wiring = emulation(board, load_profile(robot), link_faults, wheels_up, faults.broken)
    with Server(link) as server, suppress(KeyboardInterrupt):
        click.echo(f"Serving the {board} board until Ctrl-C, on this port:", err=True)
        click.echo(server.path)
        server.serve(wiring.wait_until)
