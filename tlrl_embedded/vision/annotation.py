"""Draws what was found onto a frame."""

import math
from collections.abc import Mapping

import cv2
from cv2.typing import MatLike

from tlrl_embedded.model.values import Detection, Sighting
from tlrl_embedded.vision.detector import Box

MIN_WIDTH = 640
"""A smaller frame is enlarged, so that the words can be read."""
CAPTION_HEIGHT = 28
Colour = tuple[int, int, int]
BLACK, WHITE, RED = (0, 0, 0), (255, 255, 255), (90, 90, 255)


def annotated(frame: MatLike, sighting: Sighting, marks: Mapping[str, Box]) -> MatLike:
    """A copy with a named box round each mark, and a caption underneath."""
    zoom = math.ceil(MIN_WIDTH / frame.shape[1])
    picture = cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    boxes = {name: [zoom * side for side in box] for name, box in marks.items()}
    for left, top, width, height in boxes.values():
        # White on black shows against any background.
        for colour, thickness in (BLACK, 3), (WHITE, 1):
            cv2.rectangle(
                picture, (left - 2, top - 2), (left + width + 1, top + height + 1), colour, thickness
            )
    # Far posts stand closer together than their names are wide, so every other name goes below its box.
    for number, (name, (left, top, _, height)) in enumerate(sorted(boxes.items(), key=lambda box: box[1])):
        baseline = min(top + height + 20, picture.shape[0] - 5) if number % 2 else max(top - 9, 14)
        _label(picture, name, left - 4, baseline)
    caption = "; ".join(describe(name, found) for name, found in sighting.objects.items())
    return captioned(picture, caption or "nothing seen", WHITE)


def captioned(picture: MatLike, words: str, colour: Colour) -> MatLike:
    picture = cv2.copyMakeBorder(picture, 0, CAPTION_HEIGHT, 0, 0, cv2.BORDER_CONSTANT, value=BLACK)
    _label(picture, words, 6, picture.shape[0] - 9, colour)
    return picture


def describe(name: str, found: Detection) -> str:
    turned = "" if found.rotation is None else f", turned {math.degrees(found.rotation):+.0f} deg"
    return f"{name} {found.distance:.2f} m{turned}"


def _label(picture: MatLike, words: str, left: int, baseline: int, colour: Colour = WHITE) -> None:
    (width, height), _ = cv2.getTextSize(words, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)
    cv2.rectangle(picture, (left, baseline - height - 2), (left + width + 4, baseline + 4), BLACK, cv2.FILLED)
    cv2.putText(picture, words, (left + 2, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
