"""A run's output folder."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count
from pathlib import Path
from typing import Any, Self

import tomlkit

from tlrl_embedded import __version__
from tlrl_embedded.model.files import write_atomically
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.episode_table import episode_table
from tlrl_embedded.runs.policy import Policy

_PRODUCTS = ("policy.npz", "policy-seed*.npz", "episodes.csv", "config.toml", "curve.png", "summary.json")


class RunFolder:
    """The policy files are the record; the table and the curve are drawn from them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.policy = path / "policy.npz"
        self.curve = path / "curve.png"

    @classmethod
    def unused(cls, path: Path) -> Self:
        """`path`, or else the first of `path-2`, `path-3`... that does not exist."""
        numbered = (path.with_name(f"{path.name}-{number}") for number in count(2))
        return cls(next(candidate for candidate in chain([path], numbered) if not candidate.exists()))

    def products(self) -> list[Path]:
        return [file for pattern in _PRODUCTS for file in self.path.glob(pattern)]

    def begin(self, config: Config, firmware: str | None, fresh: bool) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        for file in self.products() if fresh else ():
            file.unlink()
        versions = {"package": __version__} | ({"firmware": firmware} if firmware else {})
        text = tomlkit.dumps({**config.model_dump(mode="json", exclude_none=True), "versions": versions})
        write_atomically(self.path / "config.toml", text.encode())

    def save(self, policies: Sequence[Policy]) -> None:
        first, *others = policies
        with ThreadPoolExecutor() as pool:  # Compressing and syncing release the GIL.
            saving = pool.map(
                lambda policy: policy.save(self._policy_path(first.config, policy.seed)), others
            )
            table = episode_table({policy.seed: policy.history for policy in policies})
            list(saving)
        # The first seed's file comes last: once it exists, so do all the others.
        first.save(self.policy)
        write_atomically(self.path / "episodes.csv", table)

    def save_health(self, health: Mapping[str, Any]) -> None:
        write_atomically(self.path / "summary.json", f"{json.dumps(health, indent=2)}\n".encode())

    def load(self) -> list[Policy]:
        if not self.policy.exists():
            raise ValueError(f"{self.path} holds no run to resume; leave out --resume to start one")
        first = Policy.load(self.policy)
        others = first.config.seed_range[1:]
        return [first, *(Policy.load(self._policy_path(first.config, seed)) for seed in others)]

    def _policy_path(self, config: Config, seed: int) -> Path:
        return self.policy if seed == config.seed else self.path / f"policy-seed{seed}.npz"
