"""`tlrl-calibrate markers`."""

from pathlib import Path

import click

from calibration.cli.camera import NEW_FILE, board_options
from tlrl_embedded.cli.options import FILE, check_free, overwrite_files


@click.command(short_help="Write the markers and the board as a PDF to print.")
@click.option(
    "--robot",
    type=FILE,
    metavar="robot.toml",
    help="The markers' sizes.  [default: robot.toml, if there is one]",
)
@board_options
@click.option("--out", type=NEW_FILE, default="markers.pdf", show_default=True, help="The PDF to write.")
@overwrite_files
def markers(
    robot: Path | None, board: tuple[int, int], square: float, charuco: bool, out: Path, overwrite: bool
) -> None:
    """Write a true-to-scale PDF of the collar, the board, and the posts that guidance needs."""
    from calibration.boards import Board
    from calibration.markers import markers_pdf
    from calibration.profile_update import current_profile
    from tlrl_embedded.model.files import write_atomically

    if out.suffix.lower() != ".pdf":
        raise click.UsageError("--out must end in .pdf")
    check_free([out], overwrite)
    profile = current_profile(robot or Path("robot.toml"))
    pdf, contents = markers_pdf(profile, Board(*board, square / 1000, charuco))
    write_atomically(out, pdf)
    click.echo(f"{contents}\nWrote {out}. Print it at 100%, and check the bar on each page with a ruler.")
