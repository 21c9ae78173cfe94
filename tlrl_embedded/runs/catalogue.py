"""Turns a run's task name into an open Environment, and makes what learns in it."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec

from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.methods import new_learner
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.learning.team import Team
from tlrl_embedded.model.choices import EMULATED
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.backends import Backend, open_backend
from tlrl_embedded.runs.conditions import USUAL, Conditions
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.environments.capture import CaptureEnvironment
from tlrl_embedded.runs.environments.pursuit import PursuitEnvironment
from tlrl_embedded.runs.environments.pursuit_teams import new_team
from tlrl_embedded.runs.environments.robot import RobotEnvironment
from tlrl_embedded.runs.predictor_training import train_predictor
from tlrl_embedded.runs.task_names import GYM
from tlrl_embedded.runs.user.code import blaming, file_of
from tlrl_embedded.runs.user.task import load_task
from tlrl_embedded.sim.approach import ApproachScene, in_a_room
from tlrl_embedded.sim.breakage import Breakage
from tlrl_embedded.sim.guidance import GuidanceScene
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.approach import Approach
from tlrl_embedded.tasks.guidance import Guidance
from tlrl_embedded.tasks.task import Task

ROBOT_TASKS: dict[str, tuple[type[Task], type[Scene]]] = {
    "approach": (Approach, ApproachScene),
    "guidance": (Guidance, GuidanceScene),
}


def new_predictor(config: Config, seed: int) -> Predictor | None:
    return None if config.robot is None else train_predictor(config.robot, seed)


def new_trainee(config: Config, environment: Environment, seed: int) -> Learner | Team | None:
    """Pursuit has a team even when nothing is learned, since its hunters keep their places between trials."""
    tuning = config.tuning.for_learner()
    if isinstance(environment, PursuitEnvironment):
        return new_team(config.method, environment, seed, tuning)
    return new_learner(config.method, environment, seed, tuning) if config.learns else None


def open_environment(
    config: Config, predictor: Predictor | None, conditions: Conditions = USUAL
) -> AbstractContextManager[Environment]:
    """Runs any code that the config names, so a policy's config must pass through `configure` first."""
    if config.capture is not None:
        return nullcontext(CaptureEnvironment(config.capture))
    if config.pursuit is not None:
        return nullcontext(PursuitEnvironment(config.pursuit))
    if config.gym is not None:
        if find_spec("gymnasium") is None:
            raise ValueError(f"{config.task} needs Gymnasium: pip install gymnasium")
        from tlrl_embedded.runs.environments.gym import open_gym

        return open_gym(config.task.removeprefix(GYM), config.gym)
    assert config.robot is not None
    assert predictor is not None
    return _open_robot_task(config, config.robot, predictor, conditions)


@contextmanager
def _open_robot_task(
    config: Config, profile: Profile, predictor: Predictor, conditions: Conditions
) -> Iterator[Environment]:
    task, scene = ROBOT_TASKS.get(config.task) or load_task(config.task)
    if scene is ApproachScene:
        profile = in_a_room(profile)
    opened: AbstractContextManager[Backend]
    if conditions.unattended and config.on in EMULATED and scene is GuidanceScene:
        from tlrl_embedded.runs.backends.pairing import PairedBackend

        opened = PairedBackend(profile, config.on, conditions)
    else:
        opened = open_backend(config.on, profile, scene, conditions)
    with (
        blaming(*map(file_of, [config.task, *profile.own_classes.values()])),
        opened as backend,
    ):
        time_limit, recovering = config.tuning.time_limit, conditions.reporter.recovering
        environment = (conditions.environment or RobotEnvironment)(
            task, backend, profile, predictor, time_limit, conditions.rearm, recovering, conditions.witnesses
        )
        if conditions.unattended:
            environment.leave_unattended(conditions.reporter.notice)
        if conditions.broken:
            # A rehearsed pause must end, so someone comes with a charged battery.
            environment.breakage = Breakage(conditions.broken, 60.0 if conditions.unattended else math.inf)
        for witness in conditions.witnesses:
            witness.run_started(config, predictor, environment)
        yield environment
