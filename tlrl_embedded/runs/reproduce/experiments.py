"""What each of the papers' experiments runs and reports."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.reproduce.findings import Findings
from tlrl_embedded.runs.reproduce.pursuit import pursuit_findings
from tlrl_embedded.runs.reproduce.seeds import Trained
from tlrl_embedded.runs.reproduce.two_layer import capture_findings, guidance_findings

TWO_LAYER_METHODS = ("two-layer", "sarsa1", "sarsa2")


class Experiment(NamedTuple):
    methods: tuple[str, ...]
    seeds: int
    episodes: int
    findings: Callable[[Config, Mapping[str, Sequence[Trained]]], Findings]


EXPERIMENTS = {
    "capture": Experiment(TWO_LAYER_METHODS, 100, 20_000, capture_findings),
    "guidance": Experiment((*TWO_LAYER_METHODS, "efficient"), 20, 2000, guidance_findings),
    "pursuit": Experiment(
        ("hmrl", "hmrl-no-atfield", "hmrl-rules", "efficient"), 10, 20_000, pursuit_findings
    ),
}
