"""Runs an experiment, and writes its figures and table to a folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from tlrl_embedded import __version__
from tlrl_embedded.learning.team import Team
from tlrl_embedded.model.files import write_atomically
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.reporter import Reporter
from tlrl_embedded.runs.reproduce.experiments import EXPERIMENTS
from tlrl_embedded.runs.reproduce.seeds import Trained, train_seeds
from tlrl_embedded.runs.starting import configure, start_anew

MAX_TOTAL_EPISODES = 60_000_000  # 16 bytes each

# No name is one of a training run's, so that neither can overwrite the other.
_PRODUCTS = ("curves.png", "attention-*.png", "capture-*.gif", "table.csv", "experiment.toml")


def products(folder: Path) -> list[Path]:
    return [file for pattern in _PRODUCTS for file in sorted(folder.glob(pattern))]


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
    write_atomically(folder / "experiment.toml", text.encode())
    write_atomically(folder / "table.csv", "".join(",".join(row) + "\n" for row in findings.table).encode())
    for name, draw in findings.pictures.items():
        draw(folder / name)
    return findings.text
