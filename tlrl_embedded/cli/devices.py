"""`tlrl see`, `emulate`, `flash` and `bench`."""

import json
from contextlib import closing, suppress
from pathlib import Path
from pkgutil import resolve_name

import click

from tlrl_embedded.cli import options
from tlrl_embedded.platforms import BOARDS
from tlrl_embedded.tasks import SHOWCASE, TASKS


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
    from tlrl_embedded.doctor import seeing
    from tlrl_embedded.tasks.profile_file import load_profile

    with closing(seeing.see(sources, load_profile(robot), out)) as reports:
        for report in reports:
            click.echo(json.dumps(report) if as_json else seeing.describe(report))


@click.command()
@click.option(
    "--board",
    type=options.OneOf(BOARDS),
    default="virtual",
    help="virtual: the firmware's C, built for this computer (default). avr: its image in simavr.",
)
@options.robot
@click.option("--wheels-up", is_flag=True, help="Lift the simulated robot off the floor, for --on bench.")
@options.seed
@options.faults
def emulate(
    board: str,
    robot: Path | None,
    wheels_up: bool,
    seed: int | None,
    break_: str | None,
    **faults: float | None,
) -> None:
    """Serve an emulated board on a pty until Ctrl-C.

    Prints the port. Give it as board.port to a run on bench or hardware, or open it from your own program.

    \b
    tlrl emulate --board avr --wheels-up
    tlrl emulate --loss 0.05 --reboot-every 20
    """
    from firmware_bridge.emulators.faults import Faults
    from firmware_bridge.emulators.server import Server
    from tlrl_embedded.platforms.emulated import emulation
    from tlrl_embedded.tasks.profile_file import load_profile

    link_faults = Faults(
        **{name: value for name, value in faults.items() if value is not None}, seed=seed or 0
    )
    scene = resolve_name(TASKS[SHOWCASE]).task_class.scene
    link, wiring = emulation(board, scene, load_profile(robot), link_faults, wheels_up, break_)
    with Server(link) as server, suppress(KeyboardInterrupt):
        click.echo(f"Serving the {board} board until Ctrl-C, on this port:", err=True)
        click.echo(server.path)
        server.serve(wiring.wait_until)


@click.command(short_help="Build the firmware, and upload it to an Arduino.")
@click.option(
    "--board",
    type=click.Choice(["uno", "nano", "nano-old"]),
    default="uno",
    show_default=True,
    help="nano-old is a Nano with the old bootloader.",
)
@click.option("--port", default="auto", show_default=True, help="auto is the one board that is plugged in.")
@click.option("--build-only", is_flag=True, help="Print the image's path, and upload nothing.")
def flash(board: str, port: str, build_only: bool) -> None:
    """Build the firmware, and upload it to an Arduino in place of the sketch that it has.

    \b
    tlrl flash
    tlrl flash --board nano-old --port /dev/ttyUSB0
    """
    from firmware_bridge import flashing

    image = flashing.build(board)
    if build_only:
        click.echo(image)
    else:
        click.echo(f"Flashed and verified the {board} on {flashing.upload(image, board, port)}.")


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
    from tlrl_embedded.doctor.speed import describe_speed, measure_speed
    from tlrl_embedded.tasks.profile_file import load_profile

    measured = measure_speed(load_profile(robot), SECONDS)
    click.echo(json.dumps(measured) if as_json else describe_speed(measured))
