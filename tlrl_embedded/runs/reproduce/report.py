"""Runs an experiment, and writes its figures and table to a folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from tlrl_embedded import __version__
from tlrl_embedded.learning.attention import mean_attention
from tlrl_embedded.model.files import write_atomically
from tlrl_embedded.runs.attention_maps import draw_stages
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.curve import draw_curve
from tlrl_embedded.runs.reproduce.experiments import EXPERIMENTS
from tlrl_embedded.runs.reproduce.seeds import Trained, train_seeds
from tlrl_embedded.runs.reproduce.table import Table, tabulate
from tlrl_embedded.runs.starting import configure, start_anew
from tlrl_embedded.runs.watcher import Watcher

MAX_TOTAL_EPISODES = 60_000_000  # 16 bytes each

# No name is one of a training run's, so that neither can overwrite the other.
_PRODUCTS = ("curves.png", "attention-*.png", "table.csv", "experiment.toml")


def products(folder: Path) -> list[Path]:
    return [file for pattern in _PRODUCTS for file in folder.glob(pattern)]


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
    firsts = (start_anew(config.model_copy(update={"seeds": 1}))[0] for config in configs)
    return [first.config.model_copy(update={"seeds": configs[0].seeds}) for first in firsts]


def reproduce(configs: Sequence[Config], folder: Path, watcher: Watcher) -> Table:
    """An earlier reproduction in the folder stays until this one has all its results."""
    folder.mkdir(parents=True, exist_ok=True)
    config, experiment = configs[0], EXPERIMENTS[configs[0].task]
    trained: dict[str, list[Trained]] = {each.method: [] for each in configs}
    total = len(configs) * config.seeds * config.episodes
    watcher.progress(0, total, None)
    for done, result in enumerate(train_seeds(configs)):
        trained[configs[done // config.seeds].method].append(result)
        watcher.progress((done + 1) * config.episodes, total, None)
    histories = {method: [seed.history for seed in seeds] for method, seeds in trained.items()}
    references = experiment.references(config)
    table = tabulate(histories, experiment.spans, references)

    for file in products(folder):
        file.unlink()
    record = {str(each.method): each.model_dump(mode="json", exclude_none=True) for each in configs}
    text = tomlkit.dumps({**record, "versions": {"package": __version__}})
    write_atomically(folder / "experiment.toml", text.encode())
    write_atomically(folder / "table.csv", "".join(",".join(row) + "\n" for row in table).encode())
    draw_curve(histories, config.task, folder / "curves.png", references)
    for method, seeds in trained.items():
        if mapped := [seed.attention for seed in seeds if seed.attention]:
            stages = {
                f"After {n:,} episodes": mean_attention([maps[n] for maps in mapped]) for n in mapped[0]
            }
            title = f"{config.task}: {method}" + f", mean of {len(mapped)} seeds" * (len(mapped) > 1)
            draw_stages(stages, title, folder / f"attention-{method}.png")
    return table
