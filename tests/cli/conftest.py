import csv
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from firmware_bridge.emulators.faults import Faults
from firmware_bridge.emulators.server import Server
from tlrl_embedded.cli.main import tlrl as command
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.platforms.emulated import emulation
from tlrl_embedded.tasks.guidance.scene import GuidanceScene

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)


@pytest.fixture(scope="session")
def tlrl():
    """Runs a command line in this process, and checks its exit status."""

    def invoke(line, *more, status=0):
        result = CliRunner().invoke(command, [*line.split(), *map(str, more)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def refused(tlrl):
    """The one line that explains why a command line is bad input."""

    def invoke(line, *more):
        result = tlrl(line, *more, status=2)
        lines = result.stderr.splitlines()
        assert not result.stdout
        assert len(lines) == 1 or lines[0].startswith("Usage:")
        assert lines[-1].startswith("Error: ")
        return lines[-1]

    return invoke


@pytest.fixture
def spawn():
    """Starts a command line as a terminal would: in a process group of its own, with Ctrl-C enabled."""
    processes = []

    def start(line, *more, python=("-m", "tlrl_embedded")):
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(
            [sys.executable, *python, *line.split(), *map(str, more)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        signal.signal(signal.SIGINT, before)
        processes.append(process)
        return process

    yield start
    for process in processes:
        if not process.stderr.closed:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


@pytest.fixture
def port():
    """An emulated board on a pty, with its wheels in the air."""
    link, wiring = emulation("virtual", GuidanceScene, Profile(), Faults(), lifted=True)
    done = threading.Event()
    with Server(link) as server:
        serving = threading.Thread(target=server.serve, args=(wiring.wait_until, done.is_set))
        serving.start()
        yield server.path
        done.set()
        serving.join()


class Bench(Server):
    """Watches the motor pins just before and just after the board takes the host's bytes."""

    def __init__(self):
        self.link, self.wiring = emulation("virtual", GuidanceScene, Profile(), Faults(), lifted=False)
        super().__init__(self.link)
        self.turning = False
        self.stops = []

    def exchange(self):
        self._watch("board")
        super().exchange()
        self._watch("host")

    def _watch(self, cause):
        turning = any(self.link.duty)
        if self.turning and not turning:
            self.stops.append(cause)
        self.turning = turning


@pytest.fixture
def bench(write_video):
    write_video("camera.avi", 300)
    done = threading.Event()
    with Bench() as bench:
        Path("robot.toml").write_text(
            f'board.port = "{bench.path}"\ncamera.source = "camera.avi"\n'
            "safety = {command_timeout = 0.25, max_age = 1}"
        )
        thread = threading.Thread(target=bench.serve, args=(bench.wiring.wait_until, done.is_set))
        thread.start()
        yield bench
        done.set()
        thread.join()


@pytest.fixture(scope="session")
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


@pytest.fixture(scope="session")
def rows():
    return lambda folder: list(csv.DictReader(Path(folder, "episodes.csv").read_text().splitlines()))


@pytest.fixture(scope="session")
def contents():
    """All that a policy file holds, read with NumPy alone."""

    def read(path):
        with np.load(path) as file:
            return {name: file[name].tobytes() for name in file}

    return read


@pytest.fixture(scope="session")
def trained(tlrl, tmp_path_factory):
    """The folder of a short run. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("trained")
    tlrl("train guidance --method two-layer --episodes 12 --seed 4 --out", folder)
    return folder


@pytest.fixture(scope="session")
def collar():
    """A frame with a yellow and green collar, whose middle is a quarter of the way across."""
    frame = np.full((240, 320, 3), 150, np.uint8)
    frame[120:150, 56:80] = 0, 210, 230
    frame[120:150, 80:104] = 20, 200, 0
    return frame


@pytest.fixture(scope="session")
def write_video(collar):
    def write(path, frames, frozen=False):
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, (320, 240))
        for number in range(frames):
            frame = collar.copy()
            # A live camera never repeats a frame exactly.
            frame[:8, :8] -= 0 if frozen else 20 * (number % 2)
            writer.write(frame)
        writer.release()

    return write
