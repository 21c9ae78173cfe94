"""One episode of a robot task: a primitive for each action, until success or the time limit."""

from collections.abc import Callable, Sequence

from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.learning.episodes import Agent, Observation, Outcome
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.runs.backends import Rig
from tlrl_embedded.runs.witness import Decision, Witness
from tlrl_embedded.tasks.task import Task


class RobotEpisode:
    cut_short: Callable[[], bool] | None = None
    """Truncates the episode when it is true."""

    def __init__(self, task: Task, rig: Rig, loop: ControlLoop, time_limit: float) -> None:
        self.task = task
        self.rig = rig
        self._loop = loop
        self._steps_left = max(1, round(time_limit / loop.primitive_seconds))
        self._started_at = rig.clock.now()
        self._achieved = False

    def start(self) -> Observation:
        return self.task.observe()

    def step(self, action: int, meanwhile: Callable[[], None] | None = None) -> Outcome:
        self._loop.perform(action, meanwhile)
        self._steps_left -= 1
        reward, achieved = self.task.judge()
        # A frozen picture may well show success.
        self._achieved = achieved and not self._loop.supervisor.in_doubt()
        over = self._steps_left <= 0 or (self.cut_short is not None and self.cut_short())
        return self.task.observe(), reward, self._achieved, over and not self._achieved

    def succeeded(self) -> bool:
        truth = None if self.rig.scene is None else self.rig.scene.succeeded()
        return self._achieved if truth is None else truth

    def seconds(self) -> float:
        return self.rig.clock.now() - self._started_at


class WitnessedEpisode(RobotEpisode):
    """Tells its witnesses of each decision, and adds a person's reward to the task's."""

    witnesses: Sequence[Witness]
    agent: Agent | None
    by_person = after_break = False
    """Said of the next decision."""

    @property
    def learning(self) -> bool:
        """If not, the agent is being scored, and a person's reward is for the witnesses alone."""
        return not isinstance(self.agent, FixedAgent)

    def start(self) -> Observation:
        self._observation, self._reward, self._added = super().start(), 0.0, 0.0
        return self._observation

    def step(self, action: int, meanwhile: Callable[[], None] | None = None) -> Outcome:
        self._tell(action, terminated=False)
        self._observation, reward, terminated, truncated = super().step(action, meanwhile)
        self._added = sum(witness.added_reward() for witness in self.witnesses)
        self._reward = reward + self._added
        if terminated or truncated:
            self._tell(None, terminated)
        return self._observation, self._reward if self.learning else reward, terminated, truncated

    def _tell(self, action: int | None, terminated: bool) -> None:
        now = self.rig.clock.now()
        decision = Decision(now, self._observation, self._reward, self._added, action, terminated, self.agent)
        decision = decision._replace(by_person=self.by_person, after_break=self.after_break)
        decision = decision._replace(in_doubt=self._loop.supervisor.in_doubt())
        self.after_break = False
        for witness in self.witnesses:
            witness.decided(decision)
