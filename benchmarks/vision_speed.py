"""Frame to Sighting beside the textbook pipeline, on real photographs with markers laid over them.

Run: python benchmarks/vision_speed.py FOLDER_OF_PHOTOGRAPHS
"""

import os
import sys
import time
import timeit

import cv2
import numpy as np
from vision_clutter import PROFILE, backdrop, expose, lay, paper, photographs

from tlrl_embedded.model.markers import COLLAR, POSTS
from tlrl_embedded.vision.colours import LABELS
from tlrl_embedded.vision.detector import Detector

FRAMES = 40
# With glibc's defaults, the textbook's temporary images go back to the system on every frame.
PINNED = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}
KERNEL = np.ones((3, 3), np.uint8)


def hsv_ranges(name):
    colours = PROFILE.colours
    low, high = ((getattr(colours, name) + side * colours.tolerance_deg) % 360 // 2 for side in (-1, 1))
    spans = [(low, high)] if low < high else [(low, 179), (0, high)]
    return [((a, 255 * colours.min_saturation, 255 * colours.min_value), (b, 255, 255)) for a, b in spans]


RANGES = [hsv_ranges(name) for name in LABELS]


def textbook(frame):
    """The largest blob of each colour. It checks no geometry, and so does less than the detector."""
    hsv = cv2.cvtColor(frame, cv2.COLOR_BGR2HSV)
    blobs = []
    for first, *others in RANGES:
        mask = cv2.inRange(hsv, *first)
        for other in others:
            mask |= cv2.inRange(hsv, *other)
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, KERNEL)
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        blobs.append(cv2.moments(max(contours, key=cv2.contourArea)) if contours else None)
    return blobs


def full_view(photos, width, random):
    scene = backdrop(photos, width, random)
    for code, bearing in zip(POSTS, (0.3, 0, -0.3), strict=True):
        inks = [[paper(name, random)] for name in code]
        lay(scene, PROFILE.posts, random.uniform(0.5, 1), bearing, 0, inks, 0)
    inks = [[paper(name, random) for name in COLLAR]]
    lay(
        scene,
        PROFILE.collar,
        random.uniform(0.2, 1),
        random.uniform(-0.3, 0.3),
        random.uniform(0, 6),
        inks,
        0,
    )
    return expose(scene, random)


def microseconds(pipelines, frames):
    """Each frame is read in turn, so that the branch predictor cannot learn one."""
    rounds = [
        [
            timeit.timeit(lambda run=run: list(map(run, frames)), timer=time.process_time, number=2)
            for run in pipelines
        ]
        for _ in range(12)
    ]
    return np.min(rounds, axis=0) / 2 / len(frames) * 1e6


def pin_memory_and_threads():
    if not PINNED.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | PINNED)
    cv2.setNumThreads(1)


if __name__ == "__main__":
    pin_memory_and_threads()
    photos, random = photographs(sys.argv[1]), np.random.default_rng(100)
    default, thorough = Detector(PROFILE), Detector(PROFILE, step=1)
    pipelines = textbook, lambda frame: default.detect(frame, 0), lambda frame: thorough.detect(frame, 0)
    for width in 320, 640:
        size = width, width * 3 // 4
        for name, frames in {
            "plain photographs": [cv2.resize(photo, size, interpolation=cv2.INTER_AREA) for photo in photos]
            * 8,
            "with four markers": [full_view(photos, width, random) for _ in range(FRAMES)],
        }.items():
            slow, quick, every = microseconds(pipelines, frames)
            print(
                f"{size[0]}x{size[1]}, {name}: textbook {slow:.0f} us, "
                f"default {quick:.0f} us ({slow / quick:.1f}x), "
                f"every pixel {every:.0f} us ({slow / every:.1f}x)"
            )
