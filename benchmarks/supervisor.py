"""How soon each `--break` stops the robot, and whether a sound robot is ever stopped.

The ground truth is read only to report. Seeds from 1000 up were used for tuning.
"""

import argparse
import itertools
import math
from contextlib import suppress
from typing import Any

import numpy as np
from robots import CHEAP

from tlrl_embedded import Callback, StopRun, train
from tlrl_embedded.control.callback import Decision
from tlrl_embedded.control.loop import Tick
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.sim import PARTS
from tlrl_embedded.sim.breakage import BREAKS_AT

ROBOTS: dict[str, dict[str, Any]] = {
    "default": {},
    "cheap": CHEAP | {"twin.spread": 1},
    "ros": {"board.protocol": "ros_arduino_bridge", "neck.range_deg": 0, "ros.ir_pins": [0, 1, 2, 3]},
}
TASKS, METHODS = ("guidance", "approach"), ("random", "efficient")
CREEP = 0.03
"""A slower command, in m/s, is contradicted by nothing."""


class Watch(Callback):
    def on_start(self, environment) -> None:
        self.environment = environment

    def on_notice(self, message: str) -> None:
        """They would break up the table."""


class Stopwatch(Watch):
    """Notes the first and the last command that the broken part should have obeyed or felt."""

    def __init__(self, part: str) -> None:
        self.one_wheel = part in ("wheel", "encoder")
        self.first = self.last = math.nan
        self.gap = math.inf

    def on_tick(self, tick: Tick) -> None:
        world, command = self.environment.platform.scene.world, tick.command
        if command is None or world.time <= BREAKS_AT + 1e-6:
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


class Doubts(Watch):
    """Counts the steps in doubt, and ends the run after so many hours."""

    def __init__(self, hours: float) -> None:
        self.steps = self.doubted = 0
        self.hours, self.enough = 0.0, hours

    def on_decision(self, decision: Decision) -> None:
        self.steps, self.doubted = self.steps + 1, self.doubted + decision.in_doubt

    def on_episode(self, result) -> None:
        self.hours += result.seconds / 3600
        if self.hours >= self.enough:
            raise StopRun


def time_to_stop(on: str, robot: str, part: str, seeds: range) -> None:
    times, named, gap = [], 0, math.inf
    for task, method, seed in itertools.product(TASKS, METHODS, seeds):
        watch, given = Stopwatch(part), {"method": method, "on": on, "seed": seed, "settings": ROBOTS[robot]}
        with suppress(RobotError):
            train(task, episodes=1, break_=part, callbacks=[watch], **given)
        named += part.rstrip("s") in str(watch.environment.executive.fault)
        times.append(0.0 if math.isnan(watch.first) else watch.last - watch.first)
        gap = min(gap, watch.gap)
    print(
        f"{on:8}{robot:8}{part:8}{named:5}/{len(times):<4}{np.median(times):7.2f}{max(times):7.2f}{gap:9.3f}",
        flush=True,
    )


def false_alarms(on: str, robot: str, hours: float, seed: int) -> None:
    for task, method, unattended in itertools.product(TASKS, METHODS, (False, True)):
        doubts, alarm = Doubts(hours), "none"
        given = {"method": method, "on": on, "seed": seed, "settings": ROBOTS[robot]}
        try:
            train(task, episodes=100_000, unattended=unattended, callbacks=[doubts], **given)
        except RobotError as error:
            alarm = str(error)
        stuck = doubts.environment.health().get("unattended", {}).get("times_stuck", "-")
        print(
            f"{on:8}{robot:8}{task:9}{method:10}{doubts.hours:6.2f}{stuck:>7}"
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
