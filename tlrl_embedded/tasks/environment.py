"""A robot's task on a platform, as an Environment."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from tlrl_embedded.control.caretaker import Caretaker
from tlrl_embedded.control.executive import Executive
from tlrl_embedded.control.loop import Tick
from tlrl_embedded.control.supervisor import Supervisor
from tlrl_embedded.learning.episodes import Agent, Environment, Observation
from tlrl_embedded.learning.history import Result
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.platforms.base import USUAL, Platform, RunOptions
from tlrl_embedded.sim.breakage import Breakage
from tlrl_embedded.tasks.adapter import Adapter
from tlrl_embedded.tasks.episode import RobotEpisode
from tlrl_embedded.tasks.task import Task

RECHARGE_SECONDS = 60.0
"""In a rehearsal of an unattended robot's flat battery, someone comes with a charged one after this long."""
UNSEEN_EPISODES = 3
BLOCKED_SHARE = 0.25
"""The user is told if the reflex overrides a larger share of a run's actions, and most episodes fail."""


class RobotEnvironment(Environment):
    def __init__(
        self,
        task: type[Task],
        platform: Platform,
        predictor: Predictor,
        options: RunOptions = USUAL,
        time_limit: float | None = None,
        new_task: Callable[[], Task] | None = None,
        adapter: type[Adapter] = Adapter,
    ) -> None:
        """The platform is open. `new_task` makes each episode's instance of the task."""
        profile, notify = platform.profile, options.callbacks.on_notice
        self.task, self.platform, self.predictor = task, platform, predictor
        self.new_task = new_task or partial(task, profile, predictor)
        self.adapter = shown = adapter(task, self.new_task)
        self.axes, self.layers, self.actions = shown.axes, shown.layers, shown.actions
        self.symmetry, self.gamma = shown.symmetry, task.gamma
        self.time_limit: float = time_limit or task.time_limit
        self.resolved = {"time_limit": self.time_limit}
        self.versions = {"firmware": platform.firmware} if platform.firmware else {}
        supervisor = Supervisor(profile, options.unattended, task.target)
        self.executive = Executive(profile, platform, supervisor, options.arbiter, options.rearm, notify)
        self.caretaker = Caretaker(self.new_task, supervisor, notify) if options.unattended else None
        self._options, self._callbacks = options, options.callbacks
        self._breakage = options.broken and Breakage(
            options.broken, RECHARGE_SECONDS if options.unattended else math.inf
        )
        self._episodes = self._successes = self._steps = self._blocked_steps = 0
        self._target_seen = False
        if options.arbiter is not None:
            options.arbiter.actions = len(task.actions)

    @property
    def declarations(self) -> object:
        return self.task

    @contextmanager
    def episode(self, random: np.random.Generator) -> Iterator[RobotEpisode]:
        """A fault before the first step costs no episode."""
        platform, executive, callbacks = self.platform, self.executive, self._callbacks
        executive.acknowledge()
        task = self.new_task()
        if self._options.confirm is not None:
            self._options.confirm()
        with platform.ticking():
            if self.caretaker is None or not self._episodes:
                platform.reset(random)
            self._episodes += 1
            if self.caretaker is not None:
                self._reset_unattended(self.caretaker, random)
            if self._breakage and platform.scene is not None:
                platform.scene.world.inflict(self._breakage)
            callbacks.on_episode_start()
            with executive.running(
                task.sense, callbacks.on_tick if callbacks.heeds("on_tick") else None
            ) as loop:
                yield RobotEpisode(task, self.adapter, platform, executive, loop, self.time_limit, callbacks)

    def play(self, agent: Agent, random: np.random.Generator) -> Result:
        """A fault ends the episode as no success. If it ends the run too, the next episode raises it."""
        executive, arbiter = self.executive, self._options.arbiter
        with self.episode(random) as episode:
            try:
                episode.play(agent)
            except RobotError as fault:
                executive.fault = fault
                if arbiter is not None and arbiter.waits_for_person:
                    executive.raise_if_halted()  # As with Ctrl-C, the open episode gets no row.
            finally:
                agent.abandon()
                if arbiter is not None:
                    arbiter.status = "between"
            success = not executive.fault and episode.succeeded()
            result = Result(episode.steps, episode.total_reward, success, episode.seconds())
        agent.plan()
        self._take_stock(episode, result)
        return result

    def script(self, observation: Observation) -> int:
        return self.task.script(observation)

    def health(self) -> dict[str, Any]:
        health = self.platform.health()
        if self.caretaker:
            health["unattended"] = self.caretaker.counts
        return health and {"faults": self.executive.faults, **health}

    def finish(self) -> None:
        """Raises a fault that the last episode ended with, and says if the reflex has had the upper hand."""
        self.executive.raise_if_halted()
        if self._blocked_steps > BLOCKED_SHARE * self._steps and 2 * self._successes < self._episodes:
            self._callbacks.on_notice(
                f"The reflex overrode {self._blocked_steps / self._steps:.0%} of the actions: it keeps "
                "the robot at least safety.stop_distance from whatever its range sensors see, "
                "but for what the task touches."
            )

    def _reset_unattended(self, caretaker: Caretaker[Task], random: np.random.Generator) -> None:
        ticked = self._tick_between_episodes if self._callbacks.heeds("on_tick") else None
        for chore in caretaker.prepare(lambda task: task.reset(random), random):
            for _ in self.executive.ticks(chore, ticked, timed=False):
                pass
        if self.platform.scene is not None:
            self.platform.scene.begin_episode()

    def _tick_between_episodes(self, tick: Tick) -> None:
        self._callbacks.on_tick(tick._replace(in_episode=False))

    def _take_stock(self, episode: RobotEpisode, result: Result) -> None:
        self._successes += result.success
        self._steps += episode.steps
        self._blocked_steps += episode.blocked_steps
        self._target_seen |= episode.task.tracker.distance > 0
        if self._episodes == UNSEEN_EPISODES and not self._target_seen and "camera" in self.task.needs:
            self._callbacks.on_notice(
                f"The eye has not reported the task's target, {self.task.target!r}, "
                f"in {UNSEEN_EPISODES} episodes; check that it is in view, and has this name."
            )
