"""Fits the [colours] table to the light in the room and the inks on the markers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from calibration.colours_light import CLIPPED, Gains, likely_gains
from calibration.fit import Fit, PoorFit
from tlrl_embedded.model.markers import COLLAR, PARTNER, POSTS, Colours
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.vision.detector import Detector

NAMES = tuple(dict.fromkeys(sum(POSTS, COLLAR)))
LENIENT = {"tolerance_deg": 35.0, "min_saturation": 0.33, "min_value": 0.1}
"""Limits for finding markers whose hues are not known yet."""
MIN_PIXELS = 30
MIN_SEPARATION_DEG = 20.0
MAX_SPREAD_DEG = 15.0
MAX_CLIPPED = 0.5

Pixels = NDArray[np.float32]
"""A row for each pixel: hue in degrees, then saturation and value from 0 to 1."""


@dataclass(frozen=True)
class Ink:
    hue: float
    spread: float
    """Three pixels in four lie within this many degrees. The rest may be mixtures along the edges."""
    saturation: float
    value: float


def fit_colours(profile: Profile, marker_frames: Sequence[MatLike], empty_frames: Sequence[MatLike]) -> Fit:
    """`empty_frames`, if any, show the place without the collar. An unseen colour keeps its hue."""
    if not marker_frames:
        raise PoorFit("there is no frame of the markers: give at least one")
    seeker = max(
        _seekers(profile, [*marker_frames, *empty_frames]), key=lambda tried: _count(tried, marker_frames)
    )
    found = _count(seeker, marker_frames)
    inks = _measure(seeker, marker_frames)
    if not inks:
        raise PoorFit(_why_nothing_shows(marker_frames))

    values: dict[str, Any] = {name: round(ink.hue, 1) for name, ink in inks.items()}
    values |= _limits(inks, _background(seeker, empty_frames))
    values["white_balance"] = seeker.colours.white_balance
    changes = {f"colours.{key}": value for key, value in values.items()}
    fitted = seeker.updated(changes | {"colours.tolerance_deg": profile.colours.tolerance_deg}, "the colours")
    _check(fitted.colours, inks)
    kept = _count(fitted, marker_frames)
    if kept < 0.8 * found:
        raise PoorFit(
            f"the fitted colours find only {kept} of {found} markers: light the arena evenly, "
            "and take strongly coloured things out of it"
        )
    if any(PARTNER in marks for marks in _marks(fitted, empty_frames)):
        raise PoorFit("a collar shows in the empty arena: take it out, or what looks like it")
    return Fit(changes, _report(fitted.colours, inks, kept, len(marker_frames), len(empty_frames)))


def _seekers(profile: Profile, frames: Sequence[MatLike]) -> Iterator[Profile]:
    """Profiles to try, the likeliest first. The camera's way up may not have been calibrated yet."""
    balances = dict.fromkeys([*likely_gains(frames), profile.colours.white_balance, Colours().white_balance])
    hues = dict.fromkeys(
        tuple(getattr(known, name) for name in NAMES) for known in (profile.colours, Colours())
    )
    way_up = profile.camera.upside_down
    for gains, guess, upside_down in product(balances, hues, (way_up, not way_up)):
        values = dict(zip(NAMES, guess, strict=True)) | LENIENT | {"white_balance": gains}
        yield profile.updated({"colours": values, "camera.upside_down": upside_down}, "the colours")


def _marks(profile: Profile, frames: Sequence[MatLike]) -> Iterator[dict[str, tuple[slice, slice]]]:
    """The rows and columns of each marker in each frame. With time standing still, nothing is tracked."""
    detector = Detector(profile)
    for frame in frames:
        detector.detect(frame, 0.0)
        yield {
            name: (slice(max(top, 0), top + height), slice(max(left, 0), left + width))
            for name, (left, top, width, height) in detector.marks.items()
        }


def _count(profile: Profile, frames: Sequence[MatLike]) -> int:
    return sum(map(len, _marks(profile, frames)))


def _balanced(pixels: MatLike, gains: Gains) -> Pixels:
    scaled = np.asarray(pixels, np.float32).reshape(-1, 1, 3) * np.array(gains[::-1], np.float32) / 255
    return np.asarray(cv2.cvtColor(scaled, cv2.COLOR_BGR2HSV), np.float32).reshape(-1, 3)


def _apart(hues: Any, hue: Any) -> Any:
    """The signed difference in degrees. It wraps, since red lies on both sides of 0."""
    return (hues - hue + 180) % 360 - 180


def _measure(seeker: Profile, frames: Sequence[MatLike]) -> dict[str, Ink]:
    colours = seeker.colours
    samples: dict[str, list[Pixels]] = {name: [] for name in NAMES}
    for frame, marks in zip(frames, _marks(seeker, frames), strict=True):
        for mark, box in marks.items():
            names = COLLAR if mark == PARTNER else POSTS[0]
            pixels = _balanced(frame[box], colours.white_balance)
            pixels = pixels[(pixels[:, 1] > colours.min_saturation) & (pixels[:, 2] > colours.min_value)]
            away = np.abs(_apart(pixels[:, :1], np.array([getattr(colours, name) for name in names])))
            for place, name in enumerate(names):
                own = pixels[(away.argmin(axis=1) == place) & (away[:, place] < colours.tolerance_deg)]
                # A few strays of a colour that faces away are only mixtures along a seam.
                if len(own) > 0.15 * len(pixels):
                    samples[name].append(own)
    return {
        name: _ink(np.concatenate(parts), getattr(colours, name))
        for name, parts in samples.items()
        if sum(map(len, parts)) >= MIN_PIXELS
    }


def _ink(pixels: Pixels, near: float) -> Ink:
    hue = (near + np.median(_apart(pixels[:, 0], near))) % 360
    spread = np.percentile(np.abs(_apart(pixels[:, 0], hue)), 75)
    return Ink(float(hue), float(spread), *map(float, np.median(pixels[:, 1:], axis=0)))


def _background(seeker: Profile, frames: Sequence[MatLike]) -> float:
    """The saturation that all but specks of the empty arena stay under."""
    highest = 0.0
    for frame, marks in zip(frames, _marks(seeker, frames), strict=True):
        scenery = np.array(frame)
        for box in marks.values():
            scenery[box] = 0
        pixels = _balanced(scenery[::2, ::2], seeker.colours.white_balance)
        saturations = np.where(pixels[:, 2] > Colours().min_value, pixels[:, 1], 0)
        highest = max(highest, float(np.percentile(saturations, 98)))
    return highest


def _limits(inks: dict[str, Ink], background: float) -> dict[str, float]:
    """Above the scenery if that can be, but always with room for shade and blur on the markers."""
    palest, darkest = min(ink.saturation for ink in inks.values()), min(ink.value for ink in inks.values())
    return {
        "min_saturation": round(min(max(0.48 * palest, background + 0.03), 0.7 * palest), 2),
        "min_value": round(min(Colours().min_value, 0.35 * darkest), 2),
    }


def _check(colours: Colours, inks: dict[str, Ink]) -> None:
    for name, ink in inks.items():
        if ink.spread > MAX_SPREAD_DEG:
            raise PoorFit(
                f"{name} varies by {ink.spread:.0f} degrees of hue, over the limit of {MAX_SPREAD_DEG:.0f}: "
                "use one kind of lamp, add light, and bring the markers nearer"
            )
    for one, other in combinations(NAMES, 2):
        gap = abs(_apart(getattr(colours, one), getattr(colours, other)))
        if gap < MIN_SEPARATION_DEG:
            raise PoorFit(
                f"{one} and {other} are only {gap:.0f} degrees of hue apart: "
                "use whiter light, or print the markers on matt paper with another printer"
            )


def _why_nothing_shows(frames: Sequence[MatLike]) -> str:
    brightest = np.concatenate([np.asarray(frame)[::4, ::4].max(axis=2).ravel() for frame in frames])
    if np.median(brightest) < 40:
        return "no marker shows, and the frames are dark: add light, or lengthen camera.exposure"
    if np.mean(brightest >= CLIPPED) > MAX_CLIPPED:
        return "no marker shows, and the frames are washed out: dim the light, or shorten camera.exposure"
    return (
        "no marker shows: put the collar about 0.4 m in front of the camera, with any posts in view, "
        "and check the sizes under [collar] and [posts]"
    )


def _report(colours: Colours, inks: dict[str, Ink], markers: int, frames: int, empty: int) -> str:
    lines = ["White balance: red {:.2f}, green {:.2f}, blue {:.2f}.".format(*colours.white_balance)]
    lines += [
        f"  {name:8} hue {ink.hue:5.1f} +- {ink.spread:.1f} deg, saturation {ink.saturation:.2f}"
        if (ink := inks.get(name))
        else f"  {name:8} not seen, and left as it was"
        for name in NAMES
    ]
    lines.append(f"Markers found: {markers} in {frames} frames.")
    if empty:
        lines.append(f"False collars: none in {empty} frames of the empty arena.")
    return "\n".join(lines)
