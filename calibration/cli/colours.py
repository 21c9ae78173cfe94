"""`tlrl-calibrate colours`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from calibration.cli.camera import PHOTOGRAPHS, profile_to_update
from tlrl_embedded.runs.prompts import wait_for_enter

if TYPE_CHECKING:
    from cv2.typing import MatLike

    from calibration.fit import Fit
    from tlrl_embedded.model.profile import Profile
    from tlrl_embedded.vision.sources import Stream

STALE_FRAMES, FRAMES = 8, 3
"""The driver has queued the first few while the prompt waited."""


@click.command(short_help="Measure the markers' colours in this light.")
@profile_to_update
@click.option("--images", type=PHOTOGRAPHS, help="Photographs of the markers, in place of the live camera.")
@click.option("--empty", type=PHOTOGRAPHS, help="With --images: photographs of the place with no collar.")
def colours(robot: Path, images: Path | None, empty: Path | None) -> None:
    """Lock the exposure, and measure the markers' colours in this light.

    \b
    tlrl-calibrate colours
    tlrl-calibrate colours --images markers --empty arena
    """
    from calibration.camera_images import images_in
    from calibration.colours import fit_colours
    from calibration.profile_update import current_profile, update_profile

    if empty and not images:
        raise click.UsageError("--empty needs --images")
    profile = current_profile(robot)
    if images:
        fit = fit_colours(profile, list(images_in(images)), list(images_in(empty)) if empty else [])
    else:
        fit = _fit_live(profile)
    click.echo(fit.report)
    update_profile(robot, fit.changes)
    click.echo(f"Updated {robot}.")


def _fit_live(profile: "Profile") -> "Fit":
    from calibration.colours import fit_colours
    from calibration.fit import Fit
    from tlrl_embedded.vision.flicker import FLICKER_HZ
    from tlrl_embedded.vision.sources import Stream

    with Stream(profile.camera.source, profile.camera.unlocked()) as stream:
        _ask("Stand the collar 0.4 m in front of the camera, with the posts in view if you use them")
        held = stream.lock()
        markers = _take(stream)
        _ask("Turn the collar half way round")
        markers += _take(stream)
        _ask("Take the collar out of view")
        fit = fit_colours(profile, markers, _take(stream))
    lines = [fit.report, *(f"Locked camera.{key} = {value}." for key, value in held.items())]
    if "exposure" not in held or not held.keys() & {"colour_gains", "colour_temperature"}:
        lines.append("This source cannot lock both exposure and white balance, so colours may drift.")
    elif held["exposure"] * max(FLICKER_HZ) < 0.95:
        lines.append("That is too short to even out flicker. If the picture shows bands, dim the lamps.")
    return Fit({**fit.changes, **{f"camera.{key}": value for key, value in held.items()}}, "\n".join(lines))


def _ask(request: str) -> None:
    wait_for_enter(f"{request}, and press Enter")


def _take(stream: "Stream") -> "list[MatLike]":
    frames = [stream.read() for _ in range(STALE_FRAMES + FRAMES)]
    return [frame for frame in frames[STALE_FRAMES:] if frame is not None]
