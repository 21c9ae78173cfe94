"""A run's output folder, which a power cut at any moment leaves fit to resume or to start again."""

import fcntl
import json
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count
from pathlib import Path
from typing import Any, Self

import tomlkit

from tlrl_embedded import __version__
from tlrl_embedded.learning.archive import Archive, write_archive
from tlrl_embedded.model.files import remove_drafts, sync_folder, write_atomically
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.saving.episode_table import episode_table
from tlrl_embedded.runs.unattended.boot_permit import BootPermit

Snapshot = Mapping[int, Archive]
"""Each seed's policy at one moment, the first seed's first."""

_PREVIOUS, _DAMAGED = ".previous", ".damaged"
_PRODUCTS = (
    *(policy + suffix for policy in ("policy.npz", "policy-seed*.npz") for suffix in ("", _PREVIOUS)),
    *("episodes.csv", "config.toml", "curve.png", "summary.json"),
)


class RunFolder:
    """The policy files are the record; the table and the curve are drawn from them.

    Inside its `with` block no other run can use it. The lock is the kernel's, so a kill leaves none behind.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.policy = path / "policy.npz"
        self.previous = _beside(self.policy, _PREVIOUS)
        self.curve = path / "curve.png"
        self.boot_permit = BootPermit(path)
        # While this exists, the other files are the remains of one run or the beginnings of another.
        self._starting = path / ".starting"
        self._lock: int | None = None
        self._damaged: list[Path] = []
        self._tabled: int | None = None

    @classmethod
    def unused(cls, path: Path) -> Self:
        """`path`, or else the first of `path-2`, `path-3`... that does not exist."""
        numbered = (path.with_name(f"{path.name}-{number}") for number in count(2))
        return cls(next(candidate for candidate in chain([path], numbered) if not candidate.exists()))

    def __enter__(self) -> Self:
        if self.path.exists():
            self._claim()
        return self

    def __exit__(self, *_: object) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def holds_run(self) -> bool:
        return bool(self._products()) and not self._starting.exists()

    def prepare(self) -> None:
        """Makes the folder, and clears away what a kill left half written."""
        if self._lock is None:
            self.path.mkdir(parents=True, exist_ok=True)
            self._claim()
            if self.holds_run():
                raise ValueError(f"another run has just been saved in {self.path}; choose another --out")
            sync_folder(self.path.resolve().parent)
        remove_drafts(self.path)

    def begin(self, config: Config, firmware: str | None, snapshot: Snapshot, fresh: bool) -> None:
        if fresh:
            self._starting.touch()
            sync_folder(self.path)
            for file in self._products():
                file.unlink()
        for file in self._damaged:
            file.replace(_beside(file, _DAMAGED))
        versions = {"package": __version__} | ({"firmware": firmware} if firmware else {})
        text = tomlkit.dumps({**config.model_dump(mode="json", exclude_none=True), "versions": versions})
        write_atomically(self.path / "config.toml", text.encode())
        self.save(snapshot)
        if fresh:
            self._starting.unlink()
            sync_folder(self.path)

    def save(self, snapshot: Snapshot) -> None:
        first, *others = snapshot
        with ThreadPoolExecutor() as pool:  # Compressing and syncing release the GIL.
            saving = pool.map(lambda seed: _replace(self._further(seed), snapshot[seed]), others)
            _replace(self.policy, snapshot[first])
            histories = {seed: archive.arrays["history"] for seed, archive in snapshot.items()}
            episodes = sum(map(len, histories.values()))
            table = None if episodes == self._tabled else episode_table(histories)
            list(saving)
        # Last, so that it lists no episode that a policy lacks.
        if table is not None:
            write_atomically(self.path / "episodes.csv", table)
            self._tabled = episodes

    def save_health(self, health: Mapping[str, Any]) -> None:
        write_atomically(self.path / "summary.json", f"{json.dumps(health, indent=2)}\n".encode())

    def load(self, warn: Callable[[str], None]) -> list[Policy]:
        """Changes no file. `warn` is told of each policy that had to come from the checkpoint before."""
        if not (self.holds_run() and (self.policy.exists() or self.previous.exists())):
            raise ValueError(f"{self.path} holds no run to resume; leave out --resume to start one")
        first = self._newest(self.policy, warn)
        return [first, *(self._newest(self._further(seed), warn) for seed in first.config.seed_range[1:])]

    def _newest(self, path: Path, warn: Callable[[str], None]) -> Policy:
        try:
            return Policy.load(path)
        except (ValueError, FileNotFoundError) as error:
            previous = _beside(path, _PREVIOUS)
            try:
                policy = Policy.load(previous)
            except (ValueError, FileNotFoundError):
                raise error from None
            cause = error if path.exists() else f"{path} is missing"
        warn(f"Warning: {cause}. Using {previous}, which has {len(policy.history)} episodes.")
        if path.exists():
            self._damaged.append(path)
        return policy

    def _claim(self) -> None:
        lock = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            raise ValueError(f"another run is using {self.path}; stop it, or choose another --out") from None
        self._lock = lock

    def _products(self) -> list[Path]:
        return [file for pattern in _PRODUCTS for file in self.path.glob(pattern)]

    def _further(self, seed: int) -> Path:
        return self.path / f"policy-seed{seed}.npz"


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _replace(path: Path, archive: Archive) -> None:
    write_archive(path, archive, previous=_beside(path, _PREVIOUS))
