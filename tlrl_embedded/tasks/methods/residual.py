"""A task's hand-written controller: alone, or with offsets that are learned."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from reprlib import repr as brief
from typing import Any

from tlrl_embedded.learning.checks import distinct, real, several
from tlrl_embedded.learning.episodes import Environment, Player
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.learning.learner import MAX_ACTIONS
from tlrl_embedded.learning.methods import Efficient, Method, Trainable
from tlrl_embedded.learning.symmetry import Symmetry
from tlrl_embedded.model.geometry import clamp
from tlrl_embedded.model.user_code import place_of
from tlrl_embedded.model.values import Command
from tlrl_embedded.tasks.adapter import Adapter
from tlrl_embedded.tasks.task import Task

UNCHANGED = 0
"""The action that leaves the controller's command as it is."""
ALIKE = 0.3
"""An offset stands for a primitive if neither wheel differs by more than this share of the cruise speed."""


class OffsetAdapter(Adapter):
    """The actions are the controller, its offsets, and any further actions that the task names."""

    def __init__(self, task: type[Task], new_task: Callable[[], Task]) -> None:
        super().__init__(task, new_task)
        if task.control is Task.control:
            raise ValueError(f"{task.__name__} has no `control` method; add one, or choose another method")
        self._offsets = [(0.0, 0.0), *_offsets_of(task)]
        self._primitives: list[int | None] = [*[None] * len(self._offsets), *_further_actions_of(task)]
        self.actions = ("controller", *task.residual_offsets, *task.residual_actions)
        distinct("the controller, residual_offsets and residual_actions", self.actions)
        self.layers = task.efficient_layers or task.layers
        self.symmetry = task.symmetry and self._mirrored(task.symmetry)
        if task.residual_primitive_time is not None:
            self.primitive_time = real("residual_primitive_time", task.residual_primitive_time, 0.01, 60)

    def commands(self, task: Task) -> Callable[[int], Command]:
        return partial(self._command, task)

    def nearest(self, task: Task, primitive: int) -> int | None:
        if primitive in self._primitives:
            return self._primitives.index(primitive)
        wanted = task.command(primitive)
        commands = [self._command(task, action) for action in range(len(self._offsets))]
        misses = [max(abs(each.left - wanted.left), abs(each.right - wanted.right)) for each in commands]
        return misses.index(min(misses)) if min(misses) <= ALIKE * task.profile.wheels.cruise_speed else None

    def primitive(self, action: int) -> int | None:
        return self._primitives[action]

    def _command(self, task: Task, action: int) -> Command:
        """An offset never takes the robot past its cruise speed, unless the controller itself goes faster."""
        if (primitive := self._primitives[action]) is not None:
            return task.command(primitive)
        command, cruise = _checked(task, "control", task.control()), task.profile.wheels.cruise_speed
        faster, leftward = self._offsets[action]
        forward = (command.right + command.left) / 2
        forward = clamp(forward + faster * cruise, max(cruise, abs(forward)))
        turn = (command.right - command.left) / 2 + leftward * cruise
        return _checked(task, "shield", task.shield(Command(forward - turn, forward + turn, command.neck)))

    def _mirrored(self, symmetry: Symmetry) -> Symmetry | None:
        """None unless every action's mirror image is an action too."""
        try:
            offsets = [self._offsets.index((faster, -leftward)) for faster, leftward in self._offsets]
            further = [self._primitives.index(symmetry.actions[p]) for p in self._primitives if p is not None]
        except ValueError:
            return None
        return Symmetry([*offsets, *further], symmetry.flip, symmetry.swap)


class Controller(Method):
    """Runs the controller alone. It has the residual method's adapter, so its recordings teach that."""

    adapter = OffsetAdapter

    def greedy(self, learner: Trainable | None, environment: Environment) -> Player:
        return FixedAgent(lambda _: UNCHANGED)


class Residual(Efficient):
    """Learns when to depart from the controller."""

    adapter = OffsetAdapter
    # An offset does little in one move, so its credit must reach back far. Most are worse than none.
    defaults: Mapping[str, Any] = {"trace_decay": 0.7, "optimism": 0.5}


def _checked(task: Task, method: str, answer: object) -> Command:
    if isinstance(answer, Command) and math.isfinite(answer.left + answer.right + answer.neck):
        return answer
    place = place_of(getattr(type(task), method))
    raise ValueError(f"{place}: {method} must return a Command of finite numbers, not {brief(answer)}")


def _offsets_of(task: type[Task]) -> list[tuple[float, float]]:
    try:
        offsets = [(forward + 0.0, left + 0.0) for forward, left in task.residual_offsets.values()]
    except (AttributeError, TypeError, ValueError):
        offsets = [(math.nan, math.nan)]
    if not all(abs(part) <= 2 for offset in offsets for part in offset):
        raise ValueError(f"{task.__name__}: residual_offsets must map names to pairs of numbers from -2 to 2")
    if len({(0.0, 0.0), *offsets}) <= len(offsets):
        raise ValueError(f"{task.__name__}: residual_offsets must differ from one another, and from (0, 0)")
    return offsets


def _further_actions_of(task: type[Task]) -> list[int]:
    names = task.residual_actions and several("residual_actions", task.residual_actions, str, MAX_ACTIONS)
    for name in names:
        if name not in task.actions:
            raise ValueError(f"{task.__name__}: residual_actions has {name!r}, which is none of its actions")
    return [task.actions.index(name) for name in names]
