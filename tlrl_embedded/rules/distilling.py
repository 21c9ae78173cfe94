"""Distils a policy into rules by DAgger: the rules drive, and the policy says what it would have done."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.episodes import Environment, Observation
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.streams import EVALUATION_STREAM, FITTING_STREAM
from tlrl_embedded.rules.covering import LEAST_GAIN, learn_rules
from tlrl_embedded.rules.rule_list import RuleList

Choose = Callable[[Observation], int]
Progress = Callable[[int, int, float | None], None]
"""Is told the episodes played, their total, and the latest success rate."""

EVALUATIONS_A_ROUND = 3  # enough episodes to tell success rates a few points apart
LEAST_ROUNDS, MOST_ROUNDS = 5, 10
SLACK = 0.005
"""The success that the rules may lack."""
STATES_A_ROUND = 2000
MAX_KEPT_STATES = 100_000
FAILURE_ODDS = 5.0
GAP_CAP = 3.0
"""In mean gaps between the best action and the others, so that no few states outweigh the rest."""
IMITATION = 0.6
"""The merit of the policy's own action, beyond its value."""


class Trial(NamedTuple):
    success_rate: float
    agreement: float
    """The share of decisions in which the policy would have done the same."""
    states: NDArray[np.float64]
    """An even sample of those met."""
    failed: NDArray[np.bool_]
    """For each of them, whether its episode was no success."""


class Distiller:
    def __init__(self, environment: Environment, agent: FixedAgent, seed: int) -> None:
        self._environment, self._choose, self._seed = environment, agent.choose, seed
        self._learner = agent.learner if isinstance(agent.learner, Learner) else None
        self._random = np.random.default_rng([FITTING_STREAM, seed])

    def distil(self, most_rules: int, episodes: int, progress: Progress) -> RuleList:
        """Each round plays `episodes` new ones. It goes on, in ever more detail, while the rules trail."""
        environment, total = self._environment, (MOST_ROUNDS + 1) * episodes
        progress(0, total, None)
        trial = self._play(self._choose, FITTING_STREAM, range(episodes))
        enough, least_gain = trial.success_rate - SLACK, LEAST_GAIN
        states, merits, candidates = [], [], []
        for round_ in range(1, MOST_ROUNDS + 1):
            progress(round_ * episodes, total, trial.success_rate)
            sample = self._sample(trial)
            states.append(sample.astype(np.float32))
            merits.append(self._merits(sample))
            rules = learn_rules(
                environment.axes,
                environment.actions,
                np.concatenate(states),
                np.concatenate(merits),
                most_rules,
                self._telling_axes(),
                least_gain,
            )
            trial = self._play(rules.act, FITTING_STREAM, range(round_ * episodes, (round_ + 1) * episodes))
            candidates.append((trial.success_rate, trial.agreement, rules))
            success_rate, _, best = max(candidates, key=lambda candidate: candidate[:2])
            if round_ >= LEAST_ROUNDS:
                if success_rate >= enough:
                    break
                least_gain /= 2
        played = (round_ + 1) * episodes
        progress(played, played, success_rate)
        return best

    def agreement(self, rules: RuleList, episodes: int) -> float:
        """The share of the rules' decisions that the policy would have made, in an evaluation's episodes."""
        return self._play(rules.act, EVALUATION_STREAM, range(episodes)).agreement

    def _play(self, choose: Choose, stream: int, episodes: range) -> Trial:
        kept: list[Observation] = []
        met, stride = 0, 1

        def recording(observation: Observation) -> int:
            nonlocal met, stride
            if met % stride == 0:
                kept.append(tuple(observation))
                if len(kept) > MAX_KEPT_STATES:
                    # An odd stride cannot fall into step with an episode of even length.
                    kept[:], stride = kept[::3], stride * 3
            met += 1
            return choose(observation)

        rows = self._environment.play_many(FixedAgent(recording), stream, self._seed, episodes)
        agreement = np.mean([self._would_do(state, choose(state)) for state in kept])
        episode_of = np.searchsorted(rows["steps"].cumsum(), np.arange(len(kept)) * stride, side="right")
        failed = rows["success"][episode_of] == 0
        return Trial(float(rows["success"].mean()), float(agreement), np.array(kept), failed)

    def _sample(self, trial: Trial) -> NDArray[np.float64]:
        """Failed episodes show what the rules still lack."""
        odds = np.where(trial.failed, FAILURE_ODDS, 1.0)
        return self._random.choice(trial.states, STATES_A_ROUND, p=odds / odds.sum())

    def _would_do(self, state: Observation, action: int) -> bool:
        """A learner breaks ties at random, so any of its best actions counts."""
        if self._learner is None:
            return self._choose(state) == action
        values = self._learner.values(state).tolist()
        return bool(values[action] == max(values))

    def _merits(self, states: NDArray[np.float64]) -> NDArray[np.float32]:
        """A mistake costs more where the policy's values say that it matters."""
        if self._learner is None:
            chosen = np.array([self._choose(state) for state in states.tolist()])
            return np.asarray(chosen[:, None] == np.arange(len(self._environment.actions)), np.float32)
        values = np.array([self._learner.values(state) for state in states])
        gaps = values.max(axis=1, keepdims=True) - values
        merits = IMITATION * (gaps == 0) - np.minimum(gaps / (gaps.mean() or 1), GAP_CAP)
        return np.asarray(merits, np.float32)

    def _telling_axes(self) -> Sequence[int]:
        """An axis that is in none of the learner's layers cannot explain it."""
        axes = self._environment.axes
        if self._learner is None:
            return range(len(axes))
        used = {name for layer in self._learner.layers for name in layer.axis_names}
        return [index for index, axis in enumerate(axes) if axis.name in used]
