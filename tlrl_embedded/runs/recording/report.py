"""Puts a replay's findings into words, or into JSON."""

from dataclasses import asdict
from typing import Any

from tlrl_embedded.runs.recording.replay import Comparison, Findings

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
