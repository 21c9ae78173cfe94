"""A robot task from a user's file, held to the contract of Task."""

import math
from collections.abc import Iterable, Sequence
from reprlib import repr as brief
from typing import Any

import numpy as np

from tlrl_embedded.learning.checks import real, several
from tlrl_embedded.learning.learner import MAX_ACTIONS, Learner
from tlrl_embedded.model.values import Command
from tlrl_embedded.runs.user.code import load_class, place_of
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.manoeuvres import Manoeuvre
from tlrl_embedded.tasks.primitives import PRIMITIVES
from tlrl_embedded.tasks.task import Task


def load_task(name: str) -> tuple[type[Task], type[Scene]]:
    task = load_class(name)
    try:
        _check_declarations(task)
    except ValueError as error:
        raise ValueError(f"{place_of(task)}: {task.__name__}: {error}") from error
    return _with_checked_answers(task), task.scene or Scene


def _check_declarations(task: type[Any]) -> None:
    if not issubclass(task, Task):
        raise ValueError("a task must be a subclass of tlrl_embedded.toolkit.Task")
    for name in ("axes", "layers"):
        if not hasattr(task, name):
            raise ValueError(f"it must declare its {name}")
    actions = several("actions", task.actions, str, MAX_ACTIONS)
    Learner(task.axes, task.layers, len(actions), gamma=task.gamma)
    if task.command is Task.command and not set(actions) <= set(PRIMITIVES):
        raise ValueError(f"it needs a `command` method for any action but {', '.join(PRIMITIVES)}")
    real("primitive_time", task.primitive_time, 0.01, 60)
    real("time_limit", task.time_limit, task.primitive_time, 86_400)
    if task.scene is not None and not (isinstance(task.scene, type) and issubclass(task.scene, Scene)):
        raise ValueError("its scene must be a subclass of tlrl_embedded.toolkit.Scene")


def _with_checked_answers(task: Any) -> type[Task]:
    """A wrong answer would otherwise fail far from the method that gave it."""

    def mistake(method: str, wanted: str, answer: object) -> ValueError:
        place = place_of(getattr(task, method))
        return ValueError(f"{place}: {method} must return {wanted}, not {brief(answer)}")

    def checked(method: str, wanted: str, command: object) -> Command:
        if isinstance(command, Command) and math.isfinite(command.left + command.right + command.neck):
            return command
        raise mistake(method, f"{wanted} of finite numbers", command)

    class Checked(task):  # type: ignore[misc]
        def observe(self) -> Sequence[float]:
            answer = super().observe()
            try:
                return [real(axis.name, value + 0.0) for axis, value in zip(task.axes, answer, strict=True)]
            except (TypeError, ValueError):
                names = ", ".join(axis.name for axis in task.axes)
                raise mistake("observe", f"a finite number for each axis ({names})", answer) from None

        def judge(self) -> tuple[float, bool]:
            answer = super().judge()
            try:
                reward, achieved = answer
                return real("reward", reward + 0.0), bool(achieved)
            except (TypeError, ValueError):
                raise mistake("judge", "a finite reward and whether the task is achieved", answer) from None

        def command(self, action: int) -> Command:
            return checked("command", "a Command", super().command(action))

        def reset(self, random: np.random.Generator) -> Manoeuvre:
            answer = super().reset(random)
            if not isinstance(answer, Iterable):
                raise mistake("reset", "Commands, with `yield`", answer)
            return (checked("reset", "Commands", command) for command in answer)

    Checked.__name__ = task.__name__
    return Checked
