"""Options that several commands share."""

import tomllib
from collections.abc import Callable
from functools import wraps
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
    "avr: the same with the firmware's image in simavr. "
    "bench: a real board with its wheels in the air, in a simulated arena. "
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
    help="alpha, gamma, epsilon, optimism, time_limit; efficient's prior, replays and memory; "
    "or a key of the profile or the task, such as follower.push or gym.max_steps. Repeatable.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace a run that is already in the folder.")
rearm = click.option(
    "--rearm",
    is_flag=True,
    help="After a reboot, a lost link or late frames, go on with the next episode. Never after the stop pin.",
)
unattended = click.option(
    "--unattended",
    is_flag=True,
    help="Wait for nobody: the robot resets its own episodes, frees itself, and pauses on a low battery.",
)
wheels_up = click.option(
    "--wheels-up", is_flag=True, help="Confirm, for --on bench, that the wheels are in the air."
)

_FAULTS = {
    "loss": ("CHANCE", "Emulated board: lose this share of the link's frames."),
    "corruption": ("CHANCE", "Emulated board: flip a bit in this share of them."),
    "delay": ("SECONDS", "Emulated board: delay them, each way."),
    "reboot_every": ("SECONDS", "Emulated board: reboot it at random, this often on average."),
    "unplug_every": ("SECONDS", "Emulated board: unplug it likewise."),
}


def faults(command: Callable[..., None]) -> Callable[..., None]:
    """Adds an option for each kind of fault. The command gets those that were given, as `faults`."""

    @wraps(command)
    def gathering(**given: Any) -> None:
        chosen = {name: value for name in _FAULTS if (value := given.pop(name)) is not None}
        command(faults=chosen, **given)

    for name, (metavar, text) in reversed(_FAULTS.items()):
        click.option(f"--{name.replace('_', '-')}", type=float, metavar=metavar, help=text)(gathering)
    return gathering
