"""Detection in MuJoCo's frames: through smear, in shade with a printer's inks, and behind the follower."""

import argparse
import math
from contextlib import closing
from typing import NamedTuple

import cv2
import numpy as np

from tlrl_embedded.model.geometry import bearing_of, image_x, wrap
from tlrl_embedded.model.markers import CAGE, PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.platforms.mujoco.camera import MujocoCamera
from tlrl_embedded.platforms.mujoco.engine import MujocoEngine
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.vision.detector import Detector

PROFILE = Profile()
FOCAL = PROFILE.camera.focal
EXPOSURE, PIXELS = 0.033, 8
PAN_RATE = PIXELS / (FOCAL * PROFILE.camera.width * EXPOSURE)
SMEAR = {"camera.exposure": EXPOSURE, "neck.speed_deg": math.degrees(PAN_RATE)}
SHADE = {"mujoco.light": "side", "mujoco.inks": "printed"}
ROOM = {"arena.size": 2.4}
RADII = {PARTNER: PROFILE.collar.diameter / 2, CAGE: PROFILE.posts.diameter / 2}


class Kind(NamedTuple):
    target: str
    settings: dict
    hidden: bool = False
    """Whether the follower stands within 0.2 rad of the line to the middle post, and not behind the robot."""


KINDS = {
    "smeared collar": Kind(PARTNER, SMEAR | ROOM),
    "shaded collar": Kind(PARTNER, SHADE | ROOM),
    "side-lit posts": Kind(CAGE, SHADE),
    "smeared posts": Kind(CAGE, SMEAR),
    "smeared and shaded collar": Kind(PARTNER, SMEAR | SHADE | ROOM),
    "side-lit posts behind the follower": Kind(CAGE, SHADE, hidden=True),
}


def arrange(world, kind, random):
    """The collar 0.15 to 1 m away, or the cage 0.25 to 1 m away and within 60 degrees of square on."""
    half = world.profile.arena.size / 2
    while True:
        if kind.target == PARTNER:
            target = partner = random.uniform(-half, half, 2)
            distance, direction = random.uniform(0.15, 1), random.uniform(-math.pi, math.pi)
        else:
            target = np.array([0, half])
            distance, direction = random.uniform(0.25, 1), random.uniform(1, 5) * math.pi / 6
        robot = target - distance * np.array([math.cos(direction), math.sin(direction)])
        if kind.target == CAGE:
            angle = direction + random.uniform(-0.2, 0.2) + (0 if kind.hidden else math.pi)
            partner = robot + random.uniform(0.13, 0.35) * np.array([math.cos(angle), math.sin(angle)])
        if np.abs([robot, partner]).max() < half - 0.06:
            break
    headings = direction + random.uniform(-0.55, 0.55), random.uniform(-math.pi, math.pi)
    for body, place, heading in zip(world.bodies, (robot, partner), headings, strict=True):
        # A turn of more than a radian makes MuJoCo put the body there at once.
        body.pose.x, body.pose.y = place
        body.pose.heading = heading + math.tau * (round((body.pose.heading - heading) / math.tau) + 1)


def truth(world):
    """The bearing, distance and rotation of each object, at the middle of the newest exposure."""
    time = world.time - PROFILE.camera.latency
    lens, partner = world.robot.trail.at(time), world.partner.trail.at(time)
    places = {PARTNER: (partner.x, partner.y), CAGE: (0, world.profile.arena.size / 2)}
    found = {}
    for name, (x, y) in places.items():
        direction = math.atan2(y - lens.y, x - lens.x)
        bearing, distance = wrap(direction - lens.heading - lens.neck), math.hypot(x - lens.x, y - lens.y)
        found[name] = bearing, distance, partner.heading - direction
    return found


def shots(kind, random):
    """Endless frames that have the whole target in view, each with its truth. The neck pans to and fro."""
    scene = Scene(PROFILE.updated(kind.settings, "the benchmark"), random)
    world = scene.world
    world.engine, world.robot.neck_target = MujocoEngine(world), 0.15
    with closing(MujocoCamera(world.engine, world.robot, random)) as camera:
        scene.wait_until(0.3)
        while True:
            arrange(world, kind, random)
            world.robot.neck_target *= -1
            scene.wait_until(world.time + 0.25)
            places = truth(world)
            bearing, distance, _ = places[kind.target]
            if abs(bearing) + math.asin(RADII[kind.target] / distance) < math.atan(0.485 / FOCAL):
                yield camera.arriving_frame(), places
            scene.wait_until(world.time + 0.15)


def is_misplaced(name, seen, bearing, distance):
    """By the marker's radius, or a fifth of its distance. A cage at the image's edge must lie beyond it."""
    radius = math.asin(RADII[name] / distance)
    off = bearing - bearing_of(seen.x, FOCAL)
    if name == CAGE and seen.x in (0, 1):
        return math.copysign(1, 0.5 - seen.x) * off < -2 * radius
    return abs(off) > radius or abs(seen.distance / distance - 1) > 0.2


def score(kind, count, random):
    detector, errors, turns, misplaced = Detector(PROFILE), [], [], 0
    with closing(shots(kind, random)) as frames:
        for _, (frame, places) in zip(range(count), frames, strict=False):
            for name, seen in detector.detect(frame, 0).objects.items():
                bearing, distance, rotation = places[name]
                if is_misplaced(name, seen, bearing, distance):
                    misplaced += 1
                elif name == kind.target:
                    aside = abs(seen.x - image_x(bearing, FOCAL)) * PROFILE.camera.width
                    errors.append((aside, 100 * abs(seen.distance / distance - 1)))
                    if name == PARTNER and seen.rotation is not None:
                        turns.append(abs(math.degrees(wrap(seen.rotation - rotation))))
    return errors, turns, misplaced


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--seed", type=int, default=200)
    parser.add_argument("--short", action="store_true", help="20 frames of each of the first three kinds")
    arguments = parser.parse_args()
    count, kinds = (20, list(KINDS)[:3]) if arguments.short else (arguments.frames, KINDS)
    cv2.setNumThreads(1)
    print("Errors at the 95th percentile")
    for number, name in enumerate(kinds):
        errors, turns, misplaced = score(KINDS[name], count, np.random.default_rng([arguments.seed, number]))
        pixels, percent = np.percentile(errors, 95, axis=0)
        heading = f", heading {np.percentile(turns, 95):.0f} deg in {len(turns) / count:.0%}" if turns else ""
        print(
            f"{name}: seen {len(errors) / count:.1%}, misplaced {misplaced}, "
            f"x {pixels:.1f} px, distance {percent:.1f}%{heading}",
            flush=True,
        )
        if arguments.short and (misplaced or len(errors) < 0.9 * count):
            raise SystemExit("vision lost or misplaced a marker")
