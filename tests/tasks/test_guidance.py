from math import atan, atan2, pi
from types import SimpleNamespace

import numpy as np
import pytest

from tlrl_embedded.control.primitives import FORWARD, ORBIT_LEFT, TOWARD, WAIT
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.model.values import Detection, Sighting
from tlrl_embedded.platforms.sim import SimPlatform
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.environment import RobotEnvironment
from tlrl_embedded.tasks.guidance.scene import GuidanceScene
from tlrl_embedded.tasks.guidance.task import Guidance

NOTHING, LINED_UP, DRIVING, CAGED = (0, False), (0.1, False), (1, False), (10, True)
AGENT, CAGE = Detection(0.5, 0.2, 0.0), Detection(0.5, 0.8, 0.0)


@pytest.fixture
def task(make_profile, trained_predictor):
    return Guidance(make_profile(), trained_predictor)


@pytest.fixture
def show(task, make_reading):
    """Shows the task some new frames, and returns its verdict."""
    ticks = iter(range(1000))

    def show(agent, cage, frames=1, **reading):
        objects = {name: seen for name, seen in (("agent", agent), ("cage", cage)) if seen is not None}
        for _ in range(frames):
            time = next(ticks) / 30
            task.sense(make_reading(time=time, **reading), Sighting(time, objects))
        return task.judge()

    return show


@pytest.mark.parametrize(
    ("agent", "cage", "verdict"),
    [
        (AGENT, Detection(0.64, 0.8), LINED_UP),
        (AGENT, Detection(0.36, 0.8), LINED_UP),
        (AGENT, Detection(0.66, 0.8), NOTHING),
        (AGENT, Detection(0.34, 0.8), NOTHING),
        (AGENT, None, NOTHING),
        (None, CAGE, NOTHING),
        (Detection(0.9, 0.2), Detection(1.0, 0.8, left=0.9), NOTHING),
    ],
)
def test_lining_up_needs_the_follower_before_the_cages_middle(show, agent, cage, verdict):
    assert show(agent, cage) == verdict


@pytest.mark.parametrize(
    ("left", "right", "closer", "verdict"),
    [
        (0.07, 0.07, 0.07, DRIVING),
        (0.07, 0.07, 0.0, LINED_UP),
        (0.0, 0.0, 0.07, LINED_UP),
        (0.03, 0.11, 0.07, LINED_UP),
        (-0.07, -0.07, -0.07, LINED_UP),
    ],
)
def test_driving_needs_wheels_and_camera_to_agree(show, left, right, closer, verdict):
    show(AGENT, CAGE)
    assert show(AGENT, Detection(0.5, 0.8 - closer, 0.0), frames=15, left=left, right=right) == verdict


def test_driving_must_start_lined_up(show):
    show(AGENT, CAGE)
    show(AGENT, None)
    assert show(AGENT, Detection(0.5, 0.7, 0.0), frames=15, left=0.1, right=0.1) == LINED_UP


def test_driving_must_face_the_follower(show):
    show(AGENT, CAGE, neck=1.0)
    assert show(AGENT, Detection(0.5, 0.7, 0.0), frames=15, left=0.07, right=0.07, neck=1.0) == LINED_UP


@pytest.mark.parametrize("cage_distance", [0.5, 0.8, 1.1])
def test_a_snagged_robot_never_earns_the_driving_reward(
    make_scene, performing, trained_predictor, cage_distance
):
    y = 0.6 - cage_distance

    class Snagged(Scene):
        def steer(self):
            self.world.robot.pose.x, self.world.robot.pose.y = 0, y

    scene = make_scene((0, y, pi / 2), (0, y + 0.25, 0), kind=Snagged)
    task = Guidance(scene.profile, trained_predictor)
    with performing(task, scene) as perform:
        for _ in range(50):
            perform(TOWARD)
            assert task.judge() == LINED_UP
    assert task.reading.left > 3


def rewards_against_a_wall(make_scene, performing, predictor, **changes):
    """The robot is in a far corner and faces into it, with its head turned to the follower and the cage."""
    scene = make_scene((0.55, -0.55, -0.35, atan2(1.15, -0.55) + 0.35), (0.385, -0.205, 0), **changes)
    task = Guidance(scene.profile, predictor)
    rewards = []
    with performing(task, scene) as perform:
        for _ in range(12):
            perform(FORWARD)
            rewards.append(task.judge()[0])
    return rewards, task.reading.left


def test_driving_at_a_wall_never_earns_the_driving_reward(make_scene, performing, trained_predictor):
    rewards, _ = rewards_against_a_wall(
        make_scene, performing, trained_predictor, neck__range_deg=150, neck__us_per_deg=5
    )
    assert set(rewards) == {0.1}


def test_wheels_spinning_against_a_wall_never_earn_the_driving_reward(
    make_scene, performing, trained_predictor
):
    rewards = []
    for seed in range(10):
        # Its one IR sensor looks backward, so the reflex lets the wheels spin.
        blind = {"ir__angles_deg": [180], "neck__range_deg": 150, "neck__us_per_deg": 5}
        earned, spun = rewards_against_a_wall(make_scene, performing, trained_predictor, seed=seed, **blind)
        assert spun > 0.8
        rewards += earned
    assert rewards.count(0.1) > 0
    assert rewards.count(1.0) == 0


def test_caging_needs_three_new_frames_in_a_row(show, task):
    inside = Detection(0.5, 0.7, 0.0)
    show(AGENT, CAGE)
    assert show(inside, CAGE, frames=2) == LINED_UP
    show(None, CAGE)
    assert show(inside, CAGE, frames=2) == LINED_UP
    task.sense(task.reading, task.sighting)
    assert task.judge() == LINED_UP
    assert show(inside, CAGE) == CAGED


@pytest.mark.parametrize(
    ("aside", "depth", "caged"),
    [(0, 0.15, True), (0, 0.19, False), (0.17, 0.1, True), (-0.17, 0.1, True), (0.21, 0.1, False)],
)
@pytest.mark.parametrize("camera", [(0, 0.6), (0.3, 0.5), (-0.3, 0.5)])
def test_the_cages_edges_from_any_side(show, task, camera, aside, depth, caged):
    # Places are complex numbers, with the middle post at 0 and the wall along the real axis.
    eye, follower = complex(camera[0], -camera[1]), complex(aside, -depth)
    relative = (follower - eye) / -eye
    agent = Detection(0.5 - task.focal * relative.imag / relative.real, abs(follower - eye), 0.0)
    show(AGENT, CAGE)
    assert show(agent, Detection(0.5, abs(eye), pi / 2 - np.angle(-eye)), frames=3)[1] == caged


def test_a_follower_left_in_the_cage_is_no_success(show):
    show(Detection(0.5, 0.2, 0.0), Detection(1.0, 0.5, left=0.4))  # along the wall, at the far corner
    assert show(Detection(0.5, 0.7, 0.0), CAGE, frames=30) == LINED_UP


@pytest.mark.parametrize("place", [(0, 0.5), (0.1, 0.47), (-0.12, 0.52)])
@pytest.mark.parametrize("action", [WAIT, TOWARD, ORBIT_LEFT])
def test_nor_is_it_through_a_noisy_camera(make_scene, performing, trained_predictor, place, action):
    scene = make_scene((-0.3, -0.4, 1.2), (*place, 0))
    task = Guidance(scene.profile, trained_predictor)
    with performing(task, scene) as perform:
        for _ in range(120):
            perform(action)
            assert not task.judge()[1]


def test_the_state_vector_by_hand(show, task):
    show(Detection(0.4, 0.25, pi / 2), Detection(0.7, 0.8, 0.0, left=0.6), neck=-pi / 4)
    state = dict(zip([axis.name for axis in task.axes], task.observe(), strict=True))
    expected = {
        "neck": -0.5,
        "agent_x": 0.4,
        "agent_cos": 0.5,
        "agent_sin": 1,
        "cage_x": 0.7,
        "cage_left": 0.6,
    }
    assert {name: state[name] for name in expected} == pytest.approx(expected)
    assert state["cage_right"] == state["moved_x"] == -1


def test_cage_side_is_the_turn_from_the_follower_to_where_the_cage_was_last_seen(show, task):
    show(AGENT, None)
    assert task.observe()[-1] == -1
    to_the_right = 0.5 + atan(0.2 / task.focal) / (2 * pi)
    show(AGENT, Detection(0.7, 0.8, 0.0))
    assert task.observe()[-1] == pytest.approx(to_the_right)
    show(AGENT, None, frames=30, neck=pi / 2)
    assert task.observe()[-1] == pytest.approx(to_the_right + 0.25)
    show(None, CAGE)
    assert task.observe()[-1] == -1


@pytest.mark.parametrize("action", range(8))
@pytest.mark.parametrize(
    ("robot", "partner"), [((0.1, -0.4, 1.7), (0.02, -0.05, 0.6)), ((-0.3, -0.3, 1.1), (-0.05, 0, 2.5))]
)
def test_the_declared_symmetry_is_true_of_a_mirrored_scene(
    make_scene, performing, trained_predictor, robot, partner, action
):
    def observed(poses, spin, action):
        class Noiseless(Scene):
            def __init__(self, profile, _):
                super().__init__(profile, SimpleNamespace(standard_normal=np.zeros))

            def steer(self):
                self.world.partner.left.aim_for(0.08 - spin)
                self.world.partner.right.aim_for(0.08 + spin)

        scene = make_scene(*poses, kind=Noiseless)
        task = Guidance(scene.profile, trained_predictor)
        with performing(task, scene) as perform:
            task.observe()
            perform(action)
            return task.observe()

    mirror = Guidance.symmetry.mirror(Guidance.axes, 8)
    seen = observed((robot, partner), 0.04, action)
    poses = [(-x, y, pi - heading) for x, y, heading in (robot, partner)]
    image = observed(poses, -0.04, mirror.actions[action])
    expected = [
        -1 if seen[source] == -1 else add + scale * seen[source] for source, scale, add, _ in mirror.axes
    ]
    assert image == pytest.approx(expected, abs=0.01)


@pytest.fixture(scope="module")
def results(make_profile, trained_predictor):
    profile = make_profile()
    environment = RobotEnvironment(Guidance, SimPlatform(profile, GuidanceScene), trained_predictor)
    dice = np.random.default_rng(5)
    policies = {"scripted": (environment.script, 200), "random": (lambda _: int(dice.integers(8)), 100)}
    return {
        name: [environment.play(FixedAgent(policy), np.random.default_rng([4242, i])) for i in range(count)]
        for name, (policy, count) in policies.items()
    }


def test_random_actions_rarely_succeed(results):
    assert np.mean([result.success for result in results["random"]]) <= 0.10


def test_the_script_nearly_always_succeeds(results):
    assert np.mean([result.success for result in results["scripted"]]) >= 0.95


def test_the_cameras_verdict_agrees_with_the_ground_truth(results):
    # Only the camera ends an episode early, and only the ground truth sets its success.
    episodes = results["scripted"] + results["random"]
    assert np.mean([(result.steps < 120) == result.success for result in episodes]) >= 0.98
