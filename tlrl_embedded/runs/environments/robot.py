"""A robot task on a backend, as an Environment."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from tlrl_embedded.control.loop import ControlLoop, Tick
from tlrl_embedded.control.supervisor import Supervisor
from tlrl_embedded.learning.episodes import Agent, Environment, Episode, Observation, Outcome, Result
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.backends import Backend, Rig
from tlrl_embedded.runs.environments.robot_episodes import RobotEpisode, WitnessedEpisode
from tlrl_embedded.runs.unattended.caretaker import Caretaker, Chore
from tlrl_embedded.runs.witness import Witness
from tlrl_embedded.sim.breakage import Breakage
from tlrl_embedded.tasks.task import Task

# Under --rearm, how long a board or a camera may stay away, and how often it is tried.
REARM_SECONDS, RETRY_SECONDS = 60.0, 0.1


class RobotEnvironment(Environment):
    caretaker: Caretaker | None = None
    """Under `--unattended`, it gets each episode ready."""
    breakage: Breakage | None = None
    """Under `--break`, what befalls the simulated robot."""

    def __init__(
        self,
        task: type[Task],
        backend: Backend,
        profile: Profile,
        predictor: Predictor,
        time_limit: float | None = None,
        rearm: bool = False,
        recovering: Callable[[RobotError], None] = lambda _: None,
        witnesses: Sequence[Witness] = (),
    ) -> None:
        self.axes, self.layers, self.actions = task.axes, task.layers, task.actions
        self.efficient_layers = task.efficient_layers or task.layers
        self.efficient_optimism = task.efficient_optimism
        self.symmetry, self.gamma = task.symmetry, task.gamma
        self.firmware = backend.firmware
        self._task = task
        self._backend = backend
        self._profile = profile
        self._predictor = predictor
        self.time_limit: float = time_limit or task.time_limit
        self.resolved = {"time_limit": self.time_limit}
        self.rearm = rearm
        self._recovering = recovering
        self._recoveries = 0
        self._witnesses = witnesses
        self._agent: Agent | None = None
        self.supervisor = Supervisor(profile, target=task.target)

    def leave_unattended(self, say: Callable[[str], None]) -> Caretaker:
        """From now on the robot resets its own episodes, works free, and waits out a low battery."""
        self.supervisor = Supervisor(self._profile, unattended=True, target=self._task.target)
        self.caretaker = Caretaker(self.new_task, self.supervisor, say)
        return self.caretaker

    @contextmanager
    def episode(self, random: np.random.Generator) -> Iterator[RobotEpisode]:
        self.raise_if_halted()
        if self.fault:
            self._recovering(self.fault)
        caretaker, task = self.caretaker, self.new_task()
        with self._backend.rig(random) as rig, ExitStack() as running:
            if caretaker:
                for chore in caretaker.prepare(random):
                    for _ in self.ticks_of(chore, rig._replace(latencies=None)):
                        pass
                if rig.scene is not None:
                    rig.scene.begin_episode()
            if self.breakage and rig.scene is not None:
                rig.scene.world.inflict(self.breakage)
            ticked = self._ticked if self._witnesses else None
            loop = ControlLoop(task, rig.robot, rig.eye, rig.clock, rig.latencies, ticked, self.supervisor)
            for witness in self._witnesses:
                witness.episode_started()
            self._start(loop, rig, running)
            episode = self._new_episode(task, rig, loop)
            episode.cut_short = self.supervisor.needs_care if caretaker else None
            yield episode

    def new_task(self) -> Task:
        return self._task(self._profile, self._predictor)

    def play(self, agent: Agent, random: np.random.Generator) -> Result:
        self._agent = agent
        result = super().play(agent, random)
        for witness in self._witnesses:
            witness.episode_ended(result, self.fault)
        return result

    def health(self) -> dict[str, Any]:
        health = self._backend.health()
        if self.caretaker:
            health = {**health, "unattended": self.caretaker.counts}
        return health and {"faults": self._recoveries + bool(self.fault), **health}

    def script(self, observation: Observation) -> int:
        return self._task.script(observation)

    def _new_episode(self, task: Task, rig: Rig, loop: ControlLoop) -> RobotEpisode:
        if not self._witnesses:
            return RobotEpisode(task, rig, loop, self.time_limit)
        episode = WitnessedEpisode(task, rig, loop, self.time_limit)
        episode.witnesses, episode.agent = self._witnesses, self._agent
        return episode

    def _ticked(self, tick: Tick) -> None:
        for witness in self._witnesses:
            witness.ticked(tick)

    def _ticked_between(self, tick: Tick) -> None:
        for witness in self._witnesses:
            witness.ticked_between(tick)

    def ticks_of(self, chore: Chore, rig: Rig) -> Iterator[None]:
        """Run a chore, yielding after each tick. Under `--rearm` it goes on from where a fault stopped it."""
        ticked = self._ticked_between if self._witnesses else None
        while True:
            loop = ControlLoop(chore, rig.robot, rig.eye, rig.clock, rig.latencies, ticked, self.supervisor)
            with ExitStack() as running:
                self._start(loop, rig, running)
                try:
                    while not chore.over:
                        self._tick_chore(loop)
                        yield
                    return
                except RobotError as fault:
                    self.fault = fault
                    self.raise_if_halted()
                    self._recovering(fault)

    def _tick_chore(self, loop: ControlLoop) -> None:
        loop.perform(0)

    def _start(self, loop: ControlLoop, rig: Rig, running: ExitStack) -> None:
        """A fault before the first step costs no episode."""
        deadline = rig.clock.now() + REARM_SECONDS
        while True:
            try:
                if self.fault:
                    rig.robot.recover()
                running.enter_context(loop)
                break
            except RobotError as fault:
                known, self.fault = self.fault, fault
                self.raise_if_halted()
                if rig.clock.now() > deadline:
                    self.fault = RobotError(f"gave up re-arming after {REARM_SECONDS:g} s: {fault}")
                    raise self.fault from fault
                if not known:
                    self._recovering(fault)
            rig.clock.wait_until(rig.clock.now() + RETRY_SECONDS)
        self._recoveries += bool(self.fault)
        self.fault = None

    def _in_doubt(self) -> bool:
        return self.supervisor.in_doubt()

    def _perform(self, episode: Episode, action: int, meanwhile: Callable[[], None]) -> Outcome:
        assert isinstance(episode, RobotEpisode)
        return episode.step(action, meanwhile)
