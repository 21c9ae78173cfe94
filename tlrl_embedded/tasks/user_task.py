"""A user's own robot task, held to the contract of Task."""

import inspect
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from reprlib import repr as brief
from typing import Any, Self

import numpy as np
from pydantic import Field

from tlrl_embedded.control.manoeuvres import Manoeuvre
from tlrl_embedded.control.primitives import PRIMITIVES
from tlrl_embedded.learning.checks import real, several
from tlrl_embedded.learning.learner import MAX_ACTIONS, Learner
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.model.errors import hint
from tlrl_embedded.model.markers import CAGE
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.settings import dotted
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.user_code import concrete, file_of, load_class, place_of
from tlrl_embedded.model.values import Command
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.config import Episodes
from tlrl_embedded.tasks.robot_config import RobotConfig
from tlrl_embedded.tasks.task import FAILED, Failure, Places, Task

Parameter = bool | int | float | str


class UserTaskConfig(RobotConfig):
    default_episodes = Episodes(few=100, many=500, evaluation=100)

    parameters: dict[str, Parameter] = Field(default_factory=dict)
    """The keys of `task.NAME`: new values for attributes that the class declares."""
    given_class: type[Any] | None = Field(default=None, exclude=True)
    """The class, if Python handed it over. Otherwise the file that `task` names is run."""
    rehearsal: bool = Field(default=False, exclude=True)
    """Whether it is simulated only to be looked at, in place of a real robot."""

    def simulated(self) -> Self:
        return (
            super().simulated().model_copy(update={"rehearsal": self.rehearsal or self.platform.real_world})
        )

    def load_task(self) -> type[Task]:
        task = load_class(self.task) if self.given_class is None else concrete(self.given_class)
        try:
            tuned = _with_parameters(task, self.parameters)
            _check_declarations(tuned)
            layout = self.robot.layout
            objects = [name for name in self.robot.camera.built_in_eye.objects if name != CAGE or layout.cage]
            objects += layout.names
            if tuned.target not in objects and not (
                self.robot.camera.own_eye and (self.platform.real_world or self.rehearsal)
            ):
                raise ValueError(
                    f"no eye here reports its target {tuned.target!r}, only {' and '.join(objects)}; "
                    "any other needs a marker of that name in `world=`, "
                    "or a real robot, with your own eye in camera.eye"
                )
        except ValueError as error:
            raise ValueError(f"{place_of(task)}: {task.__name__}: {error}") from error
        return tuned

    def new_task(self, task: type[Task], profile: Profile, predictor: Predictor) -> Task:
        instance = task(profile, predictor)
        checks = _CheckedAnswers(instance)
        vars(instance).update(
            {name: getattr(checks, name) for name in ("observe", "judge", "command", "places", "reset")}
        )
        return instance

    @property
    def task_as_given(self) -> str | type:
        return self.given_class or self.task

    def code_file(self) -> Path:
        return file_of(self.task)

    def naming(self, task: str | type) -> Self:
        return (
            super().naming(task).model_copy(update={"given_class": None if isinstance(task, str) else task})
        )

    def updated(self, changes: Mapping[str, Any], origin: str) -> Self:
        return super().updated(
            {"given_class": self.given_class, "rehearsal": self.rehearsal, **changes}, origin
        )

    def by_key(self) -> dict[str, Any]:
        return super().by_key() | dotted(self.parameters, "task.")

    def _changes(self, settings: dict[str, Any], origin: str) -> dict[str, Any]:
        ours = {
            key.removeprefix("task."): value for key, value in settings.items() if key.startswith("task.")
        }
        for name, value in ours.items():
            if not isinstance(value, Parameter):
                raise ValueError(
                    f"{origin}: task.{name} must be a number, a flag or text, not {brief(value)}"
                )
        others = {key: value for key, value in settings.items() if not key.startswith("task.")}
        return {**super()._changes(others, origin), "parameters": self.parameters | ours}


def _with_parameters(task: type[Any], parameters: Mapping[str, Parameter]) -> type[Any]:
    """A subclass, so that class methods see the values too, and the user's own class stays as it was."""
    declared = {
        name: value
        for name, value in inspect.getmembers(task, lambda value: isinstance(value, Parameter))
        if not name.startswith("_") and name != "blocked"
    }
    values = {}
    for name, value in parameters.items():
        if name not in declared:
            raise ValueError(
                f"it declares no number, flag or text named {name!r:.80}; {hint(name, declared)}"
            )
        kind = _kind_of(declared[name])
        values[name] = str(value) if kind == "text" and _kind_of(value) == "a number" else value
        if _kind_of(values[name]) != kind:
            raise ValueError(f"task.{name} must be {kind}, not {brief(value)}")
    return type(task.__name__, (task,), values) if values else task


def _kind_of(value: Parameter) -> str:
    return "true or false" if isinstance(value, bool) else "text" if isinstance(value, str) else "a number"


def _check_declarations(task: type[Any]) -> None:
    if not issubclass(task, Task):
        raise ValueError("a task must be a subclass of tlrl_embedded.toolkit.Task")
    for name in ("axes", "layers"):
        if not hasattr(task, name):
            raise ValueError(f"it must declare its {name}")
    actions = several("actions", task.actions, str, MAX_ACTIONS)
    for name in ("needs", "landmarks", "touches"):
        names = getattr(task, name)
        if not (isinstance(names, tuple | list) and all(isinstance(each, str) for each in names)):
            raise ValueError(f"its {name} must be a tuple of names, not {brief(names)}")
    Learner(task.axes, task.layers, len(actions), gamma=task.gamma)
    if task.command is Task.command and not set(actions) <= set(PRIMITIVES):
        raise ValueError(f"it needs a `command` method for any action but {', '.join(PRIMITIVES)}")
    real("primitive_time", task.primitive_time, 0.01, 60)
    real("time_limit", task.time_limit, task.primitive_time, 86_400)
    if task.scene is not None and not (isinstance(task.scene, type) and issubclass(task.scene, Scene)):
        raise ValueError("its scene must be a subclass of tlrl_embedded.toolkit.Scene")


def _point(x: float, y: float) -> tuple[float, float]:
    return real("x", x + 0.0), real("y", y + 0.0)


class _CheckedAnswers:
    """Stands in for a task's methods, since a wrong answer would fail far from the one that gave it."""

    def __init__(self, task: Task) -> None:
        self._kind = type(task)
        self._observe, self._judge, self._command = task.observe, task.judge, task.command
        self._places, self._reset = task.places, task.reset

    def observe(self) -> Sequence[float]:
        answer, axes = self._observe(), self._kind.axes
        try:
            return [real(axis.name, value + 0.0) for axis, value in zip(axes, answer, strict=True)]
        except (TypeError, ValueError):
            names = ", ".join(axis.name for axis in axes)
            raise self._mistake("observe", f"a finite number for each axis ({names})", answer) from None

    def judge(self) -> tuple[float, bool | Failure]:
        answer = self._judge()
        try:
            reward, verdict = answer
            return real("reward", reward + 0.0), FAILED if verdict is FAILED else bool(verdict)
        except (TypeError, ValueError):
            raise self._mistake("judge", "a finite reward and whether the task is achieved", answer) from None

    def command(self, action: int) -> Command:
        return self._finite("command", "a Command", self._command(action))

    def places(self) -> Places:
        answer = self._places()
        try:
            robot, *others = answer
            pose = Pose(*_point(robot.x, robot.y), real("heading", robot.heading + 0.0), 0.0)
            return Places(pose, *(None if place is None else _point(*place) for place in others))
        except (AttributeError, TypeError, ValueError):
            wanted = "Places: a Pose, and a finite (x, y) or None for the partner and for the goal"
            raise self._mistake("places", wanted, answer) from None

    def reset(self, random: np.random.Generator) -> Manoeuvre:
        answer = self._reset(random)
        if not isinstance(answer, Iterable):
            raise self._mistake("reset", "Commands, with `yield`", answer)
        return (self._finite("reset", "Commands", command) for command in answer)

    def _finite(self, method: str, wanted: str, command: object) -> Command:
        if isinstance(command, Command) and math.isfinite(command.left + command.right + command.neck):
            return command
        raise self._mistake(method, f"{wanted} of finite numbers", command)

    def _mistake(self, method: str, wanted: str, answer: object) -> ValueError:
        return ValueError(
            f"{place_of(getattr(self._kind, method))}: {method} must return {wanted}, not {brief(answer)}"
        )
