"""Films a policy on the virtual board, where it sees only pixels and protocol bytes."""

from pathlib import Path

import numpy as np

from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.runs.backends import VirtualBackend
from tlrl_embedded.runs.catalogue import ROBOT_TASKS
from tlrl_embedded.runs.environments.robot import RobotEnvironment
from tlrl_embedded.runs.pictures.animation import Animation
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.streams import EVALUATION_STREAM
from tlrl_embedded.sim.rendered_eye import RenderedEye

SPEED_UP = 3


def film(policy: Policy, episodes: int, path: Path) -> None:
    """The first episodes that `tlrl run --on virtual` would play, with a picture at each decision."""
    profile = policy.config.robot
    assert profile is not None
    assert policy.predictor is not None
    task, scene = ROBOT_TASKS[policy.config.task]
    environment = RobotEnvironment(task, VirtualBackend(profile, scene), profile, policy.predictor)
    animation = Animation(profile)
    agent = policy.fixed_agent(environment)
    assert isinstance(agent, FixedAgent)
    choose = agent.choose
    for number in range(episodes):
        random = np.random.default_rng([EVALUATION_STREAM, policy.seed, number])
        animation.new_episode()
        with environment.episode(random) as episode:
            eye = episode.rig.eye
            assert isinstance(eye, RenderedEye)
            observation, terminated, truncated = episode.start(), False, False
            while not (terminated or truncated):
                action = choose(observation)
                observation, _, terminated, truncated = episode.step(action)
                caption = f"Episode {number + 1}    {episode.seconds():4.1f} s    {task.actions[action]}"
                animation.add(eye.world, eye.frame, episode.task.sighting, caption)
            caption = (
                f"Episode {number + 1}    {'guided into the cage' if episode.succeeded() else 'out of time'}"
            )
            for _ in range(2 * SPEED_UP):
                animation.add(eye.world, eye.frame, episode.task.sighting, caption)
    animation.save(path, task.primitive_time / SPEED_UP)
