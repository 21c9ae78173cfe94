"""The one order of settings: defaults, a policy's stored settings, the files named, and `--set`."""

from collections.abc import Iterator, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any

from tlrl_embedded.model.profile import Profile, RobotProfile
from tlrl_embedded.tasks.config import Config, RobotFile, names_code
from tlrl_embedded.tasks.profile_file import FullProfile, read_profile
from tlrl_embedded.tasks.world_file import read_world

TASK_AND_WORLD_TABLES = tuple(
    table for table in FullProfile.model_fields if table not in RobotProfile.model_fields
)
"""The other tables of a profile describe the robot."""

SAFETY_LIMITS = {
    "safety.max_speed": min,
    "safety.max_acceleration": min,
    "safety.stop_distance": max,
    "safety.command_timeout": min,
    "safety.max_age": min,
    "ros.max_speed": min,
    "battery.pause_below": max,
    "battery.resume_above": max,
}
"""Each with the function that picks the tighter of two values."""

_NOT_INHERITED = {"on", "episodes", "seed", "seeds", "record", "record_mb"}


def configure(
    base: Config, options: Mapping[str, Any], robot: Path | None, settings: Mapping[str, Any]
) -> Config:
    """Lay a command's options, robot file, `world` file and `--set` over `base`.

    An option that is None was not given.
    `base` may come from a policy file, so code that it names counts only if the user names it too.
    """
    task = options.get("task")
    if task is None and names_code(base.task):
        raise ValueError(
            f'a policy runs no code unless you name it; if you trust it, add `task="{base.task}"`'
        )
    given = {
        name: value for name, value in options.items() if value is not None and name not in ("task", "world")
    }
    config = (base if task is None else base.naming(task)).updated(given, "options")
    if robot is not None:
        config = _with_robot_file(config, robot)
    elif config.platform.real_motors and base.on != config.on:
        raise ValueError(f'`on="{config.on}"` needs `robot="robot.toml"`, with its port and limits')
    elif config.platform.real_motors and config.robot and config.robot.own_classes:
        names = " and ".join(config.robot.own_classes.values())
        raise ValueError(
            f'a policy runs no code unless you name it; to use {names}, add `robot="robot.toml"`'
        )
    if options.get("world") is not None:
        config = _with_world_file(config, Path(options["world"]))
    if config.platform.real_motors and config.seeds > 1:
        raise ValueError("one robot runs one seed at a time; leave out `seeds=`")
    if options.get("record_mb") is not None and not config.records:
        raise ValueError("`record_mb=` is a recording's budget, and this run has none; add `record=True`")
    # The layers are checked together, since a later one may mend what an earlier one breaks.
    origin = "`settings=`" if robot is None else f"{robot} with the other settings"
    config = config.with_settings(settings, origin)
    if config.platform.real_world and config.robot:
        config.robot.check_driver()
    return _noting_limits(config, settings)


def configure_resumed(
    stored: Config, options: Mapping[str, Any], robot: Path | None, settings: Mapping[str, Any]
) -> Config:
    """As `configure`. If no robot file is given, the run's own is read again, only to tighten limits."""
    remembered = stored.robot_file
    if robot is not None or remembered is None or stored.robot is None or not remembered.path.is_file():
        return configure(stored, options, robot, settings)
    limits = _limits(read_profile(remembered.path).profile)
    # A limit that the file had all along was overridden on purpose.
    tightened = {
        key: limits[key]
        for key, value in _limits(stored.robot).items()
        if limits[key] != remembered.limits.get(key) and _is_tighter(key, limits[key], value)
    }
    reread = stored.model_copy(update={"robot_file": RobotFile(path=remembered.path, limits=limits)})
    return configure(reread, options, None, {**tightened, **settings})


def inherited(stored: Config) -> Config:
    """What a new run takes from the policy it uses. Never where it ran: real motors are always asked for."""
    return stored.model_copy(update={name: Config.model_fields[name].default for name in _NOT_INHERITED})


def differences(trained: Config, config: Config) -> list[str]:
    """Lines that tell the user what differs from a policy's training, and where the robot's file gave way."""
    old, new = trained.by_key(), config.by_key()
    lines = [
        f"{key} is {_spelt(new.get(key))}; the policy was trained with {_spelt(old.get(key))}"
        for key in new | old
        if old.get(key) != new.get(key)
    ]
    if config.platform.real_motors or config.robot_file != trained.robot_file:
        lines += _limits_kept(trained, config)
    return lines


def _with_robot_file(config: Config, path: Path) -> Config:
    """The result is not yet validated."""
    if config.robot is None:
        raise ValueError(f"`robot=`: {config.task} has no robot settings")
    profile, named = read_profile(path)
    limits = _limits(profile)
    changes = {table: getattr(config.robot, table) for table in TASK_AND_WORLD_TABLES}
    changes |= {key: attrgetter(key)(profile) for key in named if key.split(".")[0] in TASK_AND_WORLD_TABLES}
    for key, value in _limits_set(config).items():
        changes[key] = SAFETY_LIMITS[key](value, limits[key])
    if profile.twin.spread is None:
        changes["twin.spread"] = 1.0  # The built-in robot is exactly its profile. A user's never is.
    for key, value in changes.items():
        profile = profile.replaced(key, value)
    profile = profile.overruling_the_world(named)
    robot_file = RobotFile(path=path.absolute(), limits=limits)
    return _noting_limits(config, named).model_copy(update={"robot": profile, "robot_file": robot_file})


def _with_world_file(config: Config, path: Path) -> Config:
    """The result is not yet validated."""
    if config.robot is None:
        raise ValueError(f"`world=` is for a robot's task, and {config.task} has no robot")
    return config.replaced("robot.world", read_world(path))


def _limits(profile: Profile) -> dict[str, float]:
    return {key: attrgetter(key)(profile) for key in SAFETY_LIMITS}


def _limits_set(config: Config) -> dict[str, float]:
    """A value that is not the default counts too: early policies and edited rules list no `limits_set`."""
    defaults = _limits(Profile())
    limits = _limits(config.robot) if config.robot else {}
    return {key: value for key, value in limits.items() if key in config.limits_set or value != defaults[key]}


def _noting_limits(config: Config, keys: Mapping[str, Any] | frozenset[str]) -> Config:
    noted = tuple(key for key in SAFETY_LIMITS if key in keys or key in config.limits_set)
    return config.model_copy(update={"limits_set": noted})


def _limits_kept(trained: Config, config: Config) -> Iterator[str]:
    if not (config.robot_file and config.robot and trained.robot):
        return
    before, in_file = _limits(trained.robot), config.robot_file.limits
    for key, value in _limits(config.robot).items():
        if value == before[key] and _is_tighter(key, value, in_file.get(key, value)):
            yield (
                f"{key} stays {value:g}, though {config.robot_file.path.name} allows {in_file[key]:g}; "
                "`settings=` loosens it"
            )


def _is_tighter(key: str, value: float, other: float) -> bool:
    return SAFETY_LIMITS[key](value, other) != other


def _spelt(value: Any) -> str:
    return "unset" if value is None else repr(value)
