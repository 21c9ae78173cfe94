"""Draws an episode as the arena from above beside the head camera's view."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from tlrl_embedded.model.files import write_atomically
from tlrl_embedded.model.markers import PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.sim.world import World

SIDE, CAPTION = 300, 28
OVERSAMPLE = 2
PAPER, INK, CAGE_INK, GAZE = "#f6f5f1", "#2b2f36", "#cfe8cf", "#e2e9f5"
ROBOT_INK, PARTNER_INK = "#2f6fd0", "#e07b1a"


class Animation:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._scale = OVERSAMPLE * SIDE / profile.arena.size
        self._font = ImageFont.load_default(14)
        self._paths: tuple[list[tuple[float, float]], list[tuple[float, float]]] = [], []
        self._pictures: list[Image.Image] = []

    def new_episode(self) -> None:
        self._paths = [], []

    def add(self, world: World, frame: NDArray[np.uint8], sighting: Sighting, caption: str) -> None:
        view = self._camera_view(frame, sighting)
        picture = Image.new("RGB", (SIDE + view.width, SIDE + CAPTION), INK)
        picture.paste(self.plan_view(world))
        picture.paste(view, (SIDE, 0))
        ImageDraw.Draw(picture).text((8, SIDE + CAPTION / 2), caption, PAPER, self._font, "lm")
        self._pictures.append(picture)

    def save(self, path: Path, seconds_each: float) -> None:
        save_gif(self._pictures, path, seconds_each)

    def _camera_view(self, frame: NDArray[np.uint8], sighting: Sighting) -> Image.Image:
        width = SIDE * frame.shape[1] // frame.shape[0]
        view = Image.fromarray(frame[..., ::-1]).resize((width, SIDE))
        pen = ImageDraw.Draw(view)
        for name, found in sighting.objects.items():
            x, y = found.x * width, SIDE - 14 if name == PARTNER else 14
            pen.line((x, y, x, SIDE / 2), "white")
            label = f"{name} {found.distance:.2f} m"
            pen.text(
                (min(max(x, 48), width - 48), y),
                label,
                "white",
                self._font,
                "mm",
                stroke_width=2,
                stroke_fill=INK,
            )
        return view

    def plan_view(self, world: World) -> Image.Image:
        arena, robot = self._profile.arena, world.robot.pose
        plan = Image.new("RGB", (OVERSAMPLE * SIDE,) * 2, PAPER)
        pen = ImageDraw.Draw(plan)
        gaze, half_view = -math.degrees(robot.heading + robot.neck), self._profile.camera.view_deg / 2
        pen.pieslice(self._box(robot, 2 * arena.size), gaze - half_view, gaze + half_view, GAZE)
        wall, half_cage = arena.size / 2, arena.cage_width / 2
        pen.rectangle(
            (*self._pixel(-half_cage, wall), *self._pixel(half_cage, wall - arena.cage_depth)), CAGE_INK
        )
        for pose, path, colour in zip(
            (robot, world.partner.pose), self._paths, (ROBOT_INK, PARTNER_INK), strict=True
        ):
            path.append(self._pixel(pose.x, pose.y))
            pen.line(path, colour, 2)
            pen.ellipse(self._box(pose, world.radius), colour)
            nose = (
                pose.x + world.radius * math.cos(pose.heading),
                pose.y + world.radius * math.sin(pose.heading),
            )
            pen.line((path[-1], self._pixel(*nose)), "white", 5)
        return plan.reduce(OVERSAMPLE)

    def _pixel(self, x: float, y: float) -> tuple[float, float]:
        centre = OVERSAMPLE * SIDE / 2
        return centre + x * self._scale, centre - y * self._scale

    def _box(self, pose: Pose, radius: float) -> Sequence[float]:
        return *self._pixel(pose.x - radius, pose.y + radius), *self._pixel(pose.x + radius, pose.y - radius)


def save_gif(pictures: Sequence[Image.Image], path: Path, seconds_each: float) -> None:
    # One palette for the whole film, or its colours flicker.
    samples = pictures[:: -max(1, len(pictures) // 12)]
    palette = Image.fromarray(np.vstack([np.asarray(sample) for sample in samples])).quantize(
        128, Image.Quantize.FASTOCTREE
    )
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    film = io.BytesIO()
    first.save(film, "GIF", save_all=True, append_images=rest, duration=1000 * seconds_each, loop=0)
    write_atomically(path, film.getvalue())
