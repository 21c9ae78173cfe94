"""Detection of markers laid over real photographs, under poor light, blur and JPEG noise.

Run: python benchmarks/vision_clutter.py FOLDER_OF_PHOTOGRAPHS [SEED]
"""

import colorsys
import math
import sys
from pathlib import Path

import cv2
import numpy as np

from tlrl_embedded.model.geometry import image_x, wrap
from tlrl_embedded.model.markers import COLLAR, POSTS
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.vision.detector import Detector

PROFILE = Profile()
FOCAL = PROFILE.camera.focal
FINE = 3
SAMPLES = {320: 2000, 640: 400}
"""Frames a row, by their width."""


def photographs(folder):
    found = [cv2.imread(str(path)) for path in sorted(Path(folder).glob("*.*g"))]
    if not found:
        raise ValueError(f"{folder} holds no JPEG or PNG photographs")
    return found


def backdrop(photos, width, random):
    """A part of a photograph, perhaps mirrored."""
    photo = photos[random.integers(len(photos))]
    rows, columns = (round(side * random.uniform(0.7, 1)) for side in photo.shape[:2])
    top, left = random.integers(photo.shape[0] - rows + 1), random.integers(photo.shape[1] - columns + 1)
    part = photo[top : top + rows, left : left + columns][:, :: random.choice([-1, 1])]
    return cv2.resize(part, (width, width * 3 // 4), interpolation=cv2.INTER_AREA).astype(np.float32)


def paper(name, random):
    hue = (getattr(PROFILE.colours, name) + random.uniform(-4, 4)) / 360 % 1
    return colorsys.hsv_to_rgb(hue, random.uniform(0.75, 0.9), random.uniform(180, 230))[::-1]


def lay(scene, marker, distance, bearing, rotation, inks, light):
    """Ray-traces a cylinder with nothing round it. `inks` is indexed by band, then by sector."""
    height, width = scene.shape[:2]
    radius, focal = marker.diameter / 2, FOCAL * width
    half = math.asin(radius / distance)
    left, right = (int(width * image_x(bearing + side * half, FOCAL)) for side in (1, -1))
    left, right = max(left, 0), min(right + 1, width)
    ray = np.arctan((width / 2 - left - (np.arange(FINE * (right - left)) + 0.5) / FINE) / focal)
    sine = distance * np.sin(bearing - ray) / radius
    incidence = np.arcsin(sine.clip(-1, 1))
    depth = (distance * np.cos(bearing - ray) - radius * np.cos(incidence)) * np.cos(ray)
    turn = incidence - (bearing - ray)
    rise = (height / 2 - (np.arange(FINE * height)[:, None] + 0.5) / FINE) / focal
    level = (PROFILE.camera.elevation + rise * depth - marker.bottom) / marker.height
    inside = (np.abs(sine) < 1) & (level >= 0) & (level < 1)

    inks = np.array(inks, np.float32)
    band = (level * len(inks)).astype(int).clip(0, len(inks) - 1)
    sector = ((turn + math.pi - rotation) % math.tau / math.tau * inks.shape[1]).astype(int)
    shade = (0.8 + 0.2 * np.cos(turn - light)).astype(np.float32)
    fine = cv2.resize(scene[:, left:right], None, fx=FINE, fy=FINE, interpolation=cv2.INTER_NEAREST)
    np.copyto(fine, inks[band, sector] * shade[:, None], where=inside[..., None])
    scene[:, left:right] = cv2.resize(fine, (right - left, height), interpolation=cv2.INTER_AREA)


def expose(scene, random):
    """0.5 to 1.5 times the light, red and blue off by up to 15%, blur, noise, and JPEG at 60 to 95."""
    gains = random.uniform(0.5, 1.5) * np.array([random.uniform(0.85, 1.15), 1, random.uniform(0.85, 1.15)])
    blurred = cv2.GaussianBlur(scene, (0, 0), random.uniform(0.3, 1.0) * scene.shape[1] / 320)
    lit = blurred * gains.astype(np.float32) + 3 * random.standard_normal(scene.shape, np.float32)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(60, 96))]
    return cv2.imdecode(cv2.imencode(".jpg", lit.clip(0, 255).astype(np.uint8), quality)[1], cv2.IMREAD_COLOR)


def shot(photos, width, place, random):
    """A frame with the collar (`place` None) or a post 0.15 to 1 m away; its x, distance and rotation."""
    marker = PROFILE.collar if place is None else PROFILE.posts
    distance, rotation = random.uniform(0.15, 1), random.uniform(-math.pi, math.pi)
    limit = math.atan(0.485 / FOCAL) - math.asin(marker.diameter / 2 / distance)
    bearing = random.uniform(-limit, limit)
    if place is None:
        inks = [[paper(name, random) for name in COLLAR]]
    else:
        inks = [[paper(name, random)] for name in POSTS[place]]
    scene = backdrop(photos, width, random)
    lay(scene, marker, distance, bearing, rotation, inks, random.uniform(-1.5, 1.5))
    return expose(scene, random), (image_x(bearing, FOCAL), distance, rotation)


def score(photos, width, is_post, samples, random, step=0):
    """A report is false if no such marker is there, or it is off by its radius or 20% of its distance."""
    detector, errors, false = Detector(PROFILE, step), [], 0
    radius = (PROFILE.posts if is_post else PROFILE.collar).diameter / 2
    for sample in range(samples):
        place = sample % 3 if is_post else None
        frame, (x, distance, rotation) = shot(photos, width, place, random)
        reports = [detector.detect(frame, 0).objects.get("agent"), *detector.posts]
        found = reports.pop(place + 1 if is_post else 0)
        wrong = any(report is not None for report in reports)
        if found is not None:
            aside, beyond = abs(found.x - x), abs(found.distance / distance - 1)
            if aside > FOCAL * radius / distance or beyond > 0.2:
                wrong = True
            else:
                turned = math.nan if found.rotation is None else math.degrees(wrap(found.rotation - rotation))
                errors.append((aside * width, 100 * beyond, 0 if is_post else abs(turned)))
        false += wrong
    pixels, percent, degrees = np.nanpercentile(errors, 95, axis=0)
    return len(errors) / samples, false / samples, pixels, percent, degrees


def false_alarms(photos, width, samples, random):
    detector = Detector(PROFILE)
    frames = (expose(backdrop(photos, width, random), random) for _ in range(samples))
    return np.mean([bool(detector.detect(frame, 0).objects) for frame in frames])


if __name__ == "__main__":
    cv2.setNumThreads(1)
    photos = photographs(sys.argv[1])
    random = np.random.default_rng(int(sys.argv[2]) if sys.argv[2:] else 100)
    print("Errors at the 95th percentile")
    for width, samples in SAMPLES.items():
        for name in "collar", "post":
            seen, false, pixels, percent, degrees = score(photos, width, name == "post", samples, random)
            heading = f", heading {degrees:.1f} deg" if name == "collar" else ""
            errors = f"x {pixels:.2f} px, distance {percent:.1f}%{heading}"
            print(f"{width} wide, {name}: seen {seen:.1%}, false {false:.2%}, {errors}")
        print(f"{width} wide, no marker: false {false_alarms(photos, width, samples, random):.2%}")
