"""One episode of a robot's task, in which a person may stop the robot, take it over and hand it back."""

import math
from collections.abc import Callable

from tlrl_embedded.control.arbiter import HANDBACK_SECONDS, Arbiter, OverruledError
from tlrl_embedded.control.callback import CallbackList, Decision
from tlrl_embedded.control.executive import Executive
from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.learning.episodes import Agent, Observation, Outcome
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms.base import Platform
from tlrl_embedded.tasks.adapter import Adapter
from tlrl_embedded.tasks.task import FAILED, Failure, Task


def ticks_in(seconds: float, profile: Profile) -> int:
    return max(1, round(seconds * profile.camera.rate))


class RobotEpisode:
    """A step is one action, whoever chose it. One that a person cuts short counts only if they judge it."""

    def __init__(
        self,
        task: Task,
        adapter: Adapter,
        platform: Platform,
        executive: Executive,
        loop: ControlLoop,
        time_limit: float,
        callbacks: CallbackList,
    ) -> None:
        self.task, self.platform = task, platform
        self.steps, self.total_reward = 0, 0.0
        self.blocked_steps = 0
        """Those in which the reflex overrode a command."""
        self._executive, self._loop, self._callbacks = executive, loop, callbacks
        self._adapter, self._commands = adapter, adapter.commands(task)
        self._arbiter, self._supervisor = executive.arbiter, executive.supervisor
        self._ticks = ticks_in(adapter.primitive_time, task.profile)
        self._steps_left = max(1, round(time_limit / (self._ticks / task.profile.camera.rate)))
        self._started_at = platform.clock.now()
        self._tells = callbacks.heeds("on_decision")
        self._learner: Learner | None = None
        self._learning = self._achieved = self._no_credit = False
        # What the next decision says of the step before it.
        self._reward = self._added_reward = 0.0
        self._after_break = False

    def start(self) -> Observation:
        if self._arbiter is not None:
            self._arbiter.key = None
            self._wait_for_a_driver(self._arbiter)
        self._observation = self._adapter.observe(self.task, self.task.observe())
        return self._observation

    def step(self, action: int, meanwhile: Callable[[], None] | None = None) -> Outcome:
        self._tell(action)
        return self._perform(self._commands, action, meanwhile)

    def _perform(
        self, commands: Callable[[int], Command], action: int, meanwhile: Callable[[], None] | None
    ) -> Outcome:
        overrides = self._loop.overrides
        try:
            self._loop.perform(commands, action, self._ticks, meanwhile)
        except OverruledError:
            return self._cut_short(overrides)
        self._steps_left -= 1
        reward, verdict = self._judge(overrides)
        # A frozen picture may well show success.
        self._achieved = bool(verdict) and verdict is not FAILED and not self._supervisor.in_doubt()
        self._no_credit |= verdict is FAILED
        terminated = self._achieved or verdict is FAILED
        over = self._steps_left <= 0 or self._supervisor.needs_care()
        self._added_reward = 0.0 if self._arbiter is None else self._arbiter.presses.take()
        self._reward, self._after_break = reward + self._added_reward, False
        # A person's reward teaches a learner, but is no part of a fixed policy's score.
        return self._count(self._reward if self._learning else reward, terminated, over and not terminated)

    def succeeded(self) -> bool:
        truth = None if self.platform.scene is None else self.platform.scene.succeeded()
        achieved = self._achieved or (self._steps_left <= 0 and bool(self.task.kept_up()))
        return not self._no_credit and (achieved if truth is None else truth)

    def seconds(self) -> float:
        """Robot time so far, less the time spent waiting for a person."""
        return self.platform.clock.now() - self._started_at

    def play(self, agent: Agent) -> None:
        """A step's reward goes to the action that was carried out, so a learner observes a person's.

        A step teaches nothing if it was cut short, ended with a part of the robot in doubt, or was a
        person's move that is like none of the method's actions.
        """
        self._learning = not isinstance(agent, FixedAgent)
        learner = agent.learner if isinstance(agent, FixedAgent) else agent
        self._learner = learner if isinstance(learner, Learner) else None

        def meanwhile() -> None:
            agent.plan()
            self._callbacks.on_idle()

        action = agent.start(self.start())
        while True:
            before, key = self._observation, self._arbiter.choose() if self._arbiter else None
            if self._arbiter is not None and key is not None:
                # A policy that is being scored gets no credit for an episode in which a person drove.
                self._no_credit |= not (self._learning or self._arbiter.by_hand)
                agent.abandon()
                nearest = self._adapter.nearest(self.task, key)
                self._tell(nearest, key)
                outcome = self._perform(self.task.command, key, meanwhile)
                credited, action = nearest is not None, nearest or 0
            else:
                credited, outcome = True, self.step(action, meanwhile)
            observation, reward, terminated, truncated = outcome
            teaches = credited and not (self._after_break or self._supervisor.in_doubt())
            if teaches and self._added_reward:
                agent.feedback(before, action, self._added_reward)
            if teaches and key is None:
                if terminated:
                    return agent.terminate(reward)
                if truncated:
                    return agent.truncate(reward, observation)
                action = agent.step(reward, observation)
                continue
            agent.abandon()
            if teaches:
                agent.observe(before, action, reward, observation, terminated)
            if terminated or truncated:
                return None
            action = agent.start(observation)

    def _judge(self, overrides_before: int) -> tuple[float, bool | Failure]:
        self.task.blocked = self._loop.overrides > overrides_before
        self.blocked_steps += self.task.blocked
        judgement = self.task.judge()
        self._observation = self._adapter.observe(self.task, self.task.observe())
        return judgement

    def _count(self, reward: float, terminated: bool, truncated: bool) -> Outcome:
        self.steps, self.total_reward = self.steps + 1, self.total_reward + reward
        if terminated or truncated:
            self._tell(None, terminated=terminated)
        return self._observation, reward, terminated, truncated

    def _cut_short(self, overrides_before: int) -> Outcome:
        """If the task ends while the robot stands, that is nobody's success."""
        arbiter = self._arbiter
        assert arbiter is not None
        if arbiter.presses.open:
            self._wait_for_a_driver(arbiter, at_most=HANDBACK_SECONDS)
        judged = bool(arbiter.presses.waiting)
        if judged:
            self._executive.rest(self._loop)  # By this tick a replay knows that the move was cut.
        else:
            arbiter.presses.close()
            self._wait_for_a_driver(arbiter)
        reward, verdict = self._judge(overrides_before)
        ended, self._after_break = bool(verdict), not judged
        self._no_credit |= ended
        self._added_reward = arbiter.presses.take()
        arbiter.presses.close()
        self._reward = self._added_reward + (reward if judged and not ended else 0.0)
        if ended or (judged and self._learning):
            return self._count(self._reward if self._learning else 0.0, False, ended)
        return self._observation, 0.0, False, False

    def _wait_for_a_driver(self, arbiter: Arbiter, at_most: float = math.inf) -> None:
        clock = self.platform.clock
        began = clock.now()
        pause = math.inf if arbiter.by_hand else HANDBACK_SECONDS * (arbiter.key is not None)
        arbiter.status = "resting"
        try:
            while ((held := arbiter.held) is None and clock.now() < began + pause) or arbiter.stopped:
                if clock.now() >= began + at_most:
                    return
                self._executive.rest(self._loop)
        finally:
            self._started_at += clock.now() - began
        arbiter.key = held

    def _tell(self, action: int | None, key: int | None = None, terminated: bool = False) -> None:
        if not self._tells:
            return
        decision = Decision(
            self.platform.clock.now(),
            self._observation,
            self._reward,
            self._added_reward,
            action,
            terminated,
            self._learner,
            by_person=key is not None,
            after_break=self._after_break,
            in_doubt=self._supervisor.in_doubt(),
            primitive=self._adapter.primitive(action) if key is None and action is not None else key,
        )
        self._callbacks.on_decision(decision)
