"""Options that several commands share."""

import tomllib
from pathlib import Path
from typing import Any

import click

from tlrl_embedded.model.choices import PLACES

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def _parse_settings(
    context: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE")
        try:
            settings[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key.strip()] = text
    return settings


on = click.option(
    "--on",
    type=click.Choice(PLACES),
    help="sim: the simulator (default). virtual: the real firmware and vision, on rendered frames. "
    "hardware: a real board and camera.",
)
robot = click.option("--robot", type=FILE, metavar="robot.toml", help="The robot's profile.")
seed = click.option("--seed", type=int, help="Seeds all that is random.  [default: 0]")
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_parse_settings,
    help="alpha, gamma, epsilon, optimism, time_limit; efficient's trace, prior, replays and memory; "
    "or a key of the profile or the task, such as follower.push or gym.max_steps. Repeatable.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace a run that is already in the folder.")
