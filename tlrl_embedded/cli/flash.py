"""`tlrl flash`."""

import click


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
