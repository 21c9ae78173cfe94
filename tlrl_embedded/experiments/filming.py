"""Films a run for the demo: the world from above, beside what the robot's camera sees."""

from pathlib import Path

from tlrl_embedded.control.callback import Callback, Decision
from tlrl_embedded.control.loop import Tick
from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.history import Result
from tlrl_embedded.sim.film import Animation
from tlrl_embedded.tasks.environment import RobotEnvironment

SPEED_UP = 3


class Filming(Callback):
    """Films a run on a platform that renders frames, with a picture at each decision."""

    def on_start(self, environment: Environment) -> None:
        assert isinstance(environment, RobotEnvironment)
        self._environment, self._animation = environment, Animation(environment.platform.profile)
        self._episode = 0

    def on_episode_start(self) -> None:
        self._animation.new_episode()
        self._episode += 1
        self._started_at = self._environment.platform.clock.now()

    def on_tick(self, tick: Tick) -> None:
        self._tick = tick

    def on_decision(self, decision: Decision) -> None:
        if decision.action is not None:
            self._add(
                f"{decision.time - self._started_at:4.1f} s    {self._environment.actions[decision.action]}"
            )

    def on_episode(self, result: Result) -> None:
        for _ in range(2 * SPEED_UP):
            self._add("success" if result.success else "no success")

    def save(self, path: Path) -> None:
        self._animation.save(path, self._environment.adapter.primitive_time / SPEED_UP)

    def _add(self, caption: str) -> None:
        scene, tick = self._environment.platform.scene, self._tick
        assert scene is not None
        assert tick.frame is not None
        self._animation.add(scene.world, tick.frame, tick.sighting, f"Episode {self._episode}    {caption}")
