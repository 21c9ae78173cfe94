"""How a recorder or a dashboard watches a robot run."""

from typing import NamedTuple

from tlrl_embedded.control.loop import Tick
from tlrl_embedded.learning.episodes import Agent, Environment, Observation, Result
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.runs.config import Config

__all__ = ["Decision", "Tick", "Witness"]


class Decision(NamedTuple):
    time: float
    observation: Observation
    reward: float
    """For the primitive that has just ended: 0 at an episode's first decision."""
    added_reward: float
    """The part of `reward` that a person gave."""
    action: int | None
    """None for an episode's last observation."""
    terminated: bool
    agent: Agent | None
    by_person: bool = False
    """Whether a person chose the action, and not the agent."""
    after_break: bool = False
    """Whether a person cut the primitive before short. It then has no reward, and teaches nothing."""
    in_doubt: bool = False
    """Whether a part of the robot seemed to have failed. The primitive before then teaches nothing."""

    @property
    def learner(self) -> Learner | None:
        """Whose values stand behind the action, whether or not it is learning."""
        learner = self.agent.learner if isinstance(self.agent, FixedAgent) else self.agent
        return learner if isinstance(learner, Learner) else None


class Witness:
    """Every call comes on the control thread: hand the references to another thread, and never raise."""

    def run_started(self, config: Config, predictor: Predictor, environment: Environment) -> None:
        """The board and the camera are open, and the motors have not turned."""

    def episode_started(self) -> None:
        """Before the episode's first tick."""

    def ticked(self, tick: Tick) -> None:
        """The task has just sensed."""

    def ticked_between(self, tick: Tick) -> None:
        """A tick that belongs to no episode: an unattended robot is resetting or pausing."""

    def added_reward(self) -> float:
        """What a person has given since the last call. Asked as each primitive ends."""
        return 0.0

    def decided(self, decision: Decision) -> None:
        """Before each primitive, and after an episode's last."""

    def episode_ended(self, result: Result, fault: RobotError | None) -> None:
        """The motors have stopped. An episode that an interrupt cuts short has no such call."""
