"""A run's output folder."""

import io
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path
from typing import Self

import tomlkit

from tlrl_embedded import __version__
from tlrl_embedded.model.files import write_atomically
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.policy import Policy

_PRODUCTS = ("policy.npz", "policy-seed*.npz", "episodes.csv", "config.toml", "curve.png")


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
        table = io.StringIO()
        table.write("seed,episode,steps,reward,success,seconds\n")
        # The first seed's file comes last: once it exists, so do all the others.
        for policy in reversed(policies):
            policy.save(self._policy_path(policy.config, policy.seed))
        for policy in policies:
            table.writelines(
                f"{policy.seed},{episode},{steps:.0f},{reward:.10g},{success:.0f},{seconds:.3f}\n"
                for episode, (steps, reward, success, seconds) in enumerate(policy.history.tolist(), 1)
            )
        write_atomically(self.path / "episodes.csv", table.getvalue().encode())

    def load(self) -> list[Policy]:
        if not self.policy.exists():
            raise ValueError(f"{self.path} holds no run to resume; leave out --resume to start one")
        first = Policy.load(self.policy)
        others = first.config.seed_range[1:]
        return [first, *(Policy.load(self._policy_path(first.config, seed)) for seed in others)]

    def _policy_path(self, config: Config, seed: int) -> Path:
        return self.policy if seed == config.seed else self.path / f"policy-seed{seed}.npz"
