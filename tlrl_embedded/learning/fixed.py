"""Agents that act without learning."""

from collections.abc import Callable, Sequence

import numpy as np

from tlrl_embedded._core.learner import CoreLearner, GreedyPlay


class FixedAgent:
    def __init__(self, choose: Callable[[Sequence[float]], int], learner: object = None) -> None:
        self.choose = choose
        self.learner = learner
        """The frozen Learner behind `choose`, if there is one."""

    def start(self, observation: Sequence[float]) -> int:
        return self.choose(observation)

    def step(self, reward: float, observation: Sequence[float]) -> int:
        return self.choose(observation)

    def plan(self) -> None: ...
    def terminate(self, reward: float) -> None: ...
    def truncate(self, reward: float, observation: Sequence[float]) -> None: ...
    def abandon(self) -> None: ...
    def observe(self, *move: object) -> None: ...
    def feedback(self, *judgement: object) -> None: ...


class GreedyAgent(GreedyPlay, FixedAgent):
    """Takes a learner's best action, or a detour when that has led round a loop. `choose` takes none."""

    def __init__(self, learner: CoreLearner) -> None:
        FixedAgent.__init__(self, learner.act, learner)

    def __reduce__(self) -> tuple[type["GreedyAgent"], tuple[object]]:
        return GreedyAgent, (self.learner,)


class RandomAgent(FixedAgent):
    random: np.random.Generator
    """Set to each episode's own stream, so that a resumed run repeats exactly."""

    def __init__(self, actions: int) -> None:
        super().__init__(lambda _: int(self.random.random() * actions))
