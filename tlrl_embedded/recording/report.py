"""Shows a replay: its findings in words or as JSON, and its ticks as pictures."""

from dataclasses import asdict
from typing import Any

import numpy as np
from cv2.typing import MatLike

from tlrl_embedded.model.values import Detection
from tlrl_embedded.recording.replay import Comparison, Findings, ReplayedTick
from tlrl_embedded.vision.annotation import RED, WHITE, annotated, captioned
from tlrl_embedded.vision.detector import Box

LISTED = 10


def as_json(findings: Findings) -> dict[str, Any]:
    values = asdict(findings)
    for name in "sightings", "vision":
        values[name]["differences"] = [difference._asdict() for difference in values[name]["differences"]]
    return values


def in_words(findings: Findings) -> str:
    lines = [f"Episodes: {findings.episodes:,}; ticks: {findings.ticks:,}; frames: {findings.frames:,}"]
    if findings.cut_short:
        lines.append("The recording is cut short or damaged, and was read up to there.")
    if findings.unchecked:
        lines.append(f"{findings.unchecked:,} decisions follow a gap, and were not checked.")
    if not findings.has_policy:
        lines.append(
            "A person or chance chose the actions, so only states are compared; add --policy for more."
        )
    lines += _compared("From the recorded sightings", findings.sightings, findings.has_policy)
    if findings.vision.decisions:
        lines += _compared("Through today's vision", findings.vision, findings.has_policy)
    return "\n".join(lines)


def _compared(title: str, comparison: Comparison, has_policy: bool) -> list[str]:
    differences = comparison.differences
    counts = [f"{len(differences):,} actions"] * has_policy + [f"{comparison.states_differ:,} states"]
    lines = [f"{title}: {' and '.join(counts)} differ in {comparison.decisions:,} decisions"]
    lines += [
        f"  episode {d.episode} at {d.seconds:.1f} s: {d.recorded}, today {d.today}"
        for d in differences[:LISTED]
    ]
    if len(differences) > LISTED:
        lines.append(f"  and {len(differences) - LISTED:,} more; --json lists them all")
    return lines


HEIGHT, WIDTH = 240, 320
_NO_FRAME = np.full((HEIGHT, WIDTH, 3), 70, np.uint8)


def picture_of(tick: ReplayedTick) -> MatLike:
    if tick.frame is None:
        sketched = {name: _sketch(found) for name, found in tick.sighting.objects.items()}
        picture = annotated(_NO_FRAME, tick.sighting, sketched)
    else:
        picture = annotated(tick.frame, tick.sighting, tick.marks)
    words = f"episode {tick.episode}  {tick.seconds:5.1f} s  {tick.action or ''}"
    if tick.today is None:
        return captioned(picture, words, WHITE)
    return captioned(picture, f"{words}; today: {tick.today}", RED)


def _sketch(found: Detection) -> Box:
    """In its direction, and larger when it is nearer."""
    side = round(20 / max(found.distance, 0.2))
    return round(np.clip(found.x, -1, 2) * WIDTH) - side // 2, (HEIGHT - side) // 2, side, side
