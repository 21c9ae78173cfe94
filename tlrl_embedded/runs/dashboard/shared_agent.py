"""An agent from whom a person may take any step."""

from tlrl_embedded.learning.episodes import Agent, Observation
from tlrl_embedded.learning.learner import Learner


class SharedAgent:
    """A step's reward goes to the action that was carried out: a learner observes the person's."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._own_step = False
        self._persons_step: tuple[Observation, int] | None = None

    def overrule(self, observation: Observation, action: int) -> None:
        self.abandon()
        self._persons_step = observation, action

    def start(self, observation: Observation) -> int:
        self._own_step, self._persons_step = True, None
        return self.agent.start(observation)

    def step(self, reward: float, observation: Observation) -> int:
        if self._own_step:
            return self.agent.step(reward, observation)
        self._observe(reward, observation)
        return self.start(observation)

    def plan(self) -> None:
        self.agent.plan()

    def terminate(self, reward: float) -> None:
        if self._own_step:
            self.agent.terminate(reward)
        else:
            self._observe(reward, None)

    def truncate(self, reward: float, observation: Observation) -> None:
        if self._own_step:
            self.agent.truncate(reward, observation)
        else:
            self._observe(reward, observation)

    def abandon(self) -> None:
        self._own_step, self._persons_step = False, None
        self.agent.abandon()

    def _observe(self, reward: float, following: Observation | None) -> None:
        if self._persons_step and isinstance(self.agent, Learner):
            self.agent.observe(*self._persons_step, reward, following, following is None)
