"""Episodes in which a person may stop the robot, or take it over from the agent and hand it back."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Literal

import numpy as np

from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.learning.episodes import Agent, Observation, Outcome, Result
from tlrl_embedded.learning.fixed import RandomAgent
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.runs.backends import Backend, Rig
from tlrl_embedded.runs.dashboard.controls import Controls
from tlrl_embedded.runs.dashboard.guard import GuardedBackend, GuardedRobot, OverruledError
from tlrl_embedded.runs.dashboard.shared_agent import SharedAgent
from tlrl_embedded.runs.environments.robot import RobotEnvironment
from tlrl_embedded.runs.environments.robot_episodes import WitnessedEpisode
from tlrl_embedded.tasks.task import Task

HANDBACK_SECONDS = 1.0
"""The robot stands for this long after a key's release, so that the agent does not cut in between keys.

For as long, Good and Bad still go to a move that was cut short.
"""

Status = Literal["between", "resetting", "low battery", "resting", "policy", "person"]


class SharedEnvironment(RobotEnvironment):
    """With `by_hand`, the agent never drives."""

    live = True

    def __init__(
        self, controls: Controls, by_hand: bool, task: type[Task], backend: Backend, *usual: Any
    ) -> None:
        self.controls, self.by_hand = controls, by_hand
        self.backend = GuardedBackend(backend, controls)
        self.target = task.target
        self.status: Status = "between"
        controls.actions = len(task.actions)
        super().__init__(task, self.backend, *usual)

    def play(self, agent: Agent, random: np.random.Generator) -> Result:
        if isinstance(agent, RandomAgent):
            agent.random = random
        self.shared_agent = SharedAgent(agent)
        try:
            result = super().play(self.shared_agent, random)
            if self.waits_for_person:
                self.raise_if_halted()  # As with Ctrl-C, the open episode gets no row.
            return result
        finally:
            self.status = "between"

    @property
    def waits_for_person(self) -> bool:
        return self.status == "resting" and (self.controls.stopped or self.by_hand)

    def stand(self, loop: ControlLoop, rig: Rig) -> None:
        """A rest within an episode, which a fault does not use up while the robot waits for a person."""
        try:
            self.rest(loop)
        except RobotError as fault:
            if not (self.waits_for_person and self.rearm and fault.recoverable):
                raise
            self.fault = fault
            self._recovering(fault)
            self._start(loop, rig, ExitStack())  # The episode has entered the loop, and will leave it.

    def rest(self, loop: ControlLoop) -> None:
        """A tick with the motors off."""
        if self.controls.lost:
            raise RobotError("the robot has stopped, because the dashboard's server has died")
        loop.rest()

    def _new_episode(self, task: Task, rig: Rig, loop: ControlLoop) -> "SharedEpisode":
        episode = SharedEpisode(self, task, rig, loop)
        episode.witnesses, episode.agent = self._witnesses, self.shared_agent.agent
        return episode

    def _tick_chore(self, loop: ControlLoop) -> None:
        self.status = "low battery" if self.supervisor.battery.low else "resetting"
        try:
            super()._tick_chore(loop)
        except OverruledError:
            while self.controls.stopped:
                self.rest(loop)


class SharedEpisode(WitnessedEpisode):
    """A step is a whole primitive, whoever chose it. One that is cut short counts only if it was judged."""

    def __init__(self, environment: SharedEnvironment, task: Task, rig: Rig, loop: ControlLoop) -> None:
        super().__init__(task, rig, loop, environment.time_limit)
        assert isinstance(rig.robot, GuardedRobot)
        self._environment, self._controls = environment, environment.controls
        self._shared_agent = environment.shared_agent
        self._robot = rig.robot
        self._robot.heeds_keys = True
        self._ended_at_rest = self._helped = False

    def start(self) -> Observation:
        self._rest()
        return super().start()

    def step(self, action: int, meanwhile: Callable[[], None] | None = None) -> Outcome:
        while True:
            try:
                return super().step(self._choose(action), meanwhile)
            except OverruledError:
                judged = self._judged()
            if not judged:
                self._shared_agent.abandon()
                self._rest()
            reward, self._ended_at_rest = self.task.judge()
            super().start()
            self.after_break = not judged
            if judged:
                self._added = self._controls.presses.take()
                self._reward = self._added + (0.0 if self._ended_at_rest else reward)
                self._controls.presses.close()
            if self._ended_at_rest:
                self._tell(None, terminated=False)
            if self._ended_at_rest or (judged and self.learning):
                return self._observation, self._reward if self.learning else 0.0, False, self._ended_at_rest
            action = self._shared_agent.step(self._reward, self._observation)

    def succeeded(self) -> bool:
        """A policy that is being scored gets no credit for an episode in which a person drove."""
        own = self.learning or self._environment.by_hand or not self._helped
        return own and not self._ended_at_rest and super().succeeded()

    def _judged(self) -> bool:
        """Whether the move that was cut short gets a Good or a Bad, by now or in a moment."""
        presses = self._controls.presses
        if presses.open:
            self._rest(at_most=HANDBACK_SECONDS)
        if not presses.waiting:
            presses.close()
            return False
        self._environment.stand(self._loop, self.rig)  # By this tick a replay knows that the move was cut.
        return True

    def _choose(self, agents_action: int) -> int:
        """A key that has just been let go stays the choice, which the robot then refuses."""
        if (held := self._controls.held) is not None:
            self._robot.key = held
        key = self._robot.key
        self.by_person = key is not None
        self._environment.status = "policy" if key is None else "person"
        if key is None:
            return agents_action
        self._helped = True
        self._shared_agent.overrule(self._observation, key)
        return key

    def _rest(self, at_most: float = math.inf) -> None:
        """Stand until someone may drive. The time is no part of the episode, and no reward comes of it."""
        clock, controls = self.rig.clock, self._controls
        began = clock.now()
        pause = math.inf if self._environment.by_hand else HANDBACK_SECONDS * (self._robot.key is not None)
        self._environment.status = "resting"
        try:
            while ((held := controls.held) is None and clock.now() < began + pause) or controls.stopped:
                if clock.now() >= began + at_most:
                    return
                self._environment.stand(self._loop, self.rig)
        finally:
            self._started_at += clock.now() - began
        self._robot.key = held
