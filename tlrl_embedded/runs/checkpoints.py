"""Saves a run while it learns. The learning thread takes snapshots, and another one writes them."""

import errno
import os
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from tlrl_embedded.runs.folder import RunFolder, Snapshot
from tlrl_embedded.runs.policy import Policy

# A robot keeps to the longer interval, which spares its SD card.
SHORTEST_SECONDS, LONGEST_SECONDS = 2.0, 10.0
# A robot stops if a write takes longer, so that no more than 25 s of learning are ever unsaved.
STALLED_SECONDS = 15.0
# For the curve, the summary, and what is learned before the next snapshot.
SPARE_BYTES = 2**19


class Checkpoints:
    """Holds back room on the disk for the last save, so a full disk ends the run and costs it nothing."""

    def __init__(self, folder: RunFolder, policies: Sequence[Policy], in_real_time: bool = False) -> None:
        self._folder = folder
        self._policies = policies
        self.in_real_time = in_real_time
        self._interval = LONGEST_SECONDS if self.in_real_time else SHORTEST_SECONDS
        self._writer = ThreadPoolExecutor(1, "checkpoints")
        self._writing: Future[None] | None = None
        self._taken_at = self._saved_at = time.monotonic()
        self._all_saved = False

    def __enter__(self) -> Self:
        self._folder.prepare()
        # It has no name, so its room is freed however the process ends.
        self._reserve = tempfile.TemporaryFile(dir=self._folder.path, prefix=".tlrl-", suffix=".tmp")
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.shutdown()
        self._reserve.close()

    def begin(self, firmware: str | None, fresh: bool) -> None:
        """The first checkpoint, before anything moves."""
        snapshot = self._snapshot()
        try:
            self._reserve_for(snapshot)
            self._folder.begin(self._policies[0].config, firmware, snapshot, fresh)
        except OSError as error:
            raise self._explained(error, "The run has not started") from error
        self._all_saved = self.in_real_time

    def resting(self) -> None:
        """Between episodes. A robot waits for the disk here, since a person may now switch it off."""
        if not self.in_real_time:
            self.offer()
            return
        self._collect()
        self._start_writing()
        self._collect()
        self._all_saved = True

    def offer(self) -> None:
        """Takes a snapshot if one is due, and never waits. Raises if the last could not be written."""
        now = time.monotonic()
        if self._all_saved:  # Nothing was learned during the rest, however long it was.
            self._taken_at = self._saved_at = now
            self._all_saved = False
        if self._writing is None or self._writing.done():
            self._collect()
            if now - self._taken_at >= self._interval:
                self._start_writing()
        elif self.in_real_time and now - self._taken_at > STALLED_SECONDS:
            message = f"the disk has saved nothing for {STALLED_SECONDS:g} s, so the robot has stopped"
            raise OSError(errno.ETIMEDOUT, message, str(self._folder.path))

    def finish(self) -> None:
        """Saves all that has been learned, in the room that was held back for it."""
        self._writer.shutdown()
        self._reserve.close()
        try:
            self._folder.save(self._snapshot())
        except OSError as error:
            lost = 0.0 if self._all_saved else time.monotonic() - self._saved_at
            raise self._explained(error, f"The last {lost:.0f} s of learning are not saved") from error

    def _snapshot(self) -> Snapshot:
        self._taken_at = time.monotonic()
        return {policy.seed: policy.to_archive() for policy in self._policies}

    def _start_writing(self) -> None:
        self._writing = self._writer.submit(self._write, self._snapshot())

    def _write(self, snapshot: Snapshot) -> None:
        self._reserve_for(snapshot)
        self._folder.save(snapshot)
        self._saved_at = self._taken_at
        if not self.in_real_time:
            # A long run's files take longer to write: keep that to a twentieth of the time, if possible.
            self._interval = min(
                max(SHORTEST_SECONDS, 20 * (time.monotonic() - self._taken_at)), LONGEST_SECONDS
            )

    def _collect(self) -> None:
        writing, self._writing = self._writing, None
        try:
            if writing is not None:
                writing.result()
        except OSError as error:
            # If `finish` fails too, its message replaces this one.
            raise self._explained(error, "The run has stopped, and all that it learned is saved") from error

    def _reserve_for(self, snapshot: Snapshot) -> None:
        """Room for the policies uncompressed, and as much again for the table."""
        size = sum(array.nbytes for archive in snapshot.values() for array in archive.arrays.values())
        os.posix_fallocate(self._reserve.fileno(), 0, 2 * size + SPARE_BYTES)

    def _explained(self, error: OSError, outcome: str) -> OSError:
        advice = "; make room, then go on" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        message = f"{error.strerror or error}. {outcome}{advice}"
        return OSError(error.errno, message, error.filename or str(self._folder.path))
