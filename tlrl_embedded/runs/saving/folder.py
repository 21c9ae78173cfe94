"""A run's output folder, which a power cut at any moment leaves fit to resume or to start again."""

import fcntl
import json
import os
import tomllib
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, Self

import tomlkit

from tlrl_embedded import __version__
from tlrl_embedded.learning.archive import Archive, write_archive
from tlrl_embedded.model.files import (
    read_limited,
    refuse_to_replace,
    remove_drafts,
    sync_folder,
    write_atomically,
)
from tlrl_embedded.runs.config import MAX_SEEDS, Config
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.saving.episode_table import episode_table
from tlrl_embedded.runs.unattended.boot_permit import BootPermit

Snapshot = Mapping[int, Archive]
"""Each seed's policy at one moment, the first seed's first."""

_PREVIOUS, _DAMAGED = ".previous", ".damaged"
_TABLE_HEADING = b"seed,episode,steps,reward,success,seconds"


class RunFolder:
    """The policy files are the record; the table and the curve are drawn from them.

    Inside its `with` block no other run can use it. The lock is the kernel's, so a kill leaves none behind.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.policy = path / "policy.npz"
        self.previous = _beside(self.policy, _PREVIOUS)
        self.curve = path / "curve.png"
        self._config, self._table = path / "config.toml", path / "episodes.csv"
        self._summary = path / "summary.json"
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
        return not self._starting.exists() and self._stored_seeds() is not None

    def check_free(self, config: Config) -> None:
        """Refuses a run that would write over a file that no run wrote."""
        ours = self._products()
        refuse_to_replace((file for file in self._files_of(config.seed_range) if file not in ours), "run")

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
        write_atomically(self._config, text.encode())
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
            write_atomically(self._table, table)
            self._tabled = episodes

    def save_health(self, health: Mapping[str, Any]) -> None:
        write_atomically(self._summary, f"{json.dumps(health, indent=2)}\n".encode())

    def load(self, warn: Callable[[str], None]) -> list[Policy]:
        """Changes no file. `warn` is told of each policy that had to come from the checkpoint before."""
        if self._starting.exists() or not (self.policy.exists() or self.previous.exists()):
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

    def _files_of(self, seeds: range) -> list[Path]:
        """The names that a run needs. The config accounts for the others, so it is deleted last."""
        policies = [*map(self._further, seeds[1:]), self.policy]
        previous = [_beside(policy, _PREVIOUS) for policy in policies]
        return [*previous, *policies, self.curve, self._summary, self._table, self._config]

    def _products(self) -> list[Path]:
        """The files that the run in this folder wrote. A name alone does not make a file one of them."""
        seeds = self._stored_seeds()
        if seeds is None and not self._starting.exists():
            return []
        tabled = _begins_with(self._table, _TABLE_HEADING)
        recognised = {
            self._table: tabled,
            self._config: tabled or _seeds_in(self._config) is not None,
            self._summary: _is_summary(self._summary),
        }
        return [
            file for file in self._files_of(seeds or range(1)) if file.exists() and recognised.get(file, True)
        ]

    def _stored_seeds(self) -> range | None:
        """None if the folder has neither a run's config nor a run's policy."""
        if seeds := _seeds_in(self._config):
            return seeds
        for path in self.policy, self.previous:
            with suppress(OSError, ValueError):
                return Policy.load(path).config.seed_range
        return None

    def _further(self, seed: int) -> Path:
        return self.path / f"policy-seed{seed}.npz"


def _seeds_in(config: Path) -> range | None:
    with suppress(OSError, ValueError, RecursionError):
        match tomllib.loads(read_limited(config, 4, "a run's config").decode("utf-8-sig")):
            case {"task": str(), "seed": int(seed), "seeds": int(seeds), "versions": {"package": str()}}:
                return range(seed, seed + min(seeds, MAX_SEEDS))
    return None


def _begins_with(path: Path, start: bytes) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(start)) == start
    return False


def _is_summary(path: Path) -> bool:
    with suppress(OSError, ValueError, RecursionError):
        summary = json.loads(read_limited(path, 4, "a run's summary"))
        return isinstance(summary, dict) and "faults" in summary
    return False


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _replace(path: Path, archive: Archive) -> None:
    write_archive(path, archive, previous=_beside(path, _PREVIOUS))
