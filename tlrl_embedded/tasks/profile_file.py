"""Reads robot.toml."""

import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from tlrl_embedded.model.camera_profile import PI_CAMERA
from tlrl_embedded.model.files import read_limited
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.settings import dotted
from tlrl_embedded.tasks.goal import Gap, Goal

MAX_MEBIBYTES = 1
_ENDLESS_KEY = re.compile(rb"(?:\.[^.,=\n]+){100}")  # tomllib's time grows with the square of its parts.


class FullProfile(Profile):
    """All that robot.toml may hold: the robot, its world, and a row for each task that has a table there."""

    approach: Goal = Goal()
    following: Gap = Gap()


class ProfileFile(NamedTuple):
    profile: FullProfile
    named: frozenset[str]
    """The dotted keys that the file itself gives."""


def load_profile(path: Path | None) -> FullProfile:
    return FullProfile() if path is None else read_profile(path).profile


def read_profile(path: Path) -> ProfileFile:
    """Keys that are left out keep their defaults. The files that it names are relative to it."""
    values = read_toml(path, "a robot profile")
    if "world" in values:
        raise ValueError(f"{path}: a world has a file of its own, which `world=` names")
    partner = values.get("partner")
    if isinstance(partner, dict) and isinstance(partner.get("walks"), str):
        partner["walks"] = str(path.parent / partner["walks"])
    profile = FullProfile.parse(values, str(path))
    files, source = profile.own_classes, profile.camera.source
    if isinstance(source, str) and not source.isdecimal() and source != PI_CAMERA:
        files["camera.source"] = source
    located = {key: str(path.absolute().parent / name) for key, name in files.items()}
    return ProfileFile(profile.updated(located, str(path)), frozenset(dotted(values)))


def read_toml(path: Path, what: str) -> dict[str, Any]:
    data = read_limited(path, MAX_MEBIBYTES, what)
    if _ENDLESS_KEY.search(data):
        raise ValueError(f"{path} has a key of over 100 parts, so it is not {what}")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not TOML in UTF-8: {error}") from error
