"""The model method. It sees a task as three places: those of the robot, the partner and the goal."""

import cmath
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tlrl_embedded._core.partner_model import UNSEEN
from tlrl_embedded.control.primitives import ORBIT_LEFT, ORBIT_RIGHT, PRIMITIVES, TOWARD
from tlrl_embedded.control.touch import CREEP_SPEED
from tlrl_embedded.learning.episodes import Environment, Observation
from tlrl_embedded.learning.methods import LearnerMethod, Rate, Trainable
from tlrl_embedded.learning.partner_model import LAYERS, ModelLearner, Motion
from tlrl_embedded.model.geometry import DEGREE, clamp, image_x, wrap
from tlrl_embedded.model.limits import Limits
from tlrl_embedded.model.settings import Settings
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Detection, Reading, Scan, Sighting
from tlrl_embedded.tasks.adapter import Adapter
from tlrl_embedded.tasks.environment import RobotEnvironment
from tlrl_embedded.tasks.episode import ticks_in
from tlrl_embedded.tasks.task import Task

DISTANCES = (7 / 15, 9 / 15, 11 / 15, 13 / 15, 1.0, 6 / 5, 5 / 3, 10 / 3)
"""The mesh's nodes, in radii of the robot's orbit round the partner."""
BEARINGS = (-1.0, -0.7, -0.3, 0.0, 0.3, 0.7, 1.0)
"""Its nodes, as shares of the widest bearing that the robot can watch, or of WIDEST_BEARING."""
WIDEST_BEARING = 1.7
SPEED_SECONDS = 0.1
"""The robot's speed is measured over this long."""


class PlacesAdapter(Adapter):
    """Shows where the partner is from the robot, and the goal from the partner."""

    def __init__(self, task: type[Task], new_task: Callable[[], Task]) -> None:
        super().__init__(task, new_task)
        if task.places is Task.places:
            raise ValueError(
                f"the model method moves a partner to a goal, and {task.__name__} has no `places` method "
                "to say where they are; add one, or choose another method"
            )
        self.search, self.scout = _action(task, TOWARD), _action(task, ORBIT_LEFT, ORBIT_RIGHT)
        self.motion = rehearse(new_task)
        self.axes, self.layers, self.symmetry = self.motion.axes(), LAYERS, None

    def observe(self, task: Task, state: Observation) -> Observation:
        robot, partner, goal = task.places()
        robot = _coasted(robot, task)
        distance = bearing = goal_angle = goal_distance = UNSEEN
        if partner is not None:
            distance, line_of_sight = cmath.polar(complex(*partner) - complex(robot.x, robot.y))
            bearing = wrap(line_of_sight - robot.heading) / DEGREE
            if goal is not None:
                goal_distance, to_goal = cmath.polar(complex(*goal) - complex(*partner))
                goal_angle = wrap(to_goal - line_of_sight) / DEGREE
        return distance, bearing, goal_angle, goal_distance, robot.x, robot.y, wrap(robot.heading) / DEGREE


class ModelSettings(Settings):
    gamma: Rate | None = None
    epsilon: Rate | None = None
    optimism: float | None = None
    memory: int | None = None


class Model(LearnerMethod):
    """Learns how the partner reacts, and plans on that."""

    settings = ModelSettings
    sample_efficient = True
    adapter = PlacesAdapter
    kind = ModelLearner
    heeds_rewards = False

    def build(self, environment: Environment, seed: int, settings: Mapping[str, Any]) -> ModelLearner:
        """The task's `gamma` is for its rewards, so it does not apply."""
        shown, settings = _adapter_of(environment), {**self.declared(environment), **settings}
        return ModelLearner(shown.motion, search=shown.search, scout=shown.scout, seed=seed, **settings)

    def adapted(self, learner: Trainable, environment: Environment) -> ModelLearner:
        assert isinstance(learner, ModelLearner)
        return learner.with_motion(_adapter_of(environment).motion)


def _adapter_of(environment: Environment) -> PlacesAdapter:
    assert isinstance(environment, RobotEnvironment)
    assert isinstance(environment.adapter, PlacesAdapter)
    return environment.adapter


def _action(task: type[Task], *primitives: int) -> int:
    """The first of them that the task has."""
    names = [PRIMITIVES[primitive] for primitive in primitives]
    for name in names:
        if name in task.actions:
            return task.actions.index(name)
    raise ValueError(
        f"the model method needs {' or '.join(map(repr, names))} among {task.__name__}'s actions, "
        "to look for what it has not seen"
    )


def _coasted(robot: Pose, task: Task) -> Pose:
    """Where the robot would come to rest. Slow motors delay its pose, but this obeys a command at once."""
    odometry, share = task.tracker.odometry, task.profile.wheels.lag / SPEED_SECONDS
    now, then = odometry.pose, odometry.trail.at(task.reading.time - SPEED_SECONDS)
    travel = (now.x - then.x) * math.cos(now.heading) + (now.y - then.y) * math.sin(now.heading)
    rest = Pose(robot.x, robot.y, robot.heading, robot.neck)
    rest.advance(share * travel, share * (now.heading - then.heading))
    return rest


def rehearse(new_task: Callable[[], Task]) -> Motion:
    """Works out what the task's actions do on the profile's robot, by its geometry and speeds alone."""
    task = new_task()
    profile = task.profile
    widest = min(DEGREE * (profile.neck.range_deg + 0.35 * profile.camera.view_deg), WIDEST_BEARING)
    distances = [share * task.primitives.orbit_radius for share in DISTANCES]
    bearings = [share * widest for share in BEARINGS]
    actions = range(len(task.actions))
    moves = [[[_move(new_task(), d, b, a) for a in actions] for b in bearings] for d in distances]
    return Motion(distances, bearings, np.array(moves))


def _move(task: Task, distance: float, bearing: float, action: int) -> tuple[float, float, float, float]:
    """One action from the origin, with the partner standing on the x axis."""
    profile = task.profile
    limits, period, focal = Limits(profile), 1 / profile.camera.rate, profile.camera.focal
    ranges = (profile.ir.reach,) * len(profile.ir.angles_deg)
    clear = {name: Scan(0.0, [sensor.reach] * sensor.rays) for name, sensor in profile.sensors.items()}
    nearest = 2 * profile.body.radius + profile.safety.stop_distance
    touched = task.target in task.touches
    pose = Pose(0.0, 0.0, -bearing, clamp(bearing, DEGREE * profile.neck.range_deg))
    ticks = ticks_in(task.primitive_time, profile)
    left = right = 0.0
    for tick in range(ticks + 1):
        apart, line_of_sight = cmath.polar(complex(distance - pose.x, -pose.y))
        off_axis = wrap(line_of_sight - pose.heading - pose.neck)
        in_view = abs(off_axis) + math.atan2(profile.collar.diameter / 2, apart) < math.atan(0.5 / focal)
        objects = (
            {task.target: Detection(image_x(off_axis, focal), apart, 0.0)} if in_view or not tick else {}
        )
        reading = Reading(
            tick * period, left, right, pose.neck, ranges, (), profile.battery.volts, scans=clear
        )
        task.sense(reading, Sighting(reading.time, objects))
        if tick < ticks:
            command = limits.apply(task.command(action))
            forward, turn = (command.right + command.left) / 2, (command.right - command.left) / 2
            if apart < nearest and forward * math.cos(off_axis + pose.neck) > 0:
                forward = min(forward, CREEP_SPEED) if touched else 0.0
            left, right = left + (forward - turn) * period, right + (forward + turn) * period
            pose.advance(forward * period, 2 * turn * period / profile.wheels.track)
            pose.neck += clamp(command.neck - pose.neck, DEGREE * profile.neck.speed_deg * period)
    return pose.x, pose.y, pose.heading + bearing, float(not task.tracker.found)
