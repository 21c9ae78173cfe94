"""Runs an experiment, and writes its figures and table to a folder."""

import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from tlrl_embedded import __version__
from tlrl_embedded.learning.team import Team
from tlrl_embedded.model.choices import METHODS
from tlrl_embedded.model.files import read_limited, refuse_to_replace, write_atomically
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.layering import configure
from tlrl_embedded.runs.reporter import Reporter
from tlrl_embedded.runs.reproduce.experiments import EXPERIMENTS
from tlrl_embedded.runs.reproduce.seeds import Trained, train_seeds
from tlrl_embedded.runs.starting import start_anew

MAX_TOTAL_EPISODES = 60_000_000  # 16 bytes each

_RECORD = "experiment.toml"


def products(folder: Path) -> list[Path]:
    """The files that the reproduction in `folder` wrote, going by its record."""
    with suppress(OSError, ValueError, RecursionError):
        match tomllib.loads(read_limited(folder / _RECORD, 4, "an experiment's record").decode()):
            case {"versions": {"package": str()}, **configs} if configs and configs.keys() <= set(METHODS):
                pursuit = all(isinstance(each, dict) and "pursuit" in each for each in configs.values())
                return [file for file in _files_of(folder, list(configs), pursuit) if file.exists()]
    return []


def _files_of(folder: Path, methods: Sequence[str], pursuit: bool) -> list[Path]:
    """No name is one of a training run's. The record accounts for the others, so it is deleted last."""
    pictures = [f"capture-{method}.gif" if pursuit else f"attention-{method}.png" for method in methods]
    return [folder / name for name in ("curves.png", *pictures, "table.csv", _RECORD)]


def prepare(
    task: str, methods: Sequence[str], options: Mapping[str, Any], settings: Mapping[str, Any]
) -> list[Config]:
    """A checked config for each method, or else for the experiment's own, with its defaults written in."""
    experiment = EXPERIMENTS[task]
    base = Config(task=task, seeds=experiment.seeds, episodes=experiment.episodes)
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
    return [_resolved(config) for config in configs]


def _resolved(config: Config) -> Config:
    if config.pursuit:  # starting hmrl-rules would train its teacher
        return config.with_settings(
            Team.new(config.method, config.pursuit, **config.tuning.for_learner()).tuning
        )
    [first] = start_anew(config.model_copy(update={"seeds": 1}))
    return first.config.model_copy(update={"seeds": config.seeds})


def reproduce(configs: Sequence[Config], folder: Path, reporter: Reporter) -> str:
    """Returns the tables as text. An earlier reproduction stays until this one has all its results."""
    folder.mkdir(parents=True, exist_ok=True)
    config, experiment = configs[0], EXPERIMENTS[configs[0].task]
    needed = _files_of(folder, [each.method for each in configs], config.pursuit is not None)
    refuse_to_replace(sorted(set(needed) - set(products(folder))), "reproduction")
    trained: dict[str, list[Trained]] = {each.method: [] for each in configs}
    total = len(configs) * config.seeds * config.episodes
    reporter.progress(0, total, None)
    for results in train_seeds(configs):
        for method, result in results.items():
            trained[method].append(result)
        reporter.progress(sum(map(len, trained.values())) * config.episodes, total, None)
    findings = experiment.findings(config, trained)

    for file in products(folder):
        file.unlink()
    record = {str(each.method): each.model_dump(mode="json", exclude_none=True) for each in configs}
    text = tomlkit.dumps({**record, "versions": {"package": __version__}})
    write_atomically(folder / _RECORD, text.encode())
    write_atomically(folder / "table.csv", "".join(",".join(row) + "\n" for row in findings.table).encode())
    for name, draw in findings.pictures.items():
        draw(folder / name)
    return findings.text
