"""Films a robot's run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image

from tlrl_embedded.control.callback import Callback, Decision
from tlrl_embedded.control.loop import Tick
from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.history import Result
from tlrl_embedded.model.files import PRIVATE
from tlrl_embedded.sim.film import FORMATS, SideBySide
from tlrl_embedded.tasks.config import Config
from tlrl_embedded.tasks.environment import RobotEnvironment

SPEED_UP = 3
MAX_PICTURES = 400
"""Each takes about a megabyte until the film is saved."""


class Filming(Callback):
    """It takes a picture for each action, until the film is full, and saves them however the run ends."""

    def __init__(self, path: Path, config: Config) -> None:
        if config.robot is None:
            raise ValueError(f"`film=` shows a robot in its world, and {config.task} has none")
        if path.suffix.lower() not in FORMATS:
            raise ValueError(f"{path}: a film's name must end in {' or '.join(FORMATS)}")
        if not path.parent.is_dir() or path.is_dir():
            raise ValueError(f"cannot write the film {path}: it must be a file in a folder that exists")
        self._path, self._pictures = path, list[Image.Image]()
        self._episode = 0
        self._tick: Tick | None = None

    def on_start(self, environment: Environment) -> None:
        assert isinstance(environment, RobotEnvironment)
        self._environment, self._view = environment, SideBySide(environment.platform.profile)

    def on_episode_start(self) -> None:
        self._episode += 1
        self._started_at = self._environment.platform.clock.now()

    def on_tick(self, tick: Tick) -> None:
        self._tick = tick

    def on_decision(self, decision: Decision) -> None:
        action = "" if decision.action is None else self._environment.actions[decision.action]
        self._caption = f"{decision.time - self._started_at:4.1f} s    {action}"

    def on_idle(self) -> None:
        self._add(self._caption, 1)

    def on_episode(self, result: Result) -> None:
        self._add("success" if result.success else "no success", 2 * SPEED_UP)

    def on_end(self, health: Mapping[str, Any]) -> None:
        if self._pictures:
            seconds_each = max(self._environment.adapter.primitive_time / SPEED_UP, 0.02)
            if self._environment.platform.scene is None:
                self._path.touch(PRIVATE)
            FORMATS[self._path.suffix.lower()](self._pictures, self._path, seconds_each)

    def _add(self, caption: str, times: int) -> None:
        scene, tick = self._environment.platform.scene, self._tick
        if tick is not None and len(self._pictures) < MAX_PICTURES:
            caption = f"Episode {self._episode}    {caption}"
            world = None if scene is None else scene.world
            self._pictures += [self._view.draw(world, tick.frame, tick.sighting.objects, caption)] * times
