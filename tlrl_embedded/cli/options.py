"""Options that several commands share."""

import tomllib
from collections.abc import Callable, Iterable
from functools import partial, reduce
from pathlib import Path
from typing import Any, TypeVar

import click

from tlrl_embedded.dashboard import DEFAULT_PORT
from tlrl_embedded.model.errors import hint
from tlrl_embedded.platforms import PLATFORMS, SIMULATOR
from tlrl_embedded.recording import RECORDING_MB
from tlrl_embedded.sim import PARTS
from tlrl_embedded.tasks import METHODS, ROBOT_METHODS

F = TypeVar("F", bound=Callable[..., Any])


class Name(click.Path):
    """An empty name, as from a shell variable that is not set, would stand for the current folder."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":
            self.fail("the name is empty", param, ctx)
        return super().convert(value, param, ctx)


class PolicyName(Name):
    """A run's folder stands for its policy."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_folder = value != "" and Path(value).is_dir()
        return super().convert(Path(value, "policy.npz") if is_folder else value, param, ctx)


class OneOf(click.Choice[str]):
    def get_invalid_choice_message(self, value: Any, ctx: click.Context | None) -> str:
        return f"{value!r} is unknown; {hint(str(value), self.choices)}"


def check_free(files: Iterable[Path], overwrite: bool, option: str = "--out") -> None:
    for file in files:
        if file.exists() and not overwrite:
            raise ValueError(f"{file} exists; add --overwrite, or choose another {option}")


FILE = Name(exists=True, dir_okay=False, path_type=Path)
POLICY = PolicyName(exists=True, dir_okay=False, path_type=Path)
FOLDER = Name(file_okay=False, path_type=Path)


def parse_value(text: str) -> Any:
    """As TOML, or else as text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def _parse_settings(
    context: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE")
        settings[key.strip()] = parse_value(text)
    return settings


on = click.option(
    "--on",
    type=OneOf(list(PLATFORMS)),
    help=" ".join(f"{name}: {row.summary}." for name, row in PLATFORMS.items()) + f"  [default: {SIMULATOR}]",
)
method = click.option(
    "--method",
    help=f"How to learn: {', '.join(METHODS | ROBOT_METHODS)}, or the task's own.  [default: the task's]",
)
robot = click.option("--robot", type=FILE, metavar="robot.toml", help="The robot's profile.")
world = click.option(
    "--world", type=FILE, metavar="FILE", help="A world.toml, or a ROS map's YAML.  [default: the arena]"
)
seed = click.option("--seed", type=int, help="Seeds all that is random.  [default: 0]")
_set = partial(
    click.option, "--set", "settings", multiple=True, metavar="KEY=VALUE", callback=_parse_settings
)
_TASK_KEYS = (
    "time_limit, a key of the profile such as safety.max_speed, or task.NAME for your own task. Repeatable."
)
settings = _set(
    help=f"alpha, gamma, epsilon, optimism, trace_decay; a method's prior, replays, memory; {_TASK_KEYS}"
)
task_settings = _set(help=_TASK_KEYS)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace a run that is already in the folder.")
overwrite_files = click.option("--overwrite", is_flag=True, help="Replace files that exist.")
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
yes = click.option(
    "--yes", is_flag=True, help="On hardware, start each episode without asking. Needed with no terminal."
)
record = click.option(
    "--record/--no-record", default=None, help="Record to MCAP, for `tlrl replay`.  [default: on hardware]"
)
record_mb = click.option(
    "--record-mb",
    type=click.IntRange(min=1),
    metavar="MB",
    help=f"What the folder's recordings may take in all.  [default: {RECORDING_MB}]",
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


def _together(*options: Callable[[F], F]) -> Callable[[F], F]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


faults = _together(
    *(
        click.option(f"--{name.replace('_', '-')}", type=float, metavar=metavar, help=text)
        for name, (metavar, text) in _FAULTS.items()
    ),
    click.option(
        "--break",
        "break_",
        type=OneOf(PARTS),
        help="Simulated robot: this part fails 2 s into the first episode.",
    ),
)
site = _together(
    click.option(
        "--dashboard-port",
        type=click.IntRange(0, 65535),
        metavar="PORT",
        help=f"0 takes any that is free.  [default: {DEFAULT_PORT}]",
    ),
    click.option("--dashboard-lan", is_flag=True, help="Let other devices on the network reach it."),
)
dashboard = click.option(
    "--dashboard", is_flag=True, help="Serve a live page with a stop button. A simulation runs in real time."
)


on_a_robot = _together(dashboard, site, rearm, unattended, yes, record, record_mb, wheels_up, faults)
"""What `train` and `run` share for a run that has a robot."""
