"""Saves a run while it learns. The learning thread only takes snapshots; the writing is done elsewhere."""

import errno
import os
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any, Self

from tlrl_embedded.control.callback import Callback
from tlrl_embedded.learning.archive import zip_members
from tlrl_embedded.runs.folder import RunFolder, Snapshot
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.workers import interrupt_postponed
from tlrl_embedded.runs.writer_process import WriterProcess

# A robot keeps to the longer interval, which spares its SD card.
SHORTEST_SECONDS, LONGEST_SECONDS = 2.0, 10.0
# A robot stops if a write takes longer, so that no more than 25 s of learning are ever unsaved.
STALLED_SECONDS = 15.0
# For the curve, the summary, and what is learned before the next snapshot.
SPARE_BYTES = 2**19


class Checkpoints(Callback):
    """Saves between episodes, from where a simulated run repeats exactly.

    It holds back room on the disk for the last save, so a full disk ends the run and costs it nothing.
    """

    def __init__(self, folder: RunFolder, policies: Sequence[Policy]) -> None:
        self._folder = folder
        self._policies = policies
        self._interval = SHORTEST_SECONDS
        self._writing: Future[None] | WriterProcess | None = None
        self._taken_at = self._saved_at = time.monotonic()
        self._held = ExitStack()

    def __enter__(self) -> Self:
        self._folder.prepare()
        # It has no name, so its room is freed however the process ends.
        self._reserve = self._held.enter_context(tempfile.TemporaryFile(dir=self._folder.path)).fileno()
        self._thread = self._held.enter_context(ThreadPoolExecutor(1, "checkpoints"))
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def begin(self, versions: Mapping[str, str], fresh: bool) -> None:
        """The first checkpoint, before anything moves."""
        snapshot = self._snapshot()
        try:
            os.posix_fallocate(self._reserve, 0, _room_for(snapshot))
            with interrupt_postponed():
                self._folder.begin(self._policies[0].config, versions, snapshot, fresh)
        except OSError as error:
            raise self._explained(error, "The run has not started") from error

    def between_episodes(self) -> None:
        """Raises if the last checkpoint could not be written."""
        if self._is_due():
            self._writing = self._thread.submit(self._write, self._snapshot())

    def finish(self, health: Mapping[str, Any]) -> None:
        """Saves all that has been learned, in the room that was held back for it."""
        try:
            self._folder.boot_permit.withdraw()
        finally:
            self._save_last()
        if health:
            self._folder.save_health(health)

    def _save_last(self) -> None:
        self._held.close()
        try:
            self._folder.prepare()
            self._folder.save(self._snapshot())
        except OSError as error:
            lost = time.monotonic() - self._saved_at
            raise self._explained(error, f"Up to {lost:.0f} s of learning are not saved") from error

    def _is_due(self) -> bool:
        if self._writing and self._writing.done():
            self._collect()
        return not self._writing and time.monotonic() - self._taken_at >= self._interval

    def _snapshot(self) -> Snapshot:
        self._taken_at = time.monotonic()
        return {policy.seed: policy.to_archive() for policy in self._policies}

    def _write(self, snapshot: Snapshot) -> None:
        os.posix_fallocate(self._reserve, 0, _room_for(snapshot))
        self._folder.save(snapshot)
        # A long run's files take longer to write: keep that to a twentieth of the time, if possible.
        self._interval = min(max(SHORTEST_SECONDS, 20 * (time.monotonic() - self._taken_at)), LONGEST_SECONDS)

    def _collect(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            try:
                writing.result()
            except OSError as error:
                # If `finish` fails too, its message replaces this one.
                raise self._explained(
                    error, "The run has stopped, and all that it learned is saved"
                ) from error
            self._saved_at = self._taken_at

    def _explained(self, error: OSError, outcome: str) -> OSError:
        advice = "; make room, then go on" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        message = f"{error.strerror or error}. {outcome}{advice}"
        return OSError(error.errno, message, error.filename or str(self._folder.path))


class RobotCheckpoints(Checkpoints):
    """For one seed in real time, whose episodes are long and cannot be repeated: it saves during them too."""

    def __enter__(self) -> Self:
        super().__enter__()
        self._writer_process = self._held.enter_context(closing(WriterProcess(self._reserve)))
        self._all_saved = True
        return self

    def between_episodes(self) -> None:
        """The motors are off. It waits for the disk, since a person may now switch the robot off."""
        self._collect()
        self._writing = self._thread.submit(self._write, self._snapshot())
        self._collect()
        self._all_saved = True

    def on_idle(self) -> None:
        """It never waits, and raises if the disk has failed or stalled."""
        if self._all_saved:  # However long the robot has rested, it learned nothing meanwhile.
            self._taken_at = self._saved_at = time.monotonic()
            self._interval, self._all_saved = LONGEST_SECONDS, False
        if self._is_due():
            snapshot = self._snapshot()
            [archive] = snapshot.values()
            self._writer_process.write(
                self._folder.policy, zip_members(archive), self._folder.previous, _room_for(snapshot)
            )
            self._writing = self._writer_process
        elif self._writing and time.monotonic() - self._taken_at > STALLED_SECONDS:
            message = f"the disk has saved nothing for {STALLED_SECONDS:g} s, so the robot has stopped"
            raise OSError(errno.ETIMEDOUT, message, str(self._folder.path))


def _room_for(snapshot: Snapshot) -> int:
    """The policies uncompressed, and as much again for the table."""
    size = sum(array.nbytes for archive in snapshot.values() for array in archive.arrays.values())
    return 2 * size + SPARE_BYTES
