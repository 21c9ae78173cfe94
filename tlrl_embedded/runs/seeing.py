"""What the vision pipeline makes of images, video or a camera."""

import math
from collections.abc import Iterator
from typing import Any

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.tasks.guidance_state import SEEN_AXES, seen_state
from tlrl_embedded.vision.detector import Detector
from tlrl_embedded.vision.sources import frames


def see(source: str, profile: Profile) -> Iterator[dict[str, Any]]:
    """A report for each frame. `state` is the part of the guidance state that a single frame gives."""
    detector = Detector(profile)
    for name, frame in frames(source, profile.camera):
        sighting = detector.detect(frame, 0.0)
        agent, cage = sighting.objects.get("agent"), sighting.objects.get("cage")
        yield {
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
