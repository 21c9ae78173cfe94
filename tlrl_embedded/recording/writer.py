"""Writes one MCAP file, so that all that was flushed survives whatever comes next."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mcap.writer import Writer

from tlrl_embedded.model.files import PRIVATE
from tlrl_embedded.recording.messages import FORMAT, MESSAGES, VERSION, About, Message, schema_of

CHUNK_BYTES = 2**20
# Upper bounds on what MCAP adds: for a message and its index, for a chunk in the summary, and at the end.
MESSAGE_OVERHEAD, CHUNK_OVERHEAD, ENDING = 64, 256, 2**14


class Attachment(NamedTuple):
    name: str
    data: bytes


class RecordingWriter:
    def __init__(self, folder: Path, about: About, policy: Attachment | None) -> None:
        self.path, self._file = _create_next(folder)
        self._mcap = mcap = Writer(self._file, chunk_size=CHUNK_BYTES)
        self._summary, self._pending = ENDING, 0
        mcap.start()
        mcap.add_metadata(FORMAT, {"version": str(VERSION), "about": about.model_dump_json()})
        if policy is not None:
            now = time.time_ns()
            mcap.add_attachment(now, now, policy.name, "application/octet-stream", policy.data)
        self._channels: dict[type[Message], int] = {}
        for kind in MESSAGES:
            schema = mcap.register_schema(
                kind.schema_name, "jsonschema", json.dumps(schema_of(kind)).encode()
            )
            self._channels[kind] = mcap.register_channel(kind.topic, "json", schema)
        self.written = self._file.tell()

    @property
    def size(self) -> int:
        """The most that the file would take if it were finished now."""
        return self.written + self._pending + self._summary

    def add(self, kind: type[Message], data: bytes, nanoseconds: int) -> None:
        self._mcap.add_message(self._channels[kind], nanoseconds, data, nanoseconds)
        self._pending += len(data) + MESSAGE_OVERHEAD
        if self._pending > CHUNK_BYTES:
            self._end_chunk()

    def sync(self) -> None:
        if self._pending:
            self._end_chunk()
            os.fsync(self._file.fileno())

    def finish(self) -> None:
        with self._file:
            self._mcap.finish()  # type: ignore[no-untyped-call]
            self._file.flush()
            os.fsync(self._file.fileno())

    def abandon(self) -> None:
        """After a failed write, which leaves a file that was cut short."""
        self._file.close()

    def _end_chunk(self) -> None:
        self._mcap.flush()  # type: ignore[no-untyped-call]
        self.written, self._pending = self._file.tell(), 0
        self._summary += CHUNK_OVERHEAD


def _create_next(folder: Path) -> tuple[Path, BinaryIO]:
    """Numbered, not dated: a robot with no network may boot with the same date each time."""
    numbers = [int(path.stem) for path in folder.glob("*.mcap") if path.stem.isdecimal()]
    number = max(numbers, default=0)
    while True:
        number += 1
        path = folder / f"{number:04}.mcap"
        with suppress(FileExistsError):
            return path, open(path, "xb", opener=lambda name, flags: os.open(name, flags, PRIVATE))
