"""What an experiment consists of; runs one, and writes its figures and table to a folder."""

import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self

import numpy as np
import tomlkit

from tlrl_embedded._version import __version__
from tlrl_embedded.control.callback import Callback
from tlrl_embedded.experiments.reproduce import EXPERIMENTS
from tlrl_embedded.experiments.tables import Table, write_csv
from tlrl_embedded.learning.history import History, Result
from tlrl_embedded.model.errors import hint
from tlrl_embedded.model.files import read_limited, refuse_to_replace, write_atomically
from tlrl_embedded.runs.layering import configure
from tlrl_embedded.runs.starting import try_out
from tlrl_embedded.tasks.config import Config, parse_config

MAX_TOTAL_EPISODES = 60_000_000  # 16 bytes each

_RECORD = "experiment.toml"


class Findings(NamedTuple):
    text: str
    """To print."""
    table: Table
    """The same figures, to save."""
    pictures: Mapping[str, Callable[[Path], None]]
    """By its file's name, what draws each."""


class Trained(NamedTuple):
    """All that is kept of one seed of one method."""

    history: History
    evidence: Any = None
    """What the experiment draws a picture from."""

    @classmethod
    def of(cls, history: History, evidence: Any) -> Self:
        """In single precision, since an experiment holds millions of episodes."""
        return cls(history.astype([(name, np.float32) for name in Result._fields]), evidence)


class Experiment(NamedTuple):
    methods: tuple[str, ...]
    seeds: int
    episodes: int
    train: Callable[[Sequence[Config]], Iterator[dict[str, Trained]]]
    """Gives results by method, and each method's seeds in order. They learn just what `train` would."""
    findings: Callable[[Config, Mapping[str, Sequence[Trained]]], Findings]
    picture: str
    """The name of each method's own picture, with {} for the method."""


def prepare(
    task: str, methods: Sequence[str], options: Mapping[str, Any], settings: Mapping[str, Any]
) -> list[Config]:
    """A checked config for each method, or else for the experiment's own, with its defaults written in."""
    experiment = _experiment(task)
    base = parse_config({"task": task, "seeds": experiment.seeds, "episodes": experiment.episodes}, task)
    configs = [
        configure(base, {**options, "method": name}, None, settings)
        for name in dict.fromkeys(methods or experiment.methods)
    ]
    total = sum(config.seeds * config.episodes for config in configs)
    if total > MAX_TOTAL_EPISODES:
        raise ValueError(
            f"that makes {total:,} episodes in all, and the limit is {MAX_TOTAL_EPISODES:,}: "
            "ask for fewer --seeds, --episodes or methods"
        )
    for config in configs:
        if not config.chosen_method.learns:
            raise ValueError(f"{config.method} does not learn, so there is nothing to reproduce")
    return [try_out(config, config.new_predictor(config.seed)) for config in configs]


def products(folder: Path) -> list[Path]:
    """The files that the reproduction in `folder` wrote, going by its record."""
    with suppress(OSError, ValueError, RecursionError):
        match tomllib.loads(read_limited(folder / _RECORD, 4, "an experiment's record").decode()):
            case {"versions": {"package": str()}, **configs} if configs:
                parsed = [parse_config(config, _RECORD) for config in configs.values()]
                return [file for file in _files_of(folder, parsed) if file.exists()]
    return []


def _files_of(folder: Path, configs: Sequence[Config]) -> list[Path]:
    """No name is one of a training run's. The record accounts for the others, so it is deleted last."""
    pictures = [_experiment(config.task).picture.format(config.method) for config in configs]
    return [folder / name for name in ("curves.png", *pictures, "table.csv", _RECORD)]


def _experiment(task: str) -> Experiment:
    if task not in EXPERIMENTS:
        raise ValueError(f"there is no experiment on {task!r:.80}; {hint(task, EXPERIMENTS)}")
    experiment: Experiment = resolve_name(EXPERIMENTS[task])
    return experiment


def reproduce(configs: Sequence[Config], folder: Path, callback: Callback) -> str:
    """Returns the tables as text. An earlier reproduction stays until this one has all its results."""
    folder.mkdir(parents=True, exist_ok=True)
    config, experiment = configs[0], _experiment(configs[0].task)
    needed = _files_of(folder, configs)
    refuse_to_replace(sorted(set(needed) - set(products(folder))), "reproduction")
    trained: dict[str, list[Trained]] = {each.method: [] for each in configs}
    total = len(configs) * config.seeds * config.episodes
    callback.on_progress(0, total, None)
    for results in experiment.train(configs):
        for method, result in results.items():
            trained[method].append(result)
        callback.on_progress(sum(map(len, trained.values())) * config.episodes, total, None)
    findings = experiment.findings(config, trained)

    for file in products(folder):
        file.unlink()
    record = {each.method: each.model_dump(mode="json", exclude_none=True) for each in configs}
    text = tomlkit.dumps({**record, "versions": {"package": __version__}})
    write_atomically(folder / _RECORD, text.encode())
    write_csv(findings.table, folder / "table.csv")
    for name, draw in findings.pictures.items():
        draw(folder / name)
    return findings.text
