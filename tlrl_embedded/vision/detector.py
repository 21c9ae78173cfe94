"""From a frame to a Sighting."""

from cv2.typing import MatLike

from tlrl_embedded._core.colour_scan import ColourScan
from tlrl_embedded.model.markers import CAGE, PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection, Sighting
from tlrl_embedded.vision.cage import cage_from_posts
from tlrl_embedded.vision.collar import CollarFinder
from tlrl_embedded.vision.colours import colour_table
from tlrl_embedded.vision.landmarks import LandmarkFinder
from tlrl_embedded.vision.lens import Lens
from tlrl_embedded.vision.lone_corner import LoneCorner
from tlrl_embedded.vision.posts import PostFinder
from tlrl_embedded.vision.smeared_collar import SmearedCollarFinder
from tlrl_embedded.vision.track import Track

Box = tuple[int, int, int, int]
"""Left, top, width and height in pixels, as OpenCV gives a rectangle."""


class Detector:
    """Tracks markers while `time` rises in small steps. Any other frame is judged alone."""

    def __init__(self, profile: Profile, step: int = 0) -> None:
        """The search reads every `step`th row and column; by default 80 columns, whatever the width."""
        self._step, self._upside_down = step, profile.camera.upside_down
        self._scan = ColourScan(
            colour_table(profile.colours), profile.colours.white_balance, self._upside_down
        )
        self._lens = Lens(profile.camera)
        self._collar = CollarFinder(profile, self._scan, self._lens)
        self._smeared = SmearedCollarFinder(profile, self._scan, self._lens, self._collar.track)
        self._posts = PostFinder(profile, self._scan, self._lens)
        self._corner = LoneCorner(profile, self._scan, self._posts, self._collar.track)
        self._landmarks = LandmarkFinder(profile) if profile.layout.names else None
        self._landmark_boxes: dict[str, Box] = {}

    def detect(self, frame: MatLike, time: float) -> Sighting:
        """The named objects in a BGR frame of any size that spans the profile's field of view."""
        scan, collar, posts = self._scan, self._collar, self._posts
        scan.begin(frame, self._step)
        self._lens.resize(scan.width, scan.height)
        collar.track.advance(time)
        posts.advance(time)
        while scan.next_run():
            collar.try_run()
            posts.try_run()
        if not collar.track.is_sure():
            scan.begin(frame, self._step)
            while scan.next_run():
                self._smeared.try_run()
        posts.settle(collar.track)

        objects = {}
        if collar.track.found is not None:
            objects[PARTNER] = collar.track.found
        left, middle, right = posts.left.found, posts.middle.found, posts.right.found
        cage = cage_from_posts(left, middle, right, self._lens.focal)
        if cage is not None and (cage.rotation is not None or not self._corner.misleads(cage)):
            objects[CAGE] = cage
        if self._landmarks is not None:
            self._landmark_boxes = {}
            for name, seen, box in self._landmarks.find(frame):
                objects[name], self._landmark_boxes[name] = seen, box
        return Sighting(time, objects)

    @property
    def posts(self) -> list[Detection | None]:
        """The left, middle and right post in the last frame."""
        return [self._posts.left.found, self._posts.middle.found, self._posts.right.found]

    @property
    def marks(self) -> dict[str, Box]:
        """Where each marker was in the last frame, as that was given."""
        tracks = {
            PARTNER: self._collar.track,
            "left": self._posts.left,
            "middle": self._posts.middle,
            "right": self._posts.right,
        }
        boxes = {name: self._box(track) for name, track in tracks.items() if track.found is not None}
        return boxes | self._landmark_boxes

    def _box(self, track: Track) -> Box:
        width, height = track.right - track.left, track.bottom - track.top
        if self._upside_down:
            return self._scan.width - track.right, self._scan.height - track.bottom, width, height
        return track.left, track.top, width, height
