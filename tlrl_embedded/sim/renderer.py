"""Draws what the head camera sees.

The camera is level and everything stands upright, so one ray across the floor settles a whole column of
pixels. A pixel on an edge mixes both sides by the area that each covers, as on a real sensor.
"""

import colorsys
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.model.geometry import length, wrap
from tlrl_embedded.model.markers import COLLAR, POSTS
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.optics import WHITE, Optics, Tint

Pose = tuple[float, float, float]

# Colours are 0xRRGGBB. The scenery is too pale to pass for a marker.
CEILING, HORIZON = 0xC4CCD6, 0xE9ECEF
FAR_FLOOR, NEAR_FLOOR = 0xA39C90, 0xC9C1B3
CAGE, WALL, BODY, STEM, CAP = 0x74808C, 0xF2F0EA, 0x80848A, 0xB4B4B4, 0x9A9EA4


def _mix(under: int, over: int, share: float) -> int:
    mixed = 0
    for shift in range(0, 24, 8):
        level = int((under >> shift & 255) * (1 - share) + (over >> shift & 255) * share + 0.5)
        mixed |= level << shift
    return mixed


def _ceiling(position: float) -> int:
    return int(math.ceil(position))  # noqa: RUF046 (compiled, ceil gives a double)


def _ink(profile: Profile, name: str) -> int:
    red, green, blue = colorsys.hsv_to_rgb(getattr(profile.colours, name) / 360, 0.85, 230)
    return round(red) << 16 | round(green) << 8 | round(blue)


class _Cylinder:
    def __init__(self, radius: float, levels: list[float], colours: list[list[int]]) -> None:
        """Bands lie between `levels`, from the bottom up. Each has one colour, or one for each quadrant."""
        self.radius, self.bottom, self.top = radius, levels[0], levels[-1]
        self.levels = np.array(levels, np.float64)
        self.colours = np.array(colours, np.uint32)
        self.bands = len(colours)
        self.quartered = len(colours[0]) > 1
        self.x = self.y = self.heading = 0.0

    def place(self, x: float, y: float, heading: float) -> None:
        self.x, self.y, self.heading = x, y, heading

    def depth(self, x: float, y: float, ray_x: float, ray_y: float, side: float) -> float:
        """How many rays from (x, y) the near (`side` -1) or the far (+1) surface is."""
        square = ray_x * ray_x + ray_y * ray_y
        along = (self.x - x) * ray_x + (self.y - y) * ray_y
        aside = (self.x - x) * ray_y - (self.y - y) * ray_x
        return (
            along + side * math.sqrt(max(square * self.radius * self.radius - aside * aside, 0.0))
        ) / square


class Renderer:
    """The arena's centre is the origin, and the cage is at the middle of the +y wall."""

    def __init__(self, profile: Profile, seed: int = 0, tint: Tint = WHITE) -> None:
        camera, arena, posts, collar = profile.camera, profile.arena, profile.posts, profile.collar
        self._optics = Optics(profile, tint)
        self._width, self._height = self._optics.width, self._optics.height
        self._focal = camera.focal * camera.width
        self._elevation = camera.elevation
        self._half, self._wall_height = arena.size / 2, arena.wall_height
        self._cage_half, self._cage_depth = arena.cage_width / 2, arena.cage_depth
        self._cage_colour, self._wall_colour, self._cap_colour = CAGE, WALL, CAP
        self._x = self._y = self._yaw = self._cos = self._sin = 0.0

        self._posts = []
        for place, code in enumerate(POSTS, -1):
            levels = np.linspace(posts.bottom, posts.bottom + posts.height, len(code) + 1)
            inks = [[_ink(profile, name)] for name in code]
            post = _Cylinder(posts.diameter / 2, [0.0, *levels], [[STEM], *inks])
            post.place(place * self._cage_half, self._half, 0.0)
            self._posts.append(post)
        quadrants = [_ink(profile, name) for name in COLLAR]
        body = _Cylinder(profile.body.radius, [0.0, collar.bottom], [[BODY]])
        ring = _Cylinder(collar.diameter / 2, [collar.bottom, collar.bottom + collar.height], [quadrants])
        # The part at the lens's height hides the other, so it is drawn last.
        self._follower = [body, ring] if camera.elevation > collar.bottom else [ring, body]

        drops = np.linspace(-1, 1, self._height)
        backdrop = [
            _mix(HORIZON, CEILING, -drop) if drop < 0 else _mix(FAR_FLOOR, NEAR_FLOOR, drop) for drop in drops
        ]
        self._backdrop = np.tile(np.array(backdrop, np.uint32), (self._width, 1))
        # The canvas is transposed, so that a column is contiguous. It is a typed view of `_columns`.
        self._canvas = self._columns = self._backdrop.copy()
        self._behind = np.zeros(self._height, np.uint32)
        self._wall_depth = np.zeros(self._width)

        # Each frame takes a window of this bank at random: drawing fresh noise would take ten times as long.
        bank = np.random.default_rng(0).standard_normal(6 * camera.width * camera.height, np.float32)
        bank = np.rint(bank * camera.noise)
        self._brighter, self._darker = (
            bank.clip(0, 255).astype(np.uint8),
            (-bank).clip(0, 255).astype(np.uint8),
        )
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        """Restart the noise: the same seed and poses give the same frames."""
        self._random = np.random.default_rng(seed)

    def draw(self, camera: Pose, follower: Pose | None) -> NDArray[np.uint8]:
        """A new BGR frame, from the camera's (x, y, yaw) and the follower's (x, y, heading)."""
        x, y, yaw = camera
        if not (abs(x) < self._half and abs(y) < self._half and abs(yaw) < 1e9):
            raise ValueError(f"the camera must be inside the arena, not at {camera}")
        self._x, self._y, self._yaw, self._cos, self._sin = x, y, yaw, math.cos(yaw), math.sin(yaw)
        cylinders = self._posts.copy()
        if follower is not None:
            if not np.isfinite(follower).all():
                raise ValueError(f"the follower's pose must be finite, not {follower}")
            for part in self._follower:
                part.place(*follower)
            cylinders += self._follower

        np.copyto(self._columns, self._backdrop)
        self._draw_arena()
        for cylinder in sorted(cylinders, key=self._distance_to, reverse=True):
            self._draw_cylinder(cylinder)
        columns = self._columns.view(np.uint8).reshape(self._width, self._height, 4)
        frame = self._optics.apply(cv2.cvtColor(cv2.transpose(columns), cv2.COLOR_BGRA2BGR))

        start = int(self._random.random() * frame.size)
        window = slice(start, start + frame.size)
        cv2.add(frame, self._brighter[window].reshape(frame.shape), frame)
        cv2.subtract(frame, self._darker[window].reshape(frame.shape), frame)
        return np.asarray(frame, np.uint8)

    def _distance_to(self, cylinder: _Cylinder) -> float:
        return length(cylinder.x - self._x, cylinder.y - self._y)

    def _draw_arena(self) -> None:
        for column in range(self._width):
            # The tiny term keeps a ray along a wall from dividing by zero.
            ray_x, ray_y = self._ray_x(column + 0.5) + 1e-30, self._ray_y(column + 0.5) + 1e-30
            to_side = (math.copysign(self._half, ray_x) - self._x) / ray_x
            to_end = (math.copysign(self._half, ray_y) - self._y) / ray_y
            depth = self._wall_depth[column] = min(to_side, to_end)

            first, second = (-self._cage_half - self._x) / ray_x, (self._cage_half - self._x) / ray_x
            near, far = max(min(first, second), 1e-6), max(first, second)
            first, second = (self._half - self._cage_depth - self._y) / ray_y, (self._half - self._y) / ray_y
            near, far = max(near, min(first, second)), min(far, max(first, second))
            if near < far:
                self._paint(column, self._row(0.0, far), self._row(0.0, near), self._cage_colour)

            dimming = (0.16 if to_side < to_end else 0.06) + 0.05 * depth / self._half
            colour = _mix(self._wall_colour, 0, dimming)
            self._paint(column, self._row(self._wall_height, depth), self._row(0.0, depth), colour)

    def _draw_cylinder(self, cylinder: _Cylinder) -> None:
        distance = self._distance_to(cylinder)
        if distance <= cylinder.radius:
            return
        bearing = wrap(math.atan2(cylinder.y - self._y, cylinder.x - self._x) - self._yaw)
        half = math.asin(cylinder.radius / distance)
        view = math.atan(self._width / 2.0 / self._focal)
        if abs(bearing) - half >= view:
            return
        left = max(self._width / 2.0 - self._focal * math.tan(min(bearing + half, view)), 0.0)
        right = min(self._width / 2.0 - self._focal * math.tan(max(bearing - half, -view)), self._width)
        for column in range(int(left), _ceiling(right)):
            start, end = max(left, column), min(right, column + 1)
            if end - start == 1:
                self._draw_slice(cylinder, column, start, end)
                continue
            self._behind[:] = self._canvas[column]
            self._draw_slice(cylinder, column, start, end)
            for row in range(self._height):
                if self._canvas[column, row] != self._behind[row]:
                    self._canvas[column, row] = _mix(
                        self._behind[row], self._canvas[column, row], end - start
                    )

    def _draw_slice(self, cylinder: _Cylinder, column: int, start: float, end: float) -> None:
        """Fill the column with what lies between image positions `start` and `end`."""
        ray_x, ray_y = self._ray_x((start + end) / 2), self._ray_y((start + end) / 2)
        near = cylinder.depth(self._x, self._y, ray_x, ray_y, -1.0)
        limit = self._row(cylinder.bottom, near)
        if near > self._wall_depth[column]:
            limit = min(limit, self._row(self._wall_height, self._wall_depth[column]))

        # From the top down, each part runs to the end of its last pixel, so no background leaks at a joint.
        top = self._row(cylinder.top, near)
        if cylinder.top < self._elevation:
            far = cylinder.depth(self._x, self._y, ray_x, ray_y, 1.0)
            self._paint(column, self._row(cylinder.top, far), min(math.ceil(top), limit), self._cap_colour)
        # Lit from the -y side, so the cage's posts face the light.
        facing = (cylinder.y - self._y - near * ray_y) / cylinder.radius
        for band in range(cylinder.bands - 1, -1, -1):
            bottom = self._row(cylinder.levels[band], near)
            colour = _mix(self._side_colour(cylinder, band, start, end), 0, 0.14 * (1 - facing))
            self._paint(column, top, min(math.ceil(bottom), limit), colour)
            top = bottom

    def _side_colour(self, cylinder: _Cylinder, band: int, start: float, end: float) -> int:
        first = last = 0
        if cylinder.quartered:
            first, last = self._quadrant(cylinder, start), self._quadrant(cylinder, end)
        colour: int = cylinder.colours[band, first]
        if first == last:
            return colour
        same = 0
        for sample in range(32):
            same += self._quadrant(cylinder, start + (end - start) * (sample + 0.5) / 32) == first
        return _mix(cylinder.colours[band, last], colour, same / 32.0)

    def _quadrant(self, cylinder: _Cylinder, at: float) -> int:
        ray_x, ray_y = self._ray_x(at), self._ray_y(at)
        depth = cylinder.depth(self._x, self._y, ray_x, ray_y, -1.0)
        out_x, out_y = self._x + depth * ray_x - cylinder.x, self._y + depth * ray_y - cylinder.y
        ahead = out_x * math.cos(cylinder.heading) + out_y * math.sin(cylinder.heading)
        aside = out_y * math.cos(cylinder.heading) - out_x * math.sin(cylinder.heading)
        if aside >= 0:
            return 0 if ahead >= 0 else 1
        return 3 if ahead >= 0 else 2

    def _paint(self, column: int, top: float, bottom: float, colour: int) -> None:
        top, bottom = max(top, 0.0), min(bottom, self._height)
        if not top < bottom:
            return
        first, last = int(top), _ceiling(bottom) - 1
        self._canvas[column, first] = _mix(self._canvas[column, first], colour, min(first + 1, bottom) - top)
        for row in range(first + 1, last):
            self._canvas[column, row] = colour
        if last > first:
            self._canvas[column, last] = _mix(self._canvas[column, last], colour, bottom - last)

    def _ray_x(self, at: float) -> float:
        """The ray through image position `at` advances 1 along the optical axis."""
        return self._cos + self._sin * (at - self._width / 2.0) / self._focal

    def _ray_y(self, at: float) -> float:
        return self._sin - self._cos * (at - self._width / 2.0) / self._focal

    def _row(self, height: float, depth: float) -> float:
        return self._height / 2.0 + self._focal * (self._elevation - height) / depth
