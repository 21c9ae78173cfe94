"""Turns a recorder's events into messages, within the budget. All of it is off the control thread."""

import base64
import shutil
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import cv2
from numpy.typing import NDArray

from tlrl_embedded.control.callback import Decision
from tlrl_embedded.control.loop import Tick
from tlrl_embedded.learning.history import Result
from tlrl_embedded.recording.messages import (
    MAX_MESSAGE_BYTES,
    MAX_PIXELS,
    AnnotationsMessage,
    DecisionMessage,
    EpisodeMessage,
    ImageMessage,
    Message,
    Point,
    SightingPart,
    Text,
    TickMessage,
    Time,
)
from tlrl_embedded.recording.writer import RecordingWriter
from tlrl_embedded.vision.annotation import describe

MB = 10**6
FRAMES_SHARE = 0.8
RESERVE = 500 * MB
"""Always left free on the disk, for checkpoints. Frames leave twice as much."""


class Budget:
    """Frames stop first, since the far smaller ticks and decisions are enough to replay and to learn."""

    def __init__(self, folder: Path, megabytes: float) -> None:
        self._folder, self._limit = folder, megabytes * MB
        self._earlier = sum(path.stat().st_size for path in folder.glob("*.mcap"))
        self.look_at_disk(0)

    def look_at_disk(self, written: int) -> None:
        self._disk = written + shutil.disk_usage(self._folder).free

    def refusal(self, size: int, frames: bool = False) -> str:
        """Why the new recording cannot grow to `size` bytes. Empty if it can."""
        if self._disk - size < RESERVE * (2 if frames else 1):
            return "the disk is nearly full"
        if self._earlier + size > self._limit * (FRAMES_SHARE if frames else 1):
            return (
                f"{self._folder} is {'near' if frames else 'at'} its budget of {self._limit / MB:g} MB; "
                "move recordings away, or raise `record_mb=`"
            )
        return ""


# Markers are found by their colours, so these keep their full resolution.
JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 85),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)
SYNC_SECONDS = 1.0
BILLION = 10**9


class Ending(NamedTuple):
    result: Result
    fault: str | None


class Entry(NamedTuple):
    episode: int
    serial: int
    step: int
    event: Tick | Decision | Ending


class OutOfRoomError(Exception):
    pass


class Encoder:
    def __init__(self, writer: RecordingWriter, budget: Budget, warn: Callable[[str], None]) -> None:
        self.writer, self._budget, self._warn = writer, budget, warn
        self.kept: Counter[type[Message]] = Counter()
        self._filming = True
        self._stamp, self._time = time.time_ns(), float("inf")
        self._sync_at = 0.0

    def write(self, entry: Entry) -> None:
        episode, serial, step, event = entry
        if isinstance(event, Ending):
            self._add(EpisodeMessage(episode=episode, **event.result._asdict(), fault=event.fault))
            return
        self._advance(event.time)
        fields = event._asdict() | {"episode": episode, "serial": serial, "step": step}
        if isinstance(event, Decision):
            self._add(DecisionMessage.model_validate(fields | {"observation": list(event.observation)}))
            return
        if event.frame is not None and self._filming:
            self._film(event.frame, event)
        self._add(TickMessage.model_validate(fields | {"sighting": SightingPart.of(event.sighting)}))

    def sync_if_due(self) -> None:
        if time.monotonic() >= self._sync_at:
            self.writer.sync()
            self._budget.look_at_disk(self.writer.written)
            self._sync_at = time.monotonic() + SYNC_SECONDS

    def _advance(self, now: float) -> None:
        """A simulated clock starts again with each episode, and the file's time must not."""
        self._stamp += round((now - self._time) * BILLION) if now >= self._time else BILLION // 1000
        self._time = now

    def _film(self, frame: NDArray[Any], tick: Tick) -> None:
        height, width = frame.shape[:2]
        stamp = Time(sec=self._stamp // BILLION, nsec=self._stamp % BILLION)
        data = base64.b64encode(cv2.imencode(".jpg", frame, JPEG)[1].data).decode()
        refusal = self._budget.refusal(self.writer.size + len(data), frames=True)
        if len(data) > MAX_MESSAGE_BYTES - 1000 or height * width > MAX_PIXELS:
            refusal = "they are too large"
        if refusal:
            self._filming = False
            self._warn(f"Recording goes on without frames: {refusal}")
            return
        texts = [
            Text(
                timestamp=stamp,
                position=Point(x=found.x * width, y=row * height / 16),
                text=f"| {describe(name, found)}",
                font_size=height / 24,
            )
            for row, (name, found) in enumerate(tick.sighting.objects.items(), start=1)
        ]
        self._add(AnnotationsMessage(texts=texts))
        self._add(ImageMessage(timestamp=stamp, data=data))

    def _add(self, message: Message) -> None:
        data = message.model_dump_json(exclude_none=True).encode()
        if refusal := self._budget.refusal(self.writer.size + len(data)):
            raise OutOfRoomError(refusal)
        self.writer.add(type(message), data, self._stamp)
        self.kept[type(message)] += 1
