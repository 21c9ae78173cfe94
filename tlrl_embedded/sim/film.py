"""Pictures of a robot at work, with its world from above beside its camera's view, and films of them."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from tlrl_embedded.model.files import write_atomically
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection
from tlrl_embedded.sim.plan_view import INK, PAPER, SIDE, PlanView
from tlrl_embedded.sim.rendered_eye import arriving_frame
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.sim.world import World
from tlrl_embedded.vision.annotation_files import CODECS, Album

CAPTION = 28


class SideBySide:
    """A real robot has no plan view. A simulated one whose eye makes no frames has them drawn for it."""

    def __init__(self, profile: Profile) -> None:
        self._camera, self._renderer = profile.camera, Renderer(profile)
        self._font = ImageFont.load_default(14)
        self._plan: PlanView | None = None

    def draw(
        self,
        world: World | None,
        frame: NDArray[np.uint8] | None,
        seen: Mapping[str, Detection],
        caption: str = "",
    ) -> Image.Image:
        plan_width = 0 if world is None else SIDE
        # An even width, as video asks.
        view_width = SIDE * self._camera.width // self._camera.height // 2 * 2
        has_view = self._camera.present or world is None
        picture = Image.new("RGB", (plan_width + has_view * view_width, SIDE + CAPTION * bool(caption)), INK)
        if world is not None:
            if self._plan is None or self._plan.world is not world:
                self._plan = PlanView(world)
            picture.paste(Image.fromarray(self._plan.draw()))
            if frame is None and has_view:
                frame = arriving_frame(world, self._renderer)
        if frame is not None:
            picture.paste(Image.fromarray(cv2.resize(frame, (view_width, SIDE))[..., ::-1]), (plan_width, 0))
        pen = ImageDraw.Draw(picture)
        for row, (name, found) in enumerate(seen.items(), 1):
            x, y = found.x * view_width, 18 * row
            pen.line((plan_width + x, y + 8, plan_width + x, SIDE / 2), "white")
            label, at = f"{name} {found.distance:.2f} m", (plan_width + min(max(x, 48), view_width - 48), y)
            pen.text(at, label, "white", self._font, "mm", stroke_width=2, stroke_fill=INK)
        pen.text((8, SIDE + CAPTION / 2), caption, PAPER, self._font, "lm")
        return picture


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


def save_video(pictures: Sequence[Image.Image], path: Path, seconds_each: float) -> None:
    path.unlink(missing_ok=True)
    with Album(path, 1 / seconds_each) as album:
        for picture in pictures:
            album.add(cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR))


FORMATS = {".gif": save_gif} | dict.fromkeys(CODECS, save_video)
