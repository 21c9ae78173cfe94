"""Sightings from geometry, with the vision pipeline's blind spots and errors but none of its cost.

The errors are those of slightly blurred frames, so they are larger than on the renderer's clean ones.
"""

import math
from copy import deepcopy

from tlrl_embedded.model.geometry import DEGREE, bearing_of, length, wrap
from tlrl_embedded.model.layout import ARUCO_PIXELS, PUSHABLE_PIXELS, ROTATION_PIXELS, Marker
from tlrl_embedded.model.markers import CAGE, PARTNER
from tlrl_embedded.model.values import Detection, Sighting
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.solids import BOARD_THICKNESS
from tlrl_embedded.sim.world import World
from tlrl_embedded.vision.cage import cage_from_posts


class GeometricEye:
    def __init__(self, world: World, body: Body) -> None:
        profile = world.profile
        camera, collar, posts = profile.camera, profile.collar, profile.posts
        self._world = world
        self._body = body
        self._latency = camera.latency
        self._focal = camera.focal
        self._pixel = 1 / camera.width
        self._collar_diameter = collar.diameter
        self._collar_sight, self._post_sight = camera.sight(collar), camera.sight(posts)
        self._post_diameter = posts.diameter
        self._post_height = posts.height
        self._collar_middle, self._post_bottom = collar.bottom + collar.height / 2, posts.bottom
        self._lens, self._half_height = camera.elevation, camera.height / camera.width / 2
        # Only the first partner wears a collar.
        self._wearer = world.partner if world.partners and body is not world.partner else None
        layout, spacing = world.room.layout, profile.arena.cage_width / 2
        self._posts = [layout.cage.post(place * spacing) for place in (-1, 0, 1)] if layout.cage else []
        self._markers, self._pushables = layout.marker, tuple(world.pushables.items())

        # Its height above the lens decides when a post's seam leaves the frame.
        seam = abs(posts.bottom - camera.elevation + posts.height / 2)
        self._nearest_post = posts.diameter / 2 + seam * 2 * camera.focal * camera.width / camera.height
        edge = bearing_of(2 * self._pixel, self._focal)
        self._edge_cos, self._edge_sin = math.cos(edge), math.sin(edge)
        self._pose = body.pose
        self._cos, self._sin = 1.0, 0.0
        self._frozen: Sighting | None = None

    def look(self) -> Sighting:
        exposed = self._world.time - self._latency
        if not self._body.camera_frozen:
            return self._see(exposed)
        self._frozen = self._frozen or self._see(exposed)
        return Sighting(exposed, deepcopy(self._frozen.objects), self._frozen.picture)

    def _see(self, exposed: float) -> Sighting:
        self._pose = self._body.trail.at(exposed)
        gaze = self._pose.heading + self._pose.neck
        self._cos, self._sin = math.cos(gaze), math.sin(gaze)

        objects = {}
        collar = None if self._wearer is None else self._collar(self._wearer, exposed)
        if collar is not None:
            objects[PARTNER] = collar
        if self._posts:
            left, middle, right = self._post(0), self._post(1), self._post(2)
            cage = cage_from_posts(left, middle, right, self._focal)
            if cage is not None:
                objects[CAGE] = cage
        for marker in self._markers:
            if (seen := self._marker(marker)) is not None:
                objects[marker.name] = seen
        for name, thing in self._pushables:
            if (seen := self._pushable(thing, exposed)) is not None:
                objects[name] = seen
        # A sensor's noise makes each exposure a picture of its own.
        return Sighting(exposed, objects, exposed)

    def _collar(self, wearer: Body, exposed: float) -> Detection | None:
        partner = wearer.trail.at(exposed)
        seen = self._cylinder(partner.x, partner.y, self._collar_diameter, self._collar_diameter, 0.0)
        if seen is None or self._depth(seen) > self._collar_sight:
            return None
        if self._is_hidden(wearer, partner.x, partner.y, self._collar_diameter, self._collar_middle):
            return None
        line_of_sight = math.atan2(partner.y - self._pose.y, partner.x - self._pose.x)
        error = self._world.noise.normal(0.01 + 0.04 * seen.distance)
        seen.rotation = wrap(partner.heading - line_of_sight + error)
        return seen

    def _marker(self, marker: Marker) -> Detection | None:
        (x, y), size, facing = marker.at, marker.size, DEGREE * marker.heading_deg
        dx, dy = x - self._pose.x, y - self._pose.y
        rotation = wrap(facing + 180 * DEGREE - math.atan2(dy, dx))
        width, ahead = size * math.cos(rotation), dx * self._cos + dy * self._sin
        pixels = self._focal * size / ahead / self._pixel if ahead > 0 else 0.0
        # Seen aslant, it may be somewhat narrower than that.
        if pixels * min(1.0, 1.3 * width / size) < ARUCO_PIXELS:
            return None
        nearest = (abs(marker.elevation - self._lens) + marker.board / 2) * self._focal / self._half_height
        seen = self._cylinder(x, y, width, size, nearest)
        for side in -size / 2, 0.0, size / 2:
            ahead_x, ahead_y = x + BOARD_THICKNESS * math.cos(facing), y + BOARD_THICKNESS * math.sin(facing)
            at_x, at_y = ahead_x - side * math.sin(facing), ahead_y + side * math.cos(facing)
            if self._world.hides(self._body, self._pose, None, at_x, at_y, marker.elevation - size / 2):
                return None
        if seen is not None and pixels >= ROTATION_PIXELS:
            # It comes from how much longer one side looks than the other.
            seen.rotation = wrap(rotation + self._world.noise.normal(0.2 * ahead / size / pixels))
        return seen

    def _pushable(self, thing: Body, exposed: float) -> Detection | None:
        pose, width = thing.trail.at(exposed), 2 * thing.radius
        ahead = (pose.x - self._pose.x) * self._cos + (pose.y - self._pose.y) * self._sin
        if ahead <= 0 or self._focal * width / ahead < PUSHABLE_PIXELS * self._pixel:
            return None
        # A low thing passes under the frame as the robot comes close.
        nearest = (self._lens - thing.height) * self._focal / self._half_height + thing.radius
        seen = self._cylinder(pose.x, pose.y, width, width, max(nearest, 0.0))
        return None if self._is_hidden(thing, pose.x, pose.y, width, 0.75 * thing.height) else seen

    def _is_hidden(self, body: Body, x: float, y: float, width: float, height: float) -> bool:
        """Whether the middle or either side of it is, at that height."""
        dx, dy = x - self._pose.x, y - self._pose.y
        share = 0.4 * width / max(length(dx, dy), width)
        for side in range(-1, 2):
            if self._world.hides(
                self._body, self._pose, body, x - side * share * dy, y + side * share * dx, height
            ):
                return True
        return False

    def _post(self, place: int) -> Detection | None:
        x, y = self._posts[place]
        post = self._cylinder(x, y, self._post_diameter, self._post_height, self._nearest_post)
        if post is None or self._depth(post) > self._post_sight:
            return None
        # Its near side, since its middle is in the wall.
        share = self._post_diameter / 2 / length(x - self._pose.x, y - self._pose.y)
        x, y = x + share * (self._pose.x - x), y + share * (self._pose.y - y)
        return None if self._world.hides(self._body, self._pose, None, x, y, self._post_bottom) else post

    def _depth(self, seen: Detection) -> float:
        """Along the camera's axis, as its size in the frame tells. So a marker flickers before it is lost."""
        return seen.distance * self._focal / length(self._focal, seen.x - 0.5)

    def _cylinder(self, x: float, y: float, diameter: float, size: float, nearest: float) -> Detection | None:
        """A marker wholly inside the frame. Its distance comes from how large its `size` looks."""
        dx, dy = x - self._pose.x, y - self._pose.y
        ahead, aside = dx * self._cos + dy * self._sin, dy * self._cos - dx * self._sin
        if ahead <= nearest or ahead * self._edge_sin - abs(aside) * self._edge_cos < diameter / 2:
            return None
        apparent_size = self._focal * size / ahead
        seen = Detection.__new__(Detection)  # Compiled, it is several times as fast as Detection().
        seen.x = 0.5 - self._focal * aside / ahead + self._world.noise.normal(0.3 * self._pixel)
        seen.distance = length(dx, dy) * (1 + self._world.noise.normal(0.3 * self._pixel / apparent_size))
        return seen
