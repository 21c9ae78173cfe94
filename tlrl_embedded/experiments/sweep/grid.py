"""The combinations of a sweep, each checked before any is trained."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from tlrl_embedded.experiments.sweep.identity import digest_of
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.platforms import PLATFORMS
from tlrl_embedded.runs.starting import new_config, try_out
from tlrl_embedded.tasks.config import Config

VARYING_OPTIONS = "method", "world"
MAX_COMBINATIONS = 1000
MAX_RUNS = 20_000
MAX_COMBINATION_EPISODES = 10_000_000


class Combination(NamedTuple):
    values: dict[str, Any]
    """Of the keys that vary."""
    config: Config
    digest: str
    releases_gil: bool
    name: str = ""
    """Of its results, given by the folder that holds them."""


def combinations(
    options: Mapping[str, Any],
    robot: Path | None,
    settings: Mapping[str, Any],
    varied: Mapping[str, Sequence[Any]],
) -> list[Combination]:
    """`options`, `robot` and `settings` are as for `configure`. `varied` has `--set` keys, or options."""
    _check_request(options, settings, varied)
    grid = [dict(zip(varied, values, strict=True)) for values in product(*varied.values())]
    # The quick checks of all come before the slow check of any.
    configs = [_configured(values, options, robot, settings) for values in grid]
    _check_size(configs)
    found: dict[str, Combination] = {}
    for values, config in zip(grid, configs, strict=True):
        with naming(label(values)):
            releases_gil = _try_out(config)
        digest = digest_of(config)
        if digest in found:
            raise ValueError(f"{label(values)} is the same as {label(found[digest].values)}; leave one out")
        found[digest] = Combination(values, config, digest, releases_gil)
    return list(found.values())


def label(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={spelt(value)}" for key, value in values.items())


def spelt(value: Any) -> str:
    """As `--set` reads it. Text other than a plain word is in quotes, so a spreadsheet sees no formula."""
    if isinstance(value, str) and re.fullmatch(r"[a-z]+[a-z0-9-]*", value):
        return value
    inline = tomlkit.array()
    inline.append(value)
    return inline.as_string()[1:-1]


@contextmanager
def naming(culprit: str) -> Iterator[None]:
    """Says which of a sweep's many runs an error came from."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"with {culprit}: {error}") from error
    except RobotError as error:
        raise RobotError(f"with {culprit}: {error}") from error


def _check_request(
    options: Mapping[str, Any], settings: Mapping[str, Any], varied: Mapping[str, Sequence[Any]]
) -> None:
    if options["on"] and PLATFORMS[options["on"]].real_motors:
        raise ValueError(f"a sweep never turns real motors, so it cannot run --on {options['on']}")
    for key in varied:
        if key in settings or (key in VARYING_OPTIONS and options.get(key)):
            raise ValueError(f"{key} is both fixed and varied; leave one out")
        if key not in VARYING_OPTIONS and key in options:
            raise ValueError(f"{key} is the same for all combinations, so it cannot vary")
    if "method" in varied and options["episodes"] is None:
        raise ValueError("--vary method needs --episodes, because the methods' defaults differ")
    if (count := math.prod(map(len, varied.values()))) > MAX_COMBINATIONS:
        raise ValueError(f"that makes {count:,} combinations; the limit is {MAX_COMBINATIONS:,}")


def _configured(
    values: Mapping[str, Any], options: Mapping[str, Any], robot: Path | None, settings: Mapping[str, Any]
) -> Config:
    chosen = {**settings, **values}
    picked = {name: str(chosen.pop(name)) for name in VARYING_OPTIONS if name in chosen}
    with naming(label(values)):
        return new_config({**options, **picked}, robot, chosen)


def _check_size(configs: Sequence[Config]) -> None:
    seeds, episodes = configs[0].seeds, configs[0].episodes
    if len(configs) * seeds > MAX_RUNS:
        raise ValueError(f"that makes {len(configs) * seeds:,} runs; the limit is {MAX_RUNS:,}")
    if seeds * episodes > MAX_COMBINATION_EPISODES:
        raise ValueError(
            f"--seeds times --episodes is {seeds * episodes:,}; the limit is {MAX_COMBINATION_EPISODES:,}"
        )


def _try_out(config: Config) -> bool:
    """Meets whatever `tlrl train` would refuse. Returns whether the task's loop releases the GIL."""
    predictor = config.new_predictor(config.seed)
    with try_out(config, predictor).simulated().open(predictor) as environment:
        return environment.releases_gil
