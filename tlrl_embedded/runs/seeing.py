"""What the vision pipeline makes of images, video or a camera."""

import math
from collections.abc import Generator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.tasks.guidance_state import SEEN_AXES, seen_state
from tlrl_embedded.vision.annotation import annotated
from tlrl_embedded.vision.annotation_files import Album
from tlrl_embedded.vision.detector import Detector
from tlrl_embedded.vision.sources import frames


def see(
    sources: Sequence[str], profile: Profile, out: Path | None = None
) -> Generator[dict[str, Any], None, None]:
    """A report for each frame. With `out`, the frames are also saved there, annotated."""
    detector = Detector(profile)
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
    """`state` is the part of the guidance state that a single frame gives."""
    agent, cage = sighting.objects.get("agent"), sighting.objects.get("cage")
    return {
        "frame": name,
        "agent": agent and {"x": agent.x, "distance": agent.distance, "rotation": agent.rotation},
        "cage": cage and {"x": cage.x, "distance": cage.distance, "left": cage.left, "right": cage.right},
        "state": dict(zip(SEEN_AXES, seen_state(sighting), strict=True)),
    }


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
    return f"{report['frame']}: {place('agent')}; {place('cage')}; state {state}"
