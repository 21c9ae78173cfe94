"""The detector's error against distance on rendered frames, where it stops seeing, and its speed.

Run: python benchmarks/vision_accuracy.py
"""

import math
import time
import timeit
from itertools import pairwise

import cv2
import numpy as np

from tlrl_embedded.model.geometry import image_x, wrap
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.vision.detector import Detector

PROFILE = Profile()
FOCAL, WIDTH = PROFILE.camera.focal, PROFILE.camera.width
HALF = PROFILE.arena.size / 2
ROOM = HALF - PROFILE.body.radius
SAMPLES = 400
CLEAR = 4
"""Pixels between a marker and the image's side, past which it counts as in view."""

random = np.random.default_rng(1)
renderer, detector = Renderer(PROFILE), Detector(PROFILE)


def view(is_post, distance, clearance=None):
    """Look at a marker from a random place. Gives its errors in pixels, percent and degrees, or None."""
    place = random.integers(3)
    while True:
        other = random.uniform(-ROOM, ROOM, 2)
        target = np.array([(place - 1) * PROFILE.arena.cage_width / 2, HALF]) if is_post else other
        sight = random.uniform(-math.pi, math.pi)
        eye = target - distance * np.array([math.cos(sight), math.sin(sight)])
        if np.abs(eye).max() <= ROOM and math.dist(eye, other) >= 2 * PROFILE.body.radius:
            break
        if random.random() < 0.01:
            place = random.integers(3)
    half = math.asin((PROFILE.posts if is_post else PROFILE.collar).diameter / 2 / distance)
    limit = math.atan((0.5 - (CLEAR if clearance is None else clearance) / WIDTH) / FOCAL) - half
    bearing = limit * (random.uniform(-1, 1) if clearance is None else random.choice([-1, 1]))
    heading = random.uniform(-math.pi, math.pi)
    frame = renderer.draw((*eye, sight - bearing), (*other, heading))
    agent = detector.detect(frame, 0).objects.get("agent")
    found = detector.posts[place] if is_post else agent
    if found is None:
        return None
    turned = (
        math.nan
        if is_post or found.rotation is None
        else math.degrees(wrap(found.rotation - heading + sight))
    )
    return (found.x - image_x(bearing, FOCAL)) * WIDTH, 100 * (found.distance / distance - 1), turned


def report(name, is_post, edges):
    print(f"\n{name}: root mean square (worst) error")
    print(f"{'metres':>10} {'seen':>7} {'x, px':>14} {'distance, %':>14} {'rotation, deg':>14}")
    for near, far in pairwise(edges):
        errors = [e for _ in range(SAMPLES) if (e := view(is_post, random.uniform(near, far)))]
        columns = np.array(errors).reshape(-1, 3).T[: 2 if is_post else 3] if errors else []
        cells = "".join(f" {np.sqrt(np.nanmean(e**2)):6.2f} ({np.nanmax(np.abs(e)):5.2f})" for e in columns)
        print(f" {near:.2f}-{far:.2f} {len(errors) / SAMPLES:7.1%}{cells}")
    for near, far in (0.15, 0.3), (0.3, 1.2):
        shares = {
            gap: np.mean([view(is_post, random.uniform(near, far), gap) is not None for _ in range(100)])
            for gap in (-2, 0, 1, 2, 3, 4)
        }
        cells = ", ".join(f"{gap} px {share:.0%}" for gap, share in shares.items())
        print(f" seen at {near}-{far} m, by its gap to the image's side: {cells}")


def milliseconds(call):
    return min(timeit.repeat(call, timer=time.process_time, number=100, repeat=15)) * 10


if __name__ == "__main__":
    cv2.setNumThreads(1)
    report("Collar", False, [0.1, 0.13, 0.2, 0.3, 0.5, 0.7, 0.9, 1.1, 1.3, 1.5])
    report("Posts", True, [0.08, 0.1, 0.12, 0.14, 0.16, 0.2, 0.3, 0.5, 0.7, 0.9, 1.1, 1.3])
    print()
    for name, scene in {
        "no marker": ((0, 0, 0), None),
        "near collar": ((0, 0, 0), (0.15, 0, 1)),
        "collar and three posts": ((0, -0.1, math.pi / 2), (0.05, 0.2, 1)),
    }.items():
        frame = renderer.draw(*scene)
        drawing = milliseconds(lambda scene=scene: renderer.draw(*scene))
        detecting = milliseconds(lambda frame=frame: detector.detect(frame, 0))
        print(f"{name}: draw {drawing:.2f} ms, detect {detecting:.2f} ms")
