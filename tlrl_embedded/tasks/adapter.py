"""How a method meets a robot's task."""

from collections.abc import Callable

from tlrl_embedded.learning.episodes import Observation
from tlrl_embedded.model.values import Command
from tlrl_embedded.tasks.task import Task


class Adapter:
    """Shows a method the task as it is. A subclass may give it another state, or other actions.

    People always drive by the task's own actions, its primitives. One adapter serves all of a run's episodes.
    """

    def __init__(self, task: type[Task], new_task: Callable[[], Task]) -> None:
        """Raises a ValueError if the task lacks what the method needs."""
        self.axes, self.layers, self.actions = task.axes, task.layers, task.actions
        self.symmetry, self.primitive_time = task.symmetry, task.primitive_time

    def observe(self, task: Task, state: Observation) -> Observation:
        """The method's observation, where the task's own is `state`."""
        return state

    def commands(self, task: Task) -> Callable[[int], Command]:
        """What gives each tick's command for one of the method's actions, in this episode."""
        return task.command

    def nearest(self, task: Task, primitive: int) -> int | None:
        """The method's action that best stands for a primitive, as things are now, if any is like it."""
        return primitive

    def primitive(self, action: int) -> int | None:
        """The primitive that one of the method's actions is, if it is one."""
        return action
