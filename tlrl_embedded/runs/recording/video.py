"""A replay's pictures."""

from itertools import chain, count
from pathlib import Path

import numpy as np
from cv2.typing import MatLike

from tlrl_embedded.model.values import Detection
from tlrl_embedded.runs.recording.replay import Moment
from tlrl_embedded.vision.annotation import RED, WHITE, annotated, captioned
from tlrl_embedded.vision.detector import Box

HEIGHT, WIDTH = 240, 320
_NO_FRAME = np.full((HEIGHT, WIDTH, 3), 70, np.uint8)


def unused_video(recording: Path) -> Path:
    suffixes = chain([""], (f"-{number}" for number in count(2)))
    paths = (recording.with_name(f"{recording.stem}{suffix}.mp4") for suffix in suffixes)
    return next(path for path in paths if not path.exists())


def picture_of(moment: Moment) -> MatLike:
    if moment.frame is None:
        sketched = {name: _sketch(found) for name, found in moment.sighting.objects.items()}
        picture = annotated(_NO_FRAME, moment.sighting, sketched)
    else:
        picture = annotated(moment.frame, moment.sighting, moment.marks)
    words = f"episode {moment.episode}  {moment.seconds:5.1f} s  {moment.action or ''}"
    if moment.today is None:
        return captioned(picture, words, WHITE)
    return captioned(picture, f"{words}; today: {moment.today}", RED)


def _sketch(found: Detection) -> Box:
    """In its direction, and larger when it is nearer."""
    side = round(20 / max(found.distance, 0.2))
    return round(np.clip(found.x, -1, 2) * WIDTH) - side // 2, (HEIGHT - side) // 2, side, side
