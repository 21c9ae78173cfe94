"""How fast a world steps with a 360-ray lidar: beside ir-sim, and as its map grows.

    python benchmarks/worlds.py [--short] [--venv DIR]

Unless it is --short, it installs ir-sim into a virtual environment of its own. A step moves the robot,
keeps it out of the furniture, and gives a scan with noise. Times are CPU times, the least of several rounds.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

from tlrl_embedded.model.layout import OccupancyMap
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.scanner import Scanner
from tlrl_embedded.sim.scene import Scene

PEER = "ir-sim==2.12.0"
SIDE, RADIUS, REACH, RATE, NOISE = 10, 0.1, 8, 10, 0.005
SPEED, TURN, START = 0.15, 0.3, [0.0, -0.5]
BOXES = [
    {"at": [3.5 * math.cos(n), 3.5 * math.sin(n)], "size": [0.8, 0.5], "heading_deg": 25 * n}
    for n in range(6)
]
DISCS = [{"at": [2 * math.cos(n + 0.5), 2 * math.sin(n + 0.5)], "radius": 0.25} for n in range(6)]

PEER_PROGRAM = """
import json, sys, time
import irsim, numpy
env = irsim.make(sys.argv[1], display=False, disable_all_plot=True, log_level="ERROR")
lidar = env.robot.lidar
lidar.noise = False
lidar.step(env.robot.state[:3])
first, lidar.noise = [lidar.angle_list.tolist(), lidar.range_data.tolist()], True
action = numpy.array(json.loads(sys.argv[2])).reshape(2, 1)
print(json.dumps(first), flush=True)
for line in sys.stdin:
    began = time.process_time()
    for _ in range(int(line)):
        env.step(action)
        env.get_lidar_scan()
    assert not env.robot.collision
    print((time.process_time() - began) / int(line), flush=True)
"""


def new_scene(world):
    settings = {
        "world": {**world, "robot": {"at": START, "heading_deg": 0}},
        "body.radius": RADIUS,
        "camera.rate": RATE,
        "sensors.top": {"kind": "lidar", "reach": REACH, "rate": RATE, "noise": NOISE, "noise_share": 0},
    }
    scene = Scene(Profile().updated(settings, "the benchmark"), np.random.default_rng(0))
    difference = TURN * scene.profile.wheels.track / 2
    scene.world.robot.left.aim_for(SPEED - difference)
    scene.world.robot.right.aim_for(SPEED + difference)
    return scene


def seconds_a_step(world, steps):
    scene = new_scene(world)
    scanner, began = Scanner(scene.world, scene.world.robot), time.process_time()
    for step in range(1, steps + 1):
        scene.wait_until(step / RATE)
        scan = scanner.scans(scene.now())["top"]
    spent = time.process_time() - began
    assert (scan.time, len(scan.ranges)) == (scene.now(), 360)
    return spent / steps


def peer_scene():
    def obstacle(shape, at=(0, 0), heading_deg=0):
        return {"shape": shape, "state": [*at, math.radians(heading_deg)]}

    half = SIDE / 2
    walls = [[-half, -half], [half, -half], [half, half], [-half, half], [-half, -half]]
    lidar = {"name": "lidar2d", "range_max": REACH, "angle_range": math.tau, "number": 360}
    robot = obstacle({"name": "circle", "radius": RADIUS}, START) | {"kinematics": {"name": "diff"}}
    boxes = [
        obstacle(
            {"name": "rectangle", "length": box["size"][0], "width": box["size"][1]},
            box["at"],
            box["heading_deg"],
        )
        for box in BOXES
    ]
    discs = [obstacle({"name": "circle", "radius": disc["radius"]}, disc["at"]) for disc in DISCS]
    return {
        "world": {"width": SIDE, "height": SIDE, "offset": [-half, -half], "step_time": 1 / RATE},
        "robot": [robot | {"goal": [4, 4, 0], "sensors": [lidar | {"noise": True, "std": NOISE}]}],
        "obstacle": [obstacle({"name": "linestring", "vertices": walls}), *boxes, *discs],
    }


def beside_peer(folder, environment):
    python = environment / "bin/python"
    if not python.exists():
        venv.create(environment, with_pip=True)
    subprocess.run(
        [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", PEER], check=True
    )
    (folder / "scene.yaml").write_text(yaml.safe_dump(peer_scene()))
    world, ours, theirs = {"size": [SIDE, SIDE], "box": BOXES, "disc": DISCS}, [], []
    with subprocess.Popen(
        [python, "-c", PEER_PROGRAM, folder / "scene.yaml", json.dumps([SPEED, TURN])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"MPLBACKEND": "Agg"},
    ) as peer:
        angles, ranges = json.loads(next(line for line in peer.stdout if line.startswith("[[")))
        for _ in range(7):
            ours.append(seconds_a_step(world, 5000))
            print(200, file=peer.stdin, flush=True)
            theirs.append(float(peer.stdout.readline()))
    still = new_scene(world).world
    errors = np.abs(
        [still.cast(still.robot, math.cos(a), math.sin(a), REACH) for a in angles] - np.array(ranges)
    )
    print(f"Their first scans differ by at most {1000 * errors.max():.1f} mm")
    ours, theirs = 1e6 * min(ours), 1e6 * min(theirs)
    print(f"{PEER}: {theirs:.0f} us a step; ours: {ours:.1f} us, {theirs / ours:.0f}x")
    if np.quantile(errors, 0.95) > 0.005:
        sys.exit("The two do not simulate the same scene.")


def warehouse(tiles):
    """A map of 5 cm cells: a pillar in every square of 2 m, and so many squares each way from the origin."""
    tile = np.ones((40, 40), bool)
    tile[16:24, 16:24] = False
    return {"map": OccupancyMap.of(np.tile(tile, (2 * tiles,) * 2), 0.05, (-2.0 * tiles, -2.0 * tiles, 0.0))}


def as_the_map_grows(sizes, steps):
    worlds = [warehouse(tiles) for tiles in sizes]
    times = np.min([[seconds_a_step(world, steps) for world in worlds] for _ in range(5)], axis=0)
    for tiles, seconds in zip(sizes, times, strict=True):
        print(f"A map of {(4 * tiles) ** 2:>6,} square metres: {1e6 * seconds:.1f} us a step")
    if times[-1] > 1.5 * times[0]:
        sys.exit("A step takes longer in a larger map.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--short", action="store_true", help="small maps, and no ir-sim")
    parser.add_argument("--venv", type=Path, help="keep ir-sim's environment here, for the next time")
    options = parser.parse_args()
    as_the_map_grows(*(((5, 20), 300) if options.short else ((5, 15, 50), 2000)))
    if not options.short:
        with TemporaryDirectory() as scratch:
            beside_peer(Path(scratch), options.venv or Path(scratch, "venv"))
