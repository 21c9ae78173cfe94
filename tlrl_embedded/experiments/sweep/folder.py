"""A sweep's folder: what it is a sweep of, and a file for each finished run."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from tlrl_embedded._version import __version__
from tlrl_embedded.experiments.sweep.grid import Combination
from tlrl_embedded.experiments.sweep.identity import facts_of, hash_of, modules_of
from tlrl_embedded.experiments.sweep.run import Job
from tlrl_embedded.learning.archive import Archive, read_archive, write_archive
from tlrl_embedded.learning.history import History, Result, as_history, as_table
from tlrl_embedded.model.files import refuse_to_replace, remove_drafts, write_atomically
from tlrl_embedded.runs.folder import RunFolder
from tlrl_embedded.tasks.config import Config, parse_config

VERSION = 1
MAX_RECORD_BYTES = 2**20
_WAYS_OUT = "add --overwrite, or choose another --out"
_RESULT = re.compile(r"[0-9a-f]{16}-seed\d+\.npz")
_FIRST_PACKAGE_KEY = "tlrl-embedded"  # Release 0.1 lists its own version among the fixed settings.


class _Record(NamedTuple):
    """sweep.json, which is written once, when the sweep begins."""

    package: str
    varied: list[str]
    fixed: dict[str, Any]
    modules: dict[str, str]


class SweepFolder:
    """A result is named after the fixed settings as sweep.json has them, and its own values and seed.

    So no other run's result can pass for it, and a release with more settings finds it under the same name.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ranking, self.runs = path / "ranking.csv", path / "runs.csv"
        self.plot, self.curves = path / "ranking.png", path / "best.png"
        self._record, self._results = path / "sweep.json", path / "results"
        self.begun_by = __version__
        """The version of the package that began the sweep."""

    @property
    def method(self) -> Any:
        """That of the sweep which it holds, which may have begun when the task had another default."""
        stored = self._stored()
        return stored and stored.fixed.get("method")

    @contextmanager
    def claimed(self, grid: Sequence[Combination], overwrite: bool) -> Iterator[list[Combination]]:
        """For this sweep alone, which may differ from the last in its values and seeds only.

        Yields the grid with the names of its results.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        with RunFolder(self.path) as locked:
            if locked.holds_run():
                raise ValueError(f"{self.path} holds a run of tlrl train; choose another --out")
            record, stored = _record_of(grid[0]), self._stored()
            results = [file for file in self._results.glob("*") if _RESULT.fullmatch(file.name)]
            files = [self.ranking, self.runs, self.plot, self.curves, *results, self._record]
            if not (stored or results):
                refuse_to_replace(files, "sweep")
            elif overwrite:
                for file in files:
                    file.unlink(missing_ok=True)
            elif stored:
                self._check_same(stored, record, grid[0].config)
                record = stored
            else:
                raise ValueError(f"{self._record} is missing, damaged, or from a later release; {_WAYS_OUT}")
            self._results.mkdir(exist_ok=True)
            remove_drafts(self.path)
            remove_drafts(self._results)
            if record is not stored:
                text = json.dumps({"version": VERSION, **record._asdict()}, indent=2)
                write_atomically(self._record, f"{text}\n".encode())
            self.begun_by = record.package
            yield [each._replace(name=hash_of(record.fixed | _facts(each, varied=True))) for each in grid]

    def save(self, name: str, history: History) -> None:
        write_archive(self._file(name), Archive({"run": name}, {"history": as_table(history)}))

    def load(self, run: Job) -> History:
        archive = read_archive(self._file(run.name))
        shape = run.combination.config.episodes, len(Result._fields)
        history = archive.arrays.get("history")
        if archive.header != {"run": run.name} or history is None or history.shape != shape:
            raise ValueError(f"{self._file(run.name)} is not the result that its name says")
        return as_history(history)

    def has(self, run: Job) -> bool:
        """A damaged result counts as none, since training it again gives the same."""
        with suppress(FileNotFoundError, ValueError):
            self.load(run)
            return True
        return False

    def _file(self, name: str) -> Path:
        return self._results / f"{name}.npz"

    def _check_same(self, stored: _Record, record: _Record, config: Config) -> None:
        theirs, ours = ({"--vary": each.varied, **each.fixed} for each in (stored, record))
        theirs.pop(_FIRST_PACKAGE_KEY, None)
        # A setting that has been added since the sweep began is no change while it has its default.
        defaults = parse_config({"task": config.task, "method": config.method}, "the sweep").by_key()
        for key in theirs | ours:
            if theirs.get(key, defaults.get(key)) != ours.get(key):
                old, new = (facts.get(key, "not given") for facts in (theirs, ours))
                raise ValueError(
                    f"{self.path} holds another sweep: its {key} is {old}, not {new}; {_WAYS_OUT}"
                )
        for name in sorted(stored.modules.keys() & record.modules.keys()):
            if stored.modules[name] != record.modules[name]:
                raise ValueError(
                    f"{self.path} holds another sweep: its module {name} has changed; {_WAYS_OUT}"
                )

    def _stored(self) -> _Record | None:
        with (
            suppress(FileNotFoundError, TypeError, ValueError, RecursionError),
            self._record.open("rb") as file,
        ):
            match record := json.loads(file.read(MAX_RECORD_BYTES)):
                case {"version": version, "varied": list(varied), "fixed": dict(fixed)} if version == VERSION:
                    package = record.get("package", fixed.get(_FIRST_PACKAGE_KEY))
                    return _Record(package, varied, fixed, dict(record.get("modules", {})))
        return None


def _record_of(combination: Combination) -> _Record:
    fixed = _facts(combination, varied=False)
    return _Record(__version__, sorted(combination.values), fixed, modules_of(combination.config))


def _facts(combination: Combination, varied: bool) -> dict[str, Any]:
    """Those that vary, or the others."""
    inside = tuple(f"{key}." for key in combination.values)
    facts = facts_of(combination.config)
    return {key: value for key, value in facts.items() if f"{key}.".startswith(inside) == varied}
