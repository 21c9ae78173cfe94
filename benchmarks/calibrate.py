"""Calibrates virtual robots with hidden faults, then runs on each a policy trained on its twin.

usage: calibrate.py [FIRST_SEED [ROBOTS [EPISODES]]]
"""

import math
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from calibration.colours import fit_colours
from calibration.fit import PoorFit
from calibration.person import SIDES
from calibration.profile_update import current_profile, update_profile
from calibration.steps import STEPS, run_step
from tlrl_embedded.doctor import FacingTheMarkers
from tlrl_embedded.learning.episodes import play_in_batches
from tlrl_embedded.learning.streams import EVALUATION_STREAM
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.units import Units
from tlrl_embedded.platforms.base import RunOptions
from tlrl_embedded.platforms.emulated import VirtualPlatform
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance
from tlrl_embedded.sim.optics import WHITE
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.config import parse_config
from tlrl_embedded.tasks.environment import RobotEnvironment
from tlrl_embedded.tasks.guidance.scene import GuidanceScene
from tlrl_embedded.tasks.guidance.task import Guidance

LIMITS = {
    "gain %": 3,
    "trim %": 3,
    "track %": 3,
    "ticks %": 3,
    "IR %": 3,
    "neck deg": 1,
    "latency ms": 1000 / 30,
}


def faulty_robot(seed):
    """A true profile, and the tint of its room's light."""
    random = np.random.default_rng(seed)
    between = random.uniform
    faults = {
        "wheels.top_speed": between(0.3, 0.4),
        "wheels.dead_band": between(0.06, 0.2),
        "wheels.track": between(0.082, 0.098),
        "wheels.ticks_per_metre": between(6300, 7700),
        "neck.centre_us": between(1400, 1600),
        "neck.us_per_deg": between(9, 11) * random.choice([-1, 1]),
        "neck.range_deg": between(75, 90),
        "neck.speed_deg": between(180, 400),
        "camera.upside_down": bool(random.integers(2)),
        "camera.latency": between(0.03, 0.15),
        "ir.gains": between(16, 24, 4).tolist(),
        "ir.shifts": between(0.02, 0.03, 4).tolist(),
    }
    for side in ("left", "right"):
        faults[f"wheels.{side}.gain"] = between(0.87, 1.13)
        faults[f"wheels.{side}.motor_reversed"] = bool(random.integers(2))
        faults[f"wheels.{side}.encoder_reversed"] = bool(random.integers(2))
    tint = between(0.7, 1, 3)
    return Profile().updated(faults, "the faults"), tuple((tint / tint.max()).tolist())


class HandledRobot(VirtualPlatform):
    """A virtual robot that a simulated person can lift and put down. The tools are not told its `truth`."""

    def __init__(self, truth, tint=WHITE, seed=0, faults=None):
        super().__init__(truth, FacingTheMarkers, RunOptions(faults=faults), tint=tint)
        self._renderer.reseed(seed)
        self._random = np.random.default_rng(seed)
        self._prepare(self._opened)

    def disconnected(self):
        """One tool after another may take it."""
        return nullcontext(self)

    @property
    def world(self):
        return self.scene.world

    def place(self, robot, partner):
        """Put both down, at rest. The neck stays where its servo holds it."""

        class Staged(Scene):
            def place(self):
                return tuple(Pose(pose.x, pose.y, pose.heading, pose.neck) for pose in (robot, partner))

        self.scene = Staged(self._truth, self._random)
        self._wiring.carry_to(self.scene)

    def lift(self, up):
        self._wiring.lift(up)


class PersonWithRuler:
    """Reads a ruler to 1 mm, sets things down to 2 mm, and lines the robot up to 0.4 degrees (all SD)."""

    def __init__(self, platform, seed):
        self._platform = platform
        self._random = np.random.default_rng([seed, 1])
        self._error = self._random.normal
        self._corner = Pose(0.5, -0.5, 0.0, 0.0)

    def permits(self, motion):
        return True

    def lift(self):
        self._platform.lift(True)
        self._lifted_at = {side: getattr(self._platform.world.robot, side).travel for side in SIDES}

    def saw_turning(self, side):
        turned = getattr(self._platform.world.robot, side).travel - self._lifted_at[side]
        return "still" if abs(turned) < 0.01 else "forward" if turned > 0 else "backward"

    def place_collar(self, distance, bearing_deg):
        heading = math.radians(90 - bearing_deg + self._error(0, 0.4))
        x, y = self._error(0, 0.002, 2)
        self._put(
            Pose(0.0, -distance / 2, heading, 0.0),
            Pose(x, y + distance / 2, self._random.uniform(-3, 3), 0.0),
        )

    def show_markers(self):
        """As `tlrl-calibrate colours` asks: the follower facing the camera, facing away, and gone."""
        facing, away = (Pose(0.0, 0.2, way * math.pi / 2 + self._error(0, 0.1), 0.0) for way in (-1, 1))
        for collar in (facing, away, self._corner):
            self._put(Pose(0.0, -0.2, math.pi / 2, 0.0), collar)
            yield [self._platform.next_frame()[0] for _ in range(3)]

    def mark_start(self, room):
        self._put(Pose(0.0, -room / 2, math.pi / 2, 0.0), self._corner)
        self._mark = 0.0, -room / 2

    def measure_travel(self):
        pose = self._platform.world.robot.pose
        return round(math.dist(self._mark, (pose.x, pose.y)) + self._error(0, 0.001), 3)

    def place_wall(self, sensor, angle_deg, gap):
        world = self._platform.world
        x = world.radius + gap + self._error(0, 0.001) - world.half_size
        self._put(Pose(x, 0.0, math.radians(180 - angle_deg + self._error(0, 3)), 0.0), self._corner)

    def _put(self, robot, collar):
        self._platform.lift(False)
        self._platform.place(robot, collar)


def errors(found, truth):
    """In the order of LIMITS. Only a wheel's speed at full power is physical, not its share in `gain`."""
    left, right = (
        found.wheels.top_speed
        / getattr(found.wheels, side).gain
        / (truth.wheels.top_speed / getattr(truth.wheels, side).gain)
        for side in ("left", "right")
    )
    shares = (
        [left, right],
        [left / right],
        [found.wheels.track / truth.wheels.track],
        [found.wheels.ticks_per_metre / truth.wheels.ticks_per_metre],
        np.divide(found.ir.gains, truth.ir.gains),
    )
    ends = math.radians(found.neck.range_deg) * np.array([-1, 1])
    pointing = max(abs(Units(truth).neck_yaw(Units(found).neck_pulse(yaw)) - yaw) for yaw in ends)
    neck = max(math.degrees(pointing), abs(found.neck.range_deg - truth.neck.range_deg))
    latency = 1000 * abs(found.camera.latency - truth.camera.latency)
    return dict(
        zip(LIMITS, [*(100 * max(abs(s - 1) for s in share) for share in shares), neck, latency], strict=True)
    )


def calibrate(truth, tint, seed, path):
    with HandledRobot(truth, tint, seed).disconnected() as platform:
        person = PersonWithRuler(platform, seed)
        facing, away, empty = person.show_markers()
        update_profile(path, fit_colours(current_profile(path), facing + away, empty).changes)
        for name in STEPS:
            run_step(name, platform, person, path)


def successes(found, truth, tint, seed, episodes):
    spread = found.updated({"twin.spread": 1}, "as --robot sets it")
    given = {"task": "guidance", "method": "efficient", "seed": seed, "robot": spread}
    (policy,) = start_anew(parse_config(given, "the benchmark"))
    with policy.config.open(policy.predictor) as twin:
        advance(policy, twin, seconds=math.inf)
    with VirtualPlatform(found, GuidanceScene, truth=truth, tint=tint) as platform:
        robot = RobotEnvironment(Guidance, platform, policy.predictor, time_limit=twin.time_limit)
        batches = play_in_batches(robot, policy.greedy(robot), EVALUATION_STREAM, seed, range(episodes))
        return int(sum(rows["success"].sum() for rows in batches))


def main(first=200, robots=20, episodes=10):
    print("seed", *(f"{name:>11}" for name in LIMITS), "  successes")
    table, wins = [], []
    for seed in range(first, first + robots):
        truth, tint = faulty_robot(seed)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "robot.toml")
            try:
                calibrate(truth, tint, seed, path)
            except PoorFit as refusal:
                print(f"{seed:4} refused: {refusal}")
                continue
            found = current_profile(path)
        table.append(list(errors(found, truth).values()))
        wins.append(successes(found, truth, tint, seed, episodes))
        print(f"{seed:4}", *(f"{error:11.2f}" for error in table[-1]), f"  {wins[-1]}/{episodes}", flush=True)
    print(
        "most", *(f"{error:11.2f}" for error in np.max(table, axis=0)), f"  {sum(wins)}/{robots * episodes}"
    )
    within = np.sum(np.less_equal(table, list(LIMITS.values())), axis=0)
    print("pass", *(f"{count:11}" for count in within), f"  {sum(won >= 0.9 * episodes for won in wins)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
