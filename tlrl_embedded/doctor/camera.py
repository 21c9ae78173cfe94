"""Checks of the camera, and of what it sees while the robot stands still."""

from collections import Counter
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from cv2.typing import MatLike

from tlrl_embedded.doctor.finding import Finding, failed, ok, skipped, warning
from tlrl_embedded.model.camera_profile import same_shape
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.markers import CAGE, PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.platforms.base import Platform
from tlrl_embedded.vision.camera_eye import new_detector

CHECKS = "camera", "frame rate", "frame age", "markers"
WATCH_SECONDS, KEPT_FRAMES = 1.0, 5
MIN_RATE_SHARE = 0.8
DARK, GLARING = 25, 245


def check_camera(profile: Profile, platform: Platform) -> Iterator[Finding]:
    if not profile.camera.present:
        yield from skipped("the robot has no camera", *CHECKS)
        return
    if profile.camera.own_eye:
        yield from skipped("camera.eye names your own eye", *CHECKS)
        return
    try:
        frames, arrivals = _watch(platform)
    except (OSError, RobotError, ValueError) as error:
        yield failed("camera", str(error), "Check the cable, and camera.source in robot.toml.")
        yield from skipped("needs a working camera", *CHECKS[1:])
        return
    yield (picture := _picture(frames, profile))
    yield _rate(arrivals, profile)
    yield _age(arrivals, profile)
    if picture.status == "ok":
        yield _markers(frames, profile)
    else:
        yield from skipped("needs a working camera", "markers")


def _watch(platform: Platform) -> tuple[list[MatLike], list[float]]:
    """The last few frames, by which the exposure has settled, and when each of all arrived."""
    frames: list[MatLike] = []
    arrivals: list[float] = []
    # The first may have waited for us.
    platform.next_frame()
    while len(frames) < KEPT_FRAMES or arrivals[-1] - arrivals[0] < WATCH_SECONDS:
        frame, arrival = platform.next_frame()
        frames = [*frames, frame][-KEPT_FRAMES:]
        arrivals.append(arrival)
    return frames, arrivals


def _picture(frames: Sequence[MatLike], profile: Profile) -> Finding:
    camera, level = profile.camera, float(np.mean(frames[-1]))
    height, width = frames[-1].shape[:2]
    if not same_shape((width, height), (camera.width, camera.height)):
        return failed(
            "camera",
            f"frames are {width}x{height}, not the shape of the profile's {camera.width}x{camera.height}",
            "Set camera.width and camera.height to a mode that it has, then run `tlrl-calibrate camera`.",
        )
    if level < DARK:
        return failed("camera", "the picture is nearly black", "Take off the lens cap, or add light.")
    if level > GLARING:
        return failed("camera", "the picture is nearly white", "Shorten the exposure, or dim the light.")
    if all(np.array_equal(frame, frames[0]) for frame in frames[1:]):
        return failed("camera", "the same picture comes again and again", "Plug the camera in again.")
    return ok("camera", f"{width}x{height}")


def _rate(arrivals: list[float], profile: Profile) -> Finding:
    # The longest gap is judged as the frame age.
    rate = 1 / np.sort(np.diff(arrivals))[:-1].mean()
    detail = f"{rate:.0f} a second, where camera.rate is {profile.camera.rate:g}"
    if rate < MIN_RATE_SHARE * profile.camera.rate:
        return failed("frame rate", detail, "Add light, since long exposures slow it; or lower camera.rate.")
    return ok("frame rate", detail)


def _age(arrivals: list[float], profile: Profile) -> Finding:
    oldest = float(np.diff(arrivals).max())
    detail = f"the newest frame had arrived at most {1000 * oldest:.0f} ms before"
    if oldest > profile.safety.max_age:
        fix = "Check the cable, and give the camera a USB port of its own."
        return failed("frame age", f"{detail}, which is over safety.max_age", fix)
    return ok("frame age", detail)


def _markers(frames: Sequence[MatLike], profile: Profile) -> Finding:
    seen = _steadily_seen(frames, profile)
    turned_over = _steadily_seen([cv2.rotate(frame, cv2.ROTATE_180) for frame in frames], profile)
    if turned_over > seen:
        fix = f"Set camera.upside_down = {str(not profile.camera.upside_down).lower()}."
        return failed("markers", "they are seen better with the picture turned over", fix)
    if seen and turned_over == seen:
        # Trusted, such a picture could make every motor seem reversed.
        fix = "Put the collar in view, about half a metre away, and any cage behind it."
        return failed("markers", "those in view do not show which way up the camera is", fix)
    if PARTNER in seen:
        cage = "the cage" if CAGE in seen else "no cage, which not every task needs"
        return ok("markers", f"sees the collar and {cage}")
    fix = "Face the robot toward the collar. If it does, run `tlrl-calibrate colours`."
    return (warning if seen else failed)("markers", "does not see the collar", fix)


def _steadily_seen(frames: Sequence[MatLike], profile: Profile) -> set[str]:
    detector, period = new_detector(profile), 1 / profile.camera.rate
    sightings = [detector.detect(frame, number * period) for number, frame in enumerate(frames)]
    counts = Counter(name for sighting in sightings for name in sighting.objects)
    return {name for name, count in counts.items() if 2 * count > len(frames)}
