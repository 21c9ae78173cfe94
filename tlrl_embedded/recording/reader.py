"""Reads a recording from its start, a chunk at a time, so that it needs neither an index nor an end."""

import base64
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile, McapError
from mcap.opcode import Opcode
from mcap.records import Attachment, Channel, Chunk, Metadata
from mcap.records import Message as Record
from mcap.stream_reader import CRCValidationError, breakup_chunk
from mcap.writer import MCAP0_MAGIC
from numpy.typing import NDArray
from pydantic import ValidationError

from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.recording.messages import (
    FORMAT,
    MAX_MESSAGE_BYTES,
    MAX_PIXELS,
    MAX_POLICY_BYTES,
    MESSAGES,
    VERSION,
    About,
    DecisionMessage,
    ImageMessage,
    Message,
    ReadingPart,
    TickMessage,
)
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.rule_policy import load_policy
from tlrl_embedded.tasks.config import parse_config
from tlrl_embedded.tasks.world_file import MAX_STORED

MAX_CHUNK_BYTES, MAX_COMPRESSION = 2 * MAX_MESSAGE_BYTES, 5000
MAX_TEXT_BYTES = 2**18
"""For all but a frame: parsed JSON takes many times the room of its text."""
_PREFIX = struct.Struct("<BQ")
_LIMITS = {
    Opcode.CHUNK: MAX_CHUNK_BYTES,
    Opcode.ATTACHMENT: MAX_POLICY_BYTES + 1024,
    Opcode.METADATA: MAX_TEXT_BYTES + 2 * MAX_STORED,
}
_KNOWN = {*_LIMITS, Opcode.HEADER, Opcode.MESSAGE_INDEX, Opcode.SCHEMA, Opcode.CHANNEL}


class Recording:
    """Opening it runs no code, whatever its config names."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_file():  # It is read more than once.
            raise ValueError(f"{path} is not a recording: it is a folder, a pipe or a device")
        self.path = path
        self.cut_short = False
        """Whether the file lacks its end. Known once its messages have been read."""
        records = self._records()
        with self._blamed():
            next(records, None)
            opcode, body = next(records, (None, None))
            metadata = Metadata.read(body) if opcode == Opcode.METADATA and body else None
        if metadata is None and self.cut_short:
            raise ValueError(f"{path} was cut short before it held anything")
        if metadata is None or metadata.name != FORMAT:
            raise ValueError(f"{path} is an MCAP file that tlrl did not record")
        if (version := metadata.metadata.get("version")) != str(VERSION):
            raise ValueError(f"{path} has format {version!r:.20} and this tlrl reads {VERSION}; upgrade it")
        with self._blamed():
            self.about = About.model_validate_json(metadata.metadata.get("about", ""))
            self.config = parse_config(self.about.config, "its settings")
            self.predictor = Predictor(self.about.predictor)
            if self.config.robot is None:
                raise ValueError("its task has no robot")
            self.profile = self.config.robot

    def check_task(self, axes: Sequence[str], actions: Sequence[str]) -> None:
        for kind, ours, theirs in ("axes", self.about.axes, axes), ("actions", self.about.actions, actions):
            if ours != list(theirs):
                raise ValueError(
                    f"{self.path} has the {kind} {', '.join(ours)}; the task has {', '.join(theirs)}"
                )

    def policy(self) -> Policy | None:
        """As it was when the run began."""
        with self._blamed():
            for opcode, body in self._records():
                if opcode == Opcode.ATTACHMENT:
                    attachment = Attachment.read(body)
                    with TemporaryDirectory() as folder:
                        name = "policy.json" if attachment.name.endswith(".json") else "policy.npz"
                        Path(folder, name).write_bytes(attachment.data)
                        return load_policy(Path(folder, name))
                if opcode == Opcode.CHUNK:
                    break
        return None

    def messages(self, *kinds: type[Message]) -> Iterator[Message]:
        """Those of these kinds, in the order of their writing."""
        wanted = {kind.topic: kind for kind in kinds or MESSAGES}
        channels: dict[int, type[Message] | None] = {}
        with self._blamed():
            for record in self._unpacked():
                if isinstance(record, Channel):
                    channels[record.id] = wanted.get(record.topic)
                elif isinstance(record, Record) and (kind := channels.get(record.channel_id)):
                    if len(record.data) > (MAX_MESSAGE_BYTES if kind is ImageMessage else MAX_TEXT_BYTES):
                        raise ValueError(f"a message on {kind.topic} is too large")
                    yield self._checked(kind.model_validate_json(record.data))

    def frame(self, image: ImageMessage) -> NDArray[Any]:
        """In BGR."""
        from PIL.JpegImagePlugin import JpegImageFile

        with self._blamed():
            try:
                picture = JpegImageFile(BytesIO(base64.b64decode(image.data)))
                if picture.width * picture.height > MAX_PIXELS:
                    raise ValueError(f"a frame of {picture.width} x {picture.height} is too large")
                return np.ascontiguousarray(np.asarray(picture.convert("RGB"))[..., ::-1])
            except (OSError, SyntaxError) as error:
                raise ValueError(f"a frame is no JPEG: {error}") from error

    def _checked(self, message: Message) -> Message:
        if isinstance(message, TickMessage) and not self._fits(message.reading):
            raise ValueError("a reading does not fit its profile's range sensors")
        if isinstance(message, DecisionMessage) and (
            len(message.observation) != len(self.about.axes)
            or (message.action or 0) >= len(self.about.actions)
        ):
            raise ValueError("a decision does not fit its axes and actions")
        return message

    def _fits(self, reading: ReadingPart) -> bool:
        sensors = self.profile.sensors
        return len(reading.ir) == len(self.profile.ir.angles_deg) and all(
            scan.name in sensors and len(scan.ranges) == sensors[scan.name].rays
            for scan in reading.scans or ()
        )

    def _unpacked(self) -> Iterator[object]:
        for opcode, body in self._records():
            if opcode == Opcode.CHUNK:
                try:
                    records = _records_in(Chunk.read(body))
                except (EndOfFile, CRCValidationError, zstandard.ZstdError):  # A power cut tears a chunk.
                    self.cut_short = True
                    return
                yield from records

    def _records(self) -> Iterator[tuple[int, ReadDataStream]]:
        """Each is read whole before it is parsed, so no length inside it can ask for more memory."""
        with self.path.open("rb") as file:
            if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
                raise _ForeignError
            while len(prefix := file.read(_PREFIX.size)) == _PREFIX.size:
                opcode, length = _PREFIX.unpack(prefix)
                if opcode in (Opcode.DATA_END, Opcode.MESSAGE):
                    return
                if opcode not in _KNOWN:
                    break
                if length > _LIMITS.get(opcode, MAX_TEXT_BYTES):
                    raise ValueError(f"a record of {length:,} bytes is too large")
                if len(body := file.read(length)) < length:
                    break
                yield opcode, ReadDataStream(BytesIO(body))
        self.cut_short = True

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except _ForeignError:
            raise ValueError(f"{self.path} is not a recording: it is no MCAP file") from None
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, [error.title, *fault["loc"]]))
            raise ValueError(f"{self.path} is damaged: {place}: {fault['msg']}") from error
        except (ValueError, McapError, OverflowError, struct.error) as error:
            raise ValueError(f"{self.path} is damaged: {str(error) or 'a record ends early'}") from error


def _records_in(chunk: Chunk) -> Sequence[object]:
    # The decompressor believes the size in its own header, not the chunk's.
    size = zstandard.frame_content_size(chunk.data)
    if chunk.uncompressed_size > min(MAX_CHUNK_BYTES, MAX_COMPRESSION * len(chunk.data)):
        raise ValueError(f"a chunk would unpack to {chunk.uncompressed_size:,} bytes")
    if chunk.compression != "zstd" or size > chunk.uncompressed_size:
        raise ValueError("a chunk is not what its header says")
    return breakup_chunk(chunk, validate_crc=True)


class _ForeignError(Exception):
    pass
