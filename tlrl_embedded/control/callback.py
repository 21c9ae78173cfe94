"""How a run is watched: by a user's code, the progress bar, the recorder or the dashboard."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from tlrl_embedded.control.loop import Tick
from tlrl_embedded.learning.episodes import Environment, Observation
from tlrl_embedded.learning.history import Result
from tlrl_embedded.learning.learner import Learner


class StopRun(BaseException):
    """Raise it in a callback to end the run early. The motors stop, and what was learned is kept."""


class Decision(NamedTuple):
    """What a robot observed and chose, before each action and after an episode's last."""

    time: float
    observation: Observation
    reward: float
    """For the action that has just ended: 0 at an episode's first decision."""
    added_reward: float
    """The part of `reward` that a person gave."""
    action: int | None
    """None for an episode's last observation, and for a person's move that is like none of the method's."""
    terminated: bool
    learner: Learner | None
    """Whose values stand behind the action, whether or not it is learning."""
    by_person: bool = False
    """Whether a person chose the action."""
    after_break: bool = False
    """Whether a person cut the action before short. It then has no reward, and teaches nothing."""
    in_doubt: bool = False
    """Whether a part of the robot seemed to have failed. The action before then teaches nothing."""
    primitive: int | None = None
    """The task's own action that is carried out, if one is. A method may have actions of its own."""


class Callback:
    """Override the hooks that you need. Those inside an episode hold up the robot, so keep them quick."""

    policy: Any = None
    """The Policy that is playing, from the first episode on."""

    def on_start(self, environment: Environment) -> None:
        """The task is open, with any board and camera, and nothing has moved."""

    def on_prompt(self) -> None:
        """A person is about to be asked a question at the terminal."""

    def on_episode_start(self) -> None:
        """Before the first tick of a robot's episode."""

    def on_tick(self, tick: Tick) -> None:
        """A robot has just sensed."""

    def on_decision(self, decision: Decision) -> None:
        """A robot's next action has been chosen, or its episode has ended."""

    def on_idle(self) -> None:
        """An action's first command has gone out, and the loop would now only wait."""

    def on_episode(self, result: Result) -> None:
        """An episode has ended, and the motors have stopped. One that an interrupt cuts short has no call."""

    def on_progress(self, done: int, total: int, success_rate: float | None) -> None:
        """Between episodes, at most some ten times a second. `success_rate` is over the latest ones."""

    def on_notice(self, message: str) -> None:
        """Something that the user should know, such as a pause for a low battery."""

    def on_end(self, health: Mapping[str, Any]) -> None:
        """However the run ends, with its faults, latencies and link statistics."""


class CallbackList(Callback):
    """Passes each call on to those of its members that override the hook."""

    def __init__(self, members: Iterable[Callback] = ()) -> None:
        self.members = tuple(members)
        for hook in filter(lambda name: name.startswith("on_"), vars(Callback)):
            unheeded = getattr(Callback, hook)
            calls = [getattr(member, hook) for member in self.members]
            if calls := [call for call in calls if getattr(call, "__func__", call) is not unheeded]:
                setattr(self, hook, partial(_call_each, calls))

    def heeds(self, *hooks: str) -> bool:
        """Whether any member overrides any of these hooks."""
        return not vars(self).keys().isdisjoint(hooks)


def _call_each(calls: Sequence[Callable[..., None]], *arguments: object) -> None:
    for call in calls:
        call(*arguments)
