"""How soon each `--break` stops the robot, and whether a sound robot is ever stopped.

The ground truth is read only to report. Seeds from 1000 up were used for tuning.
"""

import argparse
import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from tlrl_embedded.model.choices import PARTS, Part
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.environments.robot import RobotEnvironment
from tlrl_embedded.runs.environments.robot_episodes import RobotEpisode
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance
from tlrl_embedded.runs.witness import Decision, Tick, Witness
from tlrl_embedded.sim.breakage import BREAKS_AT
from tlrl_embedded.sim.world import World

ROBOTS: dict[str, dict[str, Any]] = {
    "default": {},
    "cheap": {
        "camera.latency": 0.2,
        "camera.rate": 15,
        "wheels.lag": 0.3,
        "wheels.dead_band": 0.3,
        "wheels.slip": 0.1,
        "neck.speed_deg": 120,
        "twin.spread": 1,
    },
    "ros": {"board.protocol": "ros_arduino_bridge", "neck.range_deg": 0, "ros.ir_pins": [0, 1, 2, 3]},
}
TASKS, METHODS = ("guidance", "approach"), ("random", "efficient")
CREEP = 0.03
"""A slower command, in m/s, is contradicted by nothing."""


class Observed(RobotEnvironment):
    world: World

    @contextmanager
    def episode(self, random: np.random.Generator) -> Iterator[RobotEpisode]:
        with super().episode(random) as episode:
            assert episode.rig.scene is not None
            Observed.world = episode.rig.scene.world
            yield episode


class Stopwatch(Witness):
    """Notes the first and the last command that the broken part should have obeyed or felt."""

    def __init__(self, part: Part) -> None:
        self.one_wheel = part in ("wheel", "encoder")
        self.first = self.last = math.nan
        self.gap = math.inf

    def ticked(self, tick: Tick) -> None:
        world, command = Observed.world if tick.command else None, tick.command
        if world is None or command is None or world.time <= BREAKS_AT + 1e-6:
            return
        robot, partner = world.robot.pose, world.partner.pose
        to_wall = world.half_size - world.radius - max(abs(robot.x), abs(robot.y))
        to_partner = math.dist((robot.x, robot.y), (partner.x, partner.y)) - 2 * world.radius
        if command.left + command.right:
            self.gap = min(self.gap, to_wall, to_partner)
        speed = abs(command.left) if self.one_wheel else max(abs(command.left), abs(command.right))
        period = 1 / world.profile.camera.rate
        if speed > CREEP and math.isnan(self.first):
            self.first = world.time - period
        if command.left or command.right:
            self.last = world.time + period


class Doubts(Witness):
    steps = doubted = 0

    def decided(self, decision: Decision) -> None:
        self.steps, self.doubted = self.steps + 1, self.doubted + decision.in_doubt


def configured(task: str, method: str, on: str, robot: str, seed: int, episodes: int) -> Config:
    given = {"task": task, "method": method, "on": on, "seed": seed, "episodes": episodes}
    return Config.parse(given | {"robot": Profile().updated(ROBOTS[robot], robot)}, "the benchmark")


def time_to_stop(on: str, robot: str, part: Part, seeds: range) -> None:
    times, named, gap = [], 0, math.inf
    for task, method, seed in itertools.product(TASKS, METHODS, seeds):
        (policy,) = start_anew(configured(task, method, on, robot, seed, 1))
        watch = Stopwatch(part)
        conditions = Conditions(witnesses=(watch,), environment=Observed, broken=part)
        with open_environment(policy.config, policy.predictor, conditions) as environment:
            with suppress(RobotError):
                advance(policy, environment, math.inf)
            named += part.rstrip("s") in str(environment.fault)
        times.append(0.0 if math.isnan(watch.first) else watch.last - watch.first)
        gap = min(gap, watch.gap)
    print(
        f"{on:8}{robot:8}{part:8}{named:5}/{len(times):<4}{np.median(times):7.2f}{max(times):7.2f}{gap:9.3f}",
        flush=True,
    )


def false_alarms(on: str, robot: str, hours: float, seed: int) -> None:
    for task, method, unattended in itertools.product(TASKS, METHODS, (False, True)):
        (policy,) = start_anew(configured(task, method, on, robot, seed, 100_000))
        doubts, alarm = Doubts(), "none"
        conditions = Conditions(witnesses=(doubts,), unattended=unattended)
        with open_environment(policy.config, policy.predictor, conditions) as environment:
            try:
                while policy.history[:, 3].sum() < 3600 * hours:
                    advance(policy, environment, 0.05)
            except RobotError as error:
                alarm = str(error)
            stuck = environment.health().get("unattended", {}).get("times_stuck", "-")
        print(
            f"{on:8}{robot:8}{task:9}{method:10}{policy.history[:, 3].sum() / 3600:6.2f}{stuck:>7}"
            f"{doubts.doubted:8}/{doubts.steps:<7}{alarm}",
            flush=True,
        )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--short", action="store_true", help="a little of each, to check that it runs")
parser.add_argument("--on", choices=["sim", "virtual", "avr"], default="sim")
parser.add_argument("--robots", nargs="+", choices=ROBOTS, default=["default", "cheap"])
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--seeds", type=int, default=5, help="for each task, method and broken part")
parser.add_argument("--hours", type=float, default=1.0, help="for each of a robot's eight sound runs")
arguments = parser.parse_args()
seeds, hours = (1, 0.001) if arguments.short else (arguments.seeds, arguments.hours)

if seeds:
    print("Seconds from the first command after the break to the last, and the least gap while travelling.")
    print("on      robot   part    named     median   most  gap in m")
    for robot, part in itertools.product(arguments.robots, PARTS):
        time_to_stop(arguments.on, robot, part, range(arguments.seed, arguments.seed + seeds))
if hours:
    print("Sound robots. Hours count episodes alone; a run with a number under `stuck` is unattended.")
    print("on      robot   task     method     hours  stuck  steps in doubt alarm")
    for robot in arguments.robots:
        false_alarms(arguments.on, robot, hours, arguments.seed)
