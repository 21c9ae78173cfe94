"""Turns a run's task name into an open Environment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.runs.backends import open_backend
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.robot_environment import RobotEnvironment
from tlrl_embedded.sim.guidance import GuidanceScene
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.guidance import Guidance
from tlrl_embedded.tasks.task import Task

TASKS: dict[str, tuple[type[Task], type[Scene]]] = {"guidance": (Guidance, GuidanceScene)}


def find_task(name: str) -> tuple[type[Task], type[Scene]]:
    if name not in TASKS:
        raise ValueError(f"there is no task {name!r}; choose from {', '.join(TASKS)}")
    return TASKS[name]


@contextmanager
def open_environment(
    config: Config, predictor: Predictor, get_ready: Callable[[], None] = lambda: None
) -> Iterator[Environment]:
    task, scene = find_task(config.task)
    with open_backend(config.on, config.robot, scene, get_ready) as backend:
        yield RobotEnvironment(task, backend, config.robot, predictor, config.tuning.time_limit)
