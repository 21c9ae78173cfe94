"""Takes a task through a recorded episode again, so that any method can be shown what it would have seen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from typing import cast

from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.learning.episodes import Observation
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.recording.messages import DecisionMessage, TickMessage
from tlrl_embedded.recording.reader import Recording
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.tasks.adapter import Adapter
from tlrl_embedded.tasks.config import Config
from tlrl_embedded.tasks.environment import RobotEnvironment


class Reenactment:
    """One episode of the task, which the robot met through the adapter of the `recorded` environment."""

    def __init__(self, recorded: RobotEnvironment) -> None:
        self._task, self._adapter = recorded.new_task(), recorded.adapter
        self._commands = self._adapter.commands(self._task)
        self._reflex, self._blocked = Reflex(self._task.profile), False
        self._move: Callable[[], Command] | None = None

    def tick(self, reading: Reading, sighting: Sighting, applied: bool) -> None:
        self._command(applied)
        self._task.sense(reading, sighting)

    def decide(self, recorded: DecisionMessage) -> None:
        """At least one tick must have come before."""
        task = self._task
        if recorded.after_break:
            self._command(applied=False)
        task.blocked, self._blocked = self._blocked, False
        if recorded.step:
            task.judge()
        self._state = task.observe()
        if recorded.by_person and recorded.primitive is not None:
            if recorded.primitive >= len(task.actions):
                raise ValueError(f"a recorded move is none of the task's {len(task.actions)} actions")
            self._move = partial(task.command, recorded.primitive)
        else:
            self._move = None if recorded.action is None else partial(self._commands, recorded.action)

    def observation(self, adapter: Adapter) -> Observation:
        """What a method would have observed at the last decision."""
        return adapter.observe(self._task, self._state)

    def translated(self, recorded: DecisionMessage, adapter: Adapter) -> DecisionMessage:
        """The last decision in a method's terms. It has no action if the method has none like it."""
        if type(adapter) is type(self._adapter):
            return recorded
        primitive = recorded.primitive
        if primitive is None and recorded.action is not None:
            primitive = self._adapter.primitive(recorded.action)
        action = None if primitive is None else adapter.nearest(self._task, primitive)
        return recorded.model_copy(update={"observation": list(self.observation(adapter)), "action": action})

    def _command(self, applied: bool) -> None:
        """The task was also asked for the command that a person's stop refused, but for none after it."""
        if self._move is not None:
            command = self._move()
            if applied:
                self._reflex.apply(command, self._task.reading, self._task.sighting)
                self._blocked |= self._reflex.blocked
        if not applied:
            self._move = None


def decisions_for(
    recording: Recording, recorded: RobotEnvironment, adapter: Adapter
) -> Iterator[DecisionMessage]:
    """The recording's decisions in a method's terms. Another method's end at a gap in their episode."""
    if type(adapter) is type(recorded.adapter):
        yield from cast(Iterator[DecisionMessage], recording.messages(DecisionMessage))
        return
    messages = cast(Iterator[TickMessage | DecisionMessage], recording.messages(TickMessage, DecisionMessage))
    for _, episode in groupby(messages, lambda message: message.episode):
        again = Reenactment(recorded)
        for serial, message in enumerate(episode):
            if message.serial != serial:
                break
            if isinstance(message, TickMessage):
                again.tick(message.reading.value(), message.sighting.value(), message.command is not None)
            elif serial:
                again.decide(message)
                yield again.translated(message, adapter)


@contextmanager
def reopened(
    recording: Recording, config: Config, predictor: Predictor, policy: Policy | None
) -> Iterator[tuple[RobotEnvironment, RobotEnvironment]]:
    """The recording's task, with its `config`, as the robot met it and as the policy's method would."""
    method = policy.config.method if policy else config.method
    with config.open(predictor) as recorded, config.for_method(method).open(predictor) as today:
        assert isinstance(recorded, RobotEnvironment)
        assert isinstance(today, RobotEnvironment)
        recording.check_task([axis.name for axis in recorded.axes], recorded.actions)
        if policy is not None:
            policy.check_task(today)
        yield recorded, today
