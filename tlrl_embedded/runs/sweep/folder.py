"""A sweep's folder: what it is a sweep of, and a file for each finished run."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tlrl_embedded.learning.archive import Archive, read_archive, write_archive
from tlrl_embedded.learning.episodes import Result
from tlrl_embedded.model.files import remove_drafts, write_atomically
from tlrl_embedded.runs.saving.folder import RunFolder
from tlrl_embedded.runs.sweep.grid import Combination
from tlrl_embedded.runs.sweep.identity import facts_of
from tlrl_embedded.runs.sweep.run import History, Run

VERSION = 1
MAX_RECORD_BYTES = 2**20
_WAYS_OUT = "add --overwrite, or choose another --out"


class SweepFolder:
    """A run's file is named after all that decides it, so no other run's result can pass for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ranking, self.runs = path / "ranking.csv", path / "runs.csv"
        self.plot, self.curves = path / "ranking.png", path / "best.png"
        self._record, self._results = path / "sweep.json", path / "results"

    @contextmanager
    def claimed(self, grid: Sequence[Combination], overwrite: bool) -> Iterator[None]:
        """For this sweep alone, which may differ from the last in its values and seeds only."""
        self.path.mkdir(parents=True, exist_ok=True)
        with RunFolder(self.path) as locked:
            if locked.holds_run():
                raise ValueError(f"{self.path} holds a run of tlrl train; choose another --out")
            record = _record_of(grid[0])
            if overwrite:
                for file in self._products():
                    file.unlink()
            elif self._record.exists():
                self._check_same(record)
            elif products := self._products():
                raise ValueError(f"{products[0]} is in the way; {_WAYS_OUT}")
            self._results.mkdir(exist_ok=True)
            remove_drafts(self.path)
            remove_drafts(self._results)
            write_atomically(self._record, f"{json.dumps(record, indent=2)}\n".encode())
            yield

    def save(self, name: str, history: History) -> None:
        write_archive(self._file(name), Archive({"run": name}, {"history": history}))

    def load(self, run: Run) -> History:
        archive, shape = (
            read_archive(self._file(run.name)),
            (run.combination.config.episodes, len(Result._fields)),
        )
        history = archive.arrays.get("history")
        if archive.header != {"run": run.name} or history is None or history.shape != shape:
            raise ValueError(f"{self._file(run.name)} is not the result that its name says")
        return history

    def has(self, run: Run) -> bool:
        """A damaged result counts as none, since training it again gives the same."""
        with suppress(FileNotFoundError, ValueError):
            self.load(run)
            return True
        return False

    def _file(self, name: str) -> Path:
        return self._results / f"{name}.npz"

    def _products(self) -> list[Path]:
        files = [self.ranking, self.runs, self.plot, self.curves, self._record]
        return [*self._results.glob(f"{'[0-9a-f]' * 16}-seed*.npz"), *filter(Path.exists, files)]

    def _check_same(self, record: dict[str, Any]) -> None:
        match self._stored():
            case {"version": version, "varied": list(varied), "fixed": dict(fixed)} if version == VERSION:
                theirs, ours = {"--vary": varied, **fixed}, {"--vary": record["varied"], **record["fixed"]}
            case _:
                raise ValueError(f"{self._record} is damaged, or from another release; {_WAYS_OUT}")
        for key in theirs | ours:
            if theirs.get(key) != ours.get(key):
                old, new = (facts.get(key, "not given") for facts in (theirs, ours))
                raise ValueError(
                    f"{self.path} holds another sweep: its {key} is {old}, not {new}; {_WAYS_OUT}"
                )

    def _stored(self) -> Any:
        with self._record.open("rb") as file, suppress(ValueError, RecursionError):
            return json.loads(file.read(MAX_RECORD_BYTES))


def _record_of(combination: Combination) -> dict[str, Any]:
    inside_varied = tuple(f"{key}." for key in combination.values)
    facts = facts_of(combination.config)
    fixed = {key: value for key, value in facts.items() if not f"{key}.".startswith(inside_varied)}
    return {"version": VERSION, "varied": sorted(combination.values), "fixed": fixed}
