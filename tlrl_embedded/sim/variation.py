"""Draws one of the robots that a measured profile may describe."""

import math
from typing import NamedTuple

import numpy as np

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.model.profile import Profile

MAX_SLIP, MAX_LATENCY = 0.9, 0.5


class Variation(NamedTuple):
    truth: Profile
    left: float
    """Metres that the left wheel really turns for each that its encoder counts."""
    right: float
    neck: float
    """Where the neck really points when it is thought to look ahead."""
    ir: float
    """An IR range as it is read, over the true one."""


def vary(profile: Profile, random: np.random.Generator) -> Variation:
    twin, wheels, neck, camera = profile.twin, profile.wheels, profile.neck, profile.camera
    spread = twin.spread or 0.0

    def shift(most: float) -> float:
        return most * spread * (2 * random.random() - 1)

    def factor(share: float) -> float:
        return math.exp(shift(math.log1p(share)))

    off_centre_deg = shift(twin.neck_centre_deg)
    changes = {
        "wheels": {
            "track": wheels.track * factor(twin.track),
            "lag": wheels.lag * factor(twin.lag),
            "slip": min(wheels.slip * factor(twin.slip), MAX_SLIP),
        },
        "neck": {
            "speed_deg": neck.speed_deg * factor(twin.neck_speed),
            "range_deg": neck.range_deg + abs(off_centre_deg),
        },
        "camera": {
            "view_deg": _view_deg(camera, factor(twin.focal)),
            "latency": min(max(camera.latency + shift(twin.latency_seconds), 0.0), MAX_LATENCY),
        },
    }
    # Not validated again: a robot at the edge of what a profile may say can truly lie past it.
    parts = {name: getattr(profile, name).model_copy(update=values) for name, values in changes.items()}
    return Variation(
        profile.model_copy(update=parts),
        left=factor(twin.wheel_size),
        right=factor(twin.wheel_size),
        neck=math.radians(off_centre_deg),
        ir=factor(twin.ir_range),
    )


def _view_deg(camera: Camera, zoom: float) -> float:
    return math.degrees(2 * math.atan(0.5 / (camera.focal * zoom)))
