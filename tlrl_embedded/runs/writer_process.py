"""Writes a robot's checkpoints from a process of its own.

A thread would not do: on a busy machine it can be put aside while it holds the interpreter's lock, and
the control loop then waits for it. To stay small, the process imports no NumPy.
"""

import ctypes
import errno
import os
import pickle
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tlrl_embedded.model.files import ZipMembers, write_zip

PR_SET_PDEATHSIG = 1


def _file_in_memory() -> int:
    """Conda's Python lacks `os.memfd_create`, having been built against an older C library."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"tlrl-checkpoint", 0)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    os.set_inheritable(descriptor, False)
    return descriptor


class WriterProcess:
    """One archive at a time, handed over in shared memory. `reserve` is a file that it keeps allocated."""

    def __init__(self, reserve: int) -> None:
        self._shared = os.fdopen(_file_in_memory(), "wb")
        files = self._shared.fileno(), reserve
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *map(str, (os.getpid(), *files))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            pass_fds=files,
            start_new_session=True,  # Ctrl-C is for the run.
        )
        assert self._process.stdin
        assert self._process.stdout
        self._orders, self._answers = self._process.stdin, self._process.stdout

    def write(self, path: Path, members: ZipMembers, previous: Path, reserved_bytes: int) -> None:
        """Returns once it is copied. Take the `result` before the next."""
        self._shared.seek(0)
        pickle.dump((path, members, previous, reserved_bytes), self._shared, protocol=5)
        self._shared.flush()
        with suppress(BrokenPipeError):  # `result` reports it.
            self._orders.write(b".")

    def done(self) -> bool:
        return bool(select.select([self._answers], [], [], 0)[0])

    def result(self) -> None:
        """Waits for the write, and raises what it raised."""
        answer = self._answers.read(1)
        if not answer:
            raise OSError(errno.ECHILD, "the process that writes checkpoints has died")
        if number := answer[0]:
            raise OSError(number, os.strerror(number))

    def close(self) -> None:
        """A write that is under way is dropped, which leaves only its draft."""
        with self._shared, self._process:
            self._process.kill()


def _serve(parent: int, shared: int, reserve: int) -> None:
    # If it outlived a run that was killed, it could write over the next.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    while os.read(sys.stdin.fileno(), 1) and os.getppid() == parent:
        path, members, previous, reserved_bytes = pickle.loads(os.pread(shared, os.fstat(shared).st_size, 0))
        number = 0
        try:
            os.posix_fallocate(reserve, 0, reserved_bytes)
            write_zip(path, members, previous)
        except OSError as error:
            number = error.errno or errno.EIO
        os.write(sys.stdout.fileno(), bytes([number]))


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
