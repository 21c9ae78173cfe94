"""What a policy would choose at each recorded decision."""

from collections.abc import Callable

from tlrl_embedded.learning.episodes import Environment, Observation
from tlrl_embedded.learning.fixed import FixedAgent, GreedyAgent, RandomAgent
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.recording.messages import DecisionMessage
from tlrl_embedded.runs.policy import Policy


class Decider:
    """Acts as `tlrl run` does."""

    def __init__(self, choose: Callable[[Observation], int], learner: Learner | None) -> None:
        self._choose, self._learner = choose, learner

    def follow(self, recorded: DecisionMessage) -> None:
        """Called with every decision, before any `choice`."""

    def choice(self, recorded: DecisionMessage, observation: Observation) -> int:
        """A tie, which the robot broke at random, goes to the recorded action."""
        assert recorded.action is not None
        if self._learner is not None:
            values = self._learner.values(observation)
            return recorded.action if values[recorded.action] == values.max() else int(values.argmax())
        return self._choose(observation)


class Rerunner(Decider):
    """Follows a recorded run decision by decision, and so takes the detours that a frozen learner would."""

    def __init__(self, agent: GreedyAgent, learner: Learner) -> None:
        super().__init__(agent.choose, learner)
        self._agent = agent
        self._last: DecisionMessage | None = None
        self._action = 0

    def follow(self, recorded: DecisionMessage) -> None:
        last, self._last = self._last, recorded
        if last and last.leads_to(recorded) and not last.by_person:
            self._action = self._agent.step(recorded.reward, recorded.observation)
        else:
            self._action = self._agent.start(recorded.observation)

    def choice(self, recorded: DecisionMessage, observation: Observation) -> int:
        return self._action if self._agent.on_detour else super().choice(recorded, observation)


class Relearner(Decider):
    """Lives a training run again, so that it explores and learns as the robot did."""

    _learner: Learner

    def __init__(self, learner: Learner) -> None:
        super().__init__(learner.act, learner)
        self._last: DecisionMessage | None = None
        self._action = 0

    def follow(self, recorded: DecisionMessage) -> None:
        learner, last, self._last = self._learner, self._last, recorded
        if not (last and last.leads_to(recorded)):
            learner.abandon()
        elif last.by_person or last.action != self._action:  # It must learn from the move that was made.
            learner.abandon()
            teach_move(learner, last, recorded)
        elif recorded.added_reward:
            learner.feedback(last.observation, self._action, recorded.added_reward)
        if recorded.action is not None or recorded.by_person:
            observation = recorded.observation
            self._action = (
                learner.step(recorded.reward, observation)
                if learner.in_episode
                else learner.start(observation)
            )
        elif learner.in_episode and recorded.terminated:
            learner.terminate(recorded.reward)
        elif learner.in_episode:
            learner.truncate(recorded.reward, recorded.observation)
        learner.plan()

    def choice(self, recorded: DecisionMessage, observation: Observation) -> int:
        """Another view of the same moment changes the choice only if it changes the best action."""
        before, now = (int(self._learner.values(o).argmax()) for o in (recorded.observation, observation))
        return self._action if now == before else now


def teach_move(learner: Learner, start: DecisionMessage, end: DecisionMessage) -> None:
    assert start.action is not None
    if end.added_reward:
        learner.feedback(start.observation, start.action, end.added_reward)
    learner.observe(start.observation, start.action, end.reward, end.observation, end.terminated)


def decider_for(policy: Policy, environment: Environment, learning: bool, same_state: bool) -> Decider | None:
    """None for a random policy, whose choices say nothing. With `same_state`, it sees what was recorded."""
    agent = policy.greedy(environment)
    if isinstance(agent, RandomAgent) or not isinstance(agent, FixedAgent):
        return None
    learner = agent.learner if isinstance(agent.learner, Learner) else None
    if learner and learning:
        return Relearner(learner)
    if learner and same_state and isinstance(agent, GreedyAgent):
        return Rerunner(agent, learner)
    return Decider(agent.choose, learner)
