"""Errors and their wording. Bad input raises ValueError or OSError, and trouble on the way RobotError."""

import difflib
import re
from collections.abc import Iterable


class RobotError(RuntimeError):
    """The robot, its link or its camera failed while running.

    It is `recoverable` if the robot may start again without a person, as after a reboot or a lost link.
    """

    def __init__(self, message: object, recoverable: bool = False) -> None:
        super().__init__(message)
        self.recoverable = recoverable


def nearest(name: str, names: Iterable[str]) -> str | None:
    close = difflib.get_close_matches(name.lower(), list(names), n=1)
    return close[0] if close else None


def hint(name: str, names: Iterable[str]) -> str:
    """The nearest name, or else all of them. They may come from a file, so none can steer a terminal."""
    names = list(names)
    if close := nearest(name, names):
        return f"did you mean {close!r}?"
    return f"choose from {repr(', '.join(names))[1:-1]:.300}"


def for_shell(message: object) -> str:
    """Messages name Python's keywords, as in `on="sim"`. This names the command's options instead."""

    def option(keyword: re.Match[str]) -> str:
        name, value = keyword[1].rstrip("_").replace("_", "-"), keyword[2].strip('"')
        name = "set" if name == "settings" else name
        return {"": f"--{name}", "True": f"--{name}", "False": f"--no-{name}"}.get(value, f"--{name} {value}")

    return re.sub(r"`([a-z_]+)=([^`]*)`", option, str(message))
