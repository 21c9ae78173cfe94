"""An agent that acts without learning."""

from collections.abc import Callable

from tlrl_embedded.learning.episodes import Observation


class FixedAgent:
    def __init__(self, choose: Callable[[Observation], int]) -> None:
        self._choose = choose

    def start(self, observation: Observation) -> int:
        return self._choose(observation)

    def step(self, reward: float, observation: Observation) -> int:
        return self._choose(observation)

    def terminate(self, reward: float) -> None: ...
    def truncate(self, reward: float, observation: Observation) -> None: ...
    def abandon(self) -> None: ...
