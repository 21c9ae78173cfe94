"""What the vision pipeline makes of images, video or a camera."""

import math
from collections.abc import Generator, Sequence
from contextlib import nullcontext
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tlrl_embedded.model.markers import CAGE, PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.tasks import SHOWCASE, TASKS
from tlrl_embedded.vision.annotation import annotated
from tlrl_embedded.vision.annotation_files import Album
from tlrl_embedded.vision.camera_eye import new_detector
from tlrl_embedded.vision.sources import frames


def see(
    sources: Sequence[str], profile: Profile, out: Path | None = None
) -> Generator[dict[str, Any], None, None]:
    """A report for each frame. With `out`, the frames are also saved there, annotated."""
    detector = new_detector(profile)
    with Album(out, profile.camera.rate) if out else nullcontext() as album:
        for source in sources:
            for number, (name, frame) in enumerate(frames(source, profile.camera)):
                sighting = detector.detect(frame, number / profile.camera.rate)
                if album:
                    album.add(annotated(frame, sighting, detector.marks))
                yield _report(name, sighting)
                if album and album.full:
                    return


def _report(name: str, sighting: Sighting) -> dict[str, Any]:
    """`state` is the part of the showcase task's state that a single frame gives."""
    fields = {PARTNER: ("x", "distance", "rotation"), CAGE: ("x", "distance", "left", "right")}
    report: dict[str, Any] = {"frame": name, **dict.fromkeys(fields)}
    for marker, seen in sighting.objects.items():
        report[marker] = {field: getattr(seen, field) for field in fields.get(marker, ("x", "distance"))}
    return {**report, "state": resolve_name(TASKS[SHOWCASE]).task_class.state_in_frame(sighting)}


def describe(report: dict[str, Any]) -> str:
    def place(name: str) -> str:
        found = report[name]
        if found is None:
            return f"{name} not seen"
        turned = (
            "" if found.get("rotation") is None else f", turned {math.degrees(found['rotation']):+.0f} deg"
        )
        return f"{name} at x {found['x']:.3f}, {found['distance']:.2f} m{turned}"

    state = " ".join(f"{value:.2f}" for value in report["state"].values())
    places = "; ".join(place(name) for name in report if name not in ("frame", "state"))
    return f"{report['frame']}: {places}; state {state}"
