"""A run's output folder, which a power cut at any moment leaves fit to resume or to start again."""

import fcntl
import json
import os
import threading
import tomllib
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import tomlkit

from tlrl_embedded._version import __version__
from tlrl_embedded.learning.archive import Archive, write_archive
from tlrl_embedded.learning.history import as_history
from tlrl_embedded.model.files import (
    read_limited,
    refuse_to_replace,
    remove_drafts,
    sync_folder,
    write_atomically,
)
from tlrl_embedded.runs.episode_table import HEADING, EpisodeTable
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.tasks.config import MAX_SEEDS, Config


class BootPermit:
    """Only a person makes it, and every stop but a power cut takes it away."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "keep-going"
        self._suspended = False
        self._lock = threading.Lock()

    def pause(self, stopped: bool) -> None:
        """A person who has stopped the robot may switch it off next, so it is away until they resume."""
        with self._lock:
            if stopped:
                self._suspended |= self._remove()
            elif self._suspended:
                self._suspended = False
                self.path.touch()
                sync_folder(self.path.parent)

    def withdraw(self) -> None:
        with self._lock:
            self._suspended = False
            self._remove()

    def _remove(self) -> bool:
        try:
            self.path.unlink()
        except FileNotFoundError:
            return False
        sync_folder(self.path.parent)
        return True


Snapshot = Mapping[int, Archive]
"""Each seed's policy at one moment, the first seed's first."""

_PREVIOUS, _DAMAGED = ".previous", ".damaged"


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
        self._episodes, self._table_saved = EpisodeTable(), False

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
                raise ValueError(f"another run has just been saved in {self.path}; choose another `out=`")
            sync_folder(self.path.resolve().parent)
        remove_drafts(self.path)

    def begin(self, config: Config, versions: Mapping[str, str], snapshot: Snapshot, fresh: bool) -> None:
        if fresh:
            self._starting.touch()
            sync_folder(self.path)
            for file in self._products():
                file.unlink()
        for file in self._damaged:
            file.replace(_beside(file, _DAMAGED))
        versions = {"package": __version__, **versions}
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
            histories = {seed: as_history(archive.arrays["history"]) for seed, archive in snapshot.items()}
            self._table_saved &= not self._episodes.update(histories)
            list(saving)
        # Last, so that it lists no episode that a policy lacks.
        if not self._table_saved:
            write_atomically(self._table, self._episodes.encode())
            self._table_saved = True

    def save_health(self, health: Mapping[str, Any]) -> None:
        write_atomically(self._summary, f"{json.dumps(health, indent=2)}\n".encode())

    def load(self, warn: Callable[[str], None]) -> list[Policy]:
        """Changes no file. `warn` is told of each policy that had to come from the checkpoint before."""
        if self._starting.exists() or not (self.policy.exists() or self.previous.exists()):
            raise ValueError(f"{self.path} holds no run to resume; leave out `resume=True` to start one")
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
            raise ValueError(f"another run is using {self.path}; stop it, or choose another `out=`") from None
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
        tabled = _begins_with(self._table, HEADING)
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
