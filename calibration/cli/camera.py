"""`tlrl-calibrate camera`."""

import time
from collections.abc import Callable
from os.path import realpath
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tlrl_embedded.cli.options import FILE, Name, check_free, overwrite_files

if TYPE_CHECKING:
    from calibration.camera import Survey
    from tlrl_embedded.model.camera_profile import Camera

LIVE_VIEWS = 15
VIEW_INTERVAL = 1.5
"""Seconds to move the board in, so that the views are not all taken on one sweep."""
PATIENCE = 60.0

NEW_FILE = Name(dir_okay=False, path_type=Path)
PHOTOGRAPHS = Name(exists=True, file_okay=False, path_type=Path)
profile_to_update = click.option(
    "--robot", type=NEW_FILE, default="robot.toml", show_default=True, help="The profile to update or create."
)


def _corners(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    columns, _, rows = text.lower().partition("x")
    if not (columns.isdecimal() and rows.isdecimal()):
        raise click.BadParameter(f"{text!r} is not COLUMNSxROWS, such as 9x6")
    return int(columns), int(rows)


def board_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--charuco", is_flag=True, help="A ChArUco board, which may be partly out of view."),
        click.option("--square", default=25.0, metavar="MM", help="A square's side.  [default: 25]"),
        click.option("--board", default="9x6", metavar="9x6", callback=_corners, help="Its inner corners."),
    ):
        command = option(command)
    return command


@click.command()
@profile_to_update
@click.option("--images", type=PHOTOGRAPHS, help="Photographs of the board, in place of the live camera.")
@click.option("--from", "given", type=FILE, help="Take the lens from a ROS camera_info or OpenCV YAML file.")
@board_options
@click.option("--out", type=NEW_FILE, help="Also write the lens as ROS camera_info YAML.")
@overwrite_files
def camera(
    robot: Path,
    images: Path | None,
    given: Path | None,
    board: tuple[int, int],
    square: float,
    charuco: bool,
    out: Path | None,
    overwrite: bool,
) -> None:
    """Measure the lens with a printed board.

    \b
    tlrl-calibrate camera
    tlrl-calibrate camera --images photos --board 9x6 --square 25 --out camera.yaml
    tlrl-calibrate camera --from camera.yaml
    """
    from calibration.boards import Board
    from calibration.camera import Survey
    from calibration.camera_images import images_in
    from calibration.camera_info import read_lens, write_lens
    from calibration.profile_update import current_profile, update_profile

    if images and given:
        raise click.UsageError("give --images or --from, not both")
    if out and realpath(out) == realpath(robot):
        raise click.UsageError("--out is for the camera_info file, and must not be the profile")
    check_free([out] if out else [], overwrite)
    profile, survey = current_profile(robot), Survey(Board(*board, square / 1000, charuco))
    if given:
        lens = read_lens(given)
        report = str(lens)
    else:
        if images:
            for image in images_in(images, as_stored=True):
                survey.add(image)
        else:
            _watch(survey, profile.camera)
        lens, report = survey.solve()
    if given or images:
        lens.check_mode(profile.camera)
    click.echo(report)
    if out:
        write_lens(out, lens)
        click.echo(f"Wrote {out}.")
    changes = lens.changes(profile.camera)
    update_profile(robot, changes)
    if "camera.height" in changes:
        click.echo(f"Set camera.height = {changes['camera.height']}, so that frames have this shape.")
    click.echo(f"Updated {robot}.")


def _watch(survey: "Survey", camera: "Camera") -> None:
    """Until there are enough views, a video ends, or no new view has come for a long time."""
    from tlrl_embedded.vision.sources import Stream

    uncalibrated = camera.model_copy(update={"calibrated_size": None})
    with Stream(camera.source, uncalibrated, as_stored=True) as stream:
        click.echo(
            "Fill about half of the frame with the board. After each view, move it and tilt it another way, "
            "then hold it still. Visit every corner of the frame."
        )
        last = time.monotonic()
        while len(survey.views) < LIVE_VIEWS and (frame := stream.read()) is not None:
            waited = time.monotonic() - last
            if (stream.period or waited >= VIEW_INTERVAL) and survey.add(frame):
                last = time.monotonic()
                across, down = survey.views[-1].pixels.mean(axis=0) / frame.shape[1::-1]
                click.echo(f"View {len(survey.views)} of {LIVE_VIEWS}: {across:.0%} across, {down:.0%} down.")
            elif waited > PATIENCE:
                return
