"""Puts a run's faults, latencies and link statistics into words."""

from collections.abc import Mapping
from typing import Any


def describe_timing(health: Mapping[str, Any]) -> list[str]:
    latencies = health.get("latency_ms", {})
    lines = [f"{'Latency in ms':14}{'p50':>9}{'p99':>9}{'max':>9}"] if latencies else []
    for stage, times in latencies.items():
        lines.append(f"  {stage:12}{times['p50']:9.3f}{times['p99']:9.3f}{times['max']:9.3f}")
    if "real_time" in health:
        granted = {name: "yes" if given else "not allowed" for name, given in health["real_time"].items()}
        lines.append(f"Real time: {_listed(granted)}")
    return lines


def describe(health: Mapping[str, Any]) -> str:
    lines = describe_timing(health)
    if health.get("link"):
        lines.append(f"Link: {_listed(health['link'])}")
    if "unattended" in health:
        lines.append(f"Unattended: {_listed(health['unattended'])}")
    lines.append(f"Faults: {health['faults']}")
    return "\n".join(lines)


def _listed(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in values.items())
