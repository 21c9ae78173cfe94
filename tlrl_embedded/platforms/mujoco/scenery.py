"""How things look in MuJoCo: the light, the inks, the cage's posts, the floor and the room around."""

import colorsys
import math
from typing import NamedTuple

import cv2
import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from tlrl_embedded.model.layout import Cage, Layout
from tlrl_embedded.model.markers import POSTS
from tlrl_embedded.model.profile import Profile

Shape = mujoco.mjtGeom
Colour = tuple[float, float, float]
"""Red, green and blue from 0 to 255, as a screen would show them."""

GAMMA = 2.2
"""MuJoCo adds up light and applies no gamma, so colours go in decoded, and the camera encodes its frames."""
HULLS, TYRES = 1, 2
"""Collision bits. Tyres and casters touch only the floor."""
SOLID, DRAWN, BACKDROP, HIDDEN = range(4)
"""Geom groups. Range sensors see only the first, the backdrop casts no shadow, and the last is not drawn."""
GHOST = {"contype": 0, "conaffinity": 0, "mass": 0, "group": DRAWN}
"""Of a geom that touches nothing."""


class Light(NamedTuple):
    ambient: float
    lamp: float
    direction: tuple[float, float, float]
    shadows: bool


LIGHTS = {
    "even": Light(0.55, 0.4, (0.2, 0.1, -1.0), shadows=False),
    "side": Light(0.12, 0.9, (-1.5, 0.5, -1.0), shadows=True),
}
SHADOW_REACH, SHADOW_PIXELS = 1.5, 512
"""Shadows are drawn within so many metres of the robot, on a map so wide."""

# An estimate of what a four-colour print makes of a screen's primaries. No print was measured.
PRINTED_INKS: dict[str, Colour] = {
    "red": (237, 28, 36),
    "yellow": (250, 225, 20),
    "green": (100, 185, 70),
    "cyan": (111, 204, 221),
    "blue": (57, 83, 164),
    "magenta": (190, 75, 155),
}
OAK, PLASTER, WALLPAPER, METAL = (195, 160, 120), (212, 210, 205), (205, 200, 190), (190, 190, 190)
ROOM_MARGIN, ROOM_HEIGHT = 1.0, 2.0


def rgba(colour: Colour) -> list[float]:
    return [*((level / 255) ** GAMMA for level in colour), 1.0]


def ink(profile: Profile, name: str) -> list[float]:
    if profile.mujoco.inks == "printed":
        return rgba(PRINTED_INKS[name])
    return rgba(colorsys.hsv_to_rgb(getattr(profile.colours, name) / 360, 1.0, 242))


def about_z(angle: float) -> list[float]:
    """As a quaternion."""
    return [math.cos(angle / 2), 0.0, 0.0, math.sin(angle / 2)]


def add_cylinder(body: mujoco.MjsBody, radius: float, bottom: float, top: float, **more: object) -> None:
    size, middle = [radius, (top - bottom) / 2, 0], [0, 0, (top + bottom) / 2]
    body.add_geom(type=Shape.mjGEOM_CYLINDER, size=size, pos=middle, **more)


def add_light(spec: mujoco.MjSpec, profile: Profile, robot: mujoco.MjsBody) -> None:
    """A distant lamp. It keeps its direction and goes with the robot, so that the shadows do."""
    ambient, lamp, shine, shadows = LIGHTS[profile.mujoco.light]
    headlight = spec.visual.headlight
    headlight.ambient, headlight.diffuse, headlight.specular = [ambient] * 3, [0] * 3, [0] * 3
    spec.visual.map.shadowclip = SHADOW_REACH / spec.stat.extent
    spec.visual.quality.shadowsize = SHADOW_PIXELS
    direction = np.array(shine) / np.linalg.norm(shine)
    robot.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        mode=mujoco.mjtCamLight.mjCAMLIGHT_TRACK,
        pos=-2 * SHADOW_REACH * direction,
        dir=direction,
        castshadow=shadows,
        diffuse=[lamp] * 3,
        specular=[0] * 3,
    )


def add_posts(spec: mujoco.MjSpec, profile: Profile, cage: Cage) -> None:
    posts = profile.posts
    for place, bands in enumerate(POSTS, -1):
        post = spec.worldbody.add_body(pos=[*cage.post(place * profile.arena.cage_width / 2), 0])
        add_cylinder(post, posts.diameter / 8, 0, posts.bottom, rgba=rgba(METAL), **GHOST)
        levels = np.linspace(posts.bottom, posts.bottom + posts.height, len(bands) + 1)
        for name, bottom, top in zip(bands, levels, levels[1:], strict=False):
            add_cylinder(post, posts.diameter / 2, bottom, top, rgba=ink(profile, name), **GHOST)


def add_surroundings(spec: mujoco.MjSpec, layout: Layout) -> None:
    """Floorboards, a ceiling, and far walls crowded with colours, as a room's books and furniture are."""
    random = np.random.default_rng(1)

    def mottle(columns: int, rows: int) -> NDArray[np.float64]:
        cloud = cv2.resize(random.normal(size=(rows, columns)), (256, 256), interpolation=cv2.INTER_CUBIC)
        return np.asarray(cloud, np.float64)[..., None]

    boards = OAK * (1 + 0.07 * mottle(4, 90) + 0.08 * random.normal(size=(8, 1, 1)).repeat(32, axis=0))
    boards[::32] /= 2
    clutter = WALLPAPER * (1 + 0.05 * mottle(9, 9))
    for _ in range(45):
        (left, top), (width, height) = random.integers(250, size=2), random.integers((2, 4), (25, 50))
        clutter[top : top + height, left : left + width] = random.integers(20, 235, 3)

    west, south, east, north = layout.bounds
    middle = np.array([west + east, south + north, 0]) / 2
    halves = (east - west) / 2 + ROOM_MARGIN, (north - south) / 2 + ROOM_MARGIN
    spec.worldbody.add_geom(
        type=Shape.mjGEOM_PLANE,
        size=[*halves, 2 * max(halves)],
        pos=middle,
        material=add_picture(spec, boards, repeat=(3 * halves[0], 3 * halves[1])),
        conaffinity=HULLS | TYRES,
        group=DRAWN,
    )
    spec.worldbody.add_geom(
        type=Shape.mjGEOM_PLANE,
        size=[*halves, 2 * max(halves)],
        pos=[*middle[:2], ROOM_HEIGHT],
        quat=[0, 1, 0, 0],
        rgba=rgba(PLASTER),
        **GHOST | {"group": BACKDROP},
    )
    material = add_picture(spec, clutter, repeat=(math.ceil(max(halves) / 2), 1))
    for side in range(4):
        along, away = halves[side % 2], halves[1 - side % 2]
        spec.worldbody.add_body(pos=middle, quat=about_z(side * math.pi / 2)).add_geom(
            type=Shape.mjGEOM_PLANE,
            size=[along, ROOM_HEIGHT / 2, 2 * along],
            pos=[0, away, ROOM_HEIGHT / 2],
            quat=[1, 1, 0, 0],
            material=material,
            **GHOST | {"group": BACKDROP},
        )


def add_picture(spec: mujoco.MjSpec, picture: ArrayLike, repeat: tuple[float, float] = (1, 1)) -> str:
    """Makes a material of an RGB picture, and returns its name."""
    name = f"picture {len(spec.textures)}"
    pixels = np.rint(255 * (np.clip(picture, 0, 255) / 255) ** GAMMA).astype(np.uint8)
    texture = spec.add_texture(
        name=name,
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        colorspace=mujoco.mjtColorSpace.mjCOLORSPACE_LINEAR,
        height=pixels.shape[0],
        width=pixels.shape[1],
    )
    texture.data = pixels.tobytes()
    material = spec.add_material(name=name, texrepeat=repeat, specular=0)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    return name
