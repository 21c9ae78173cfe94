"""Runs `tlrl` and a stand-in robot as processes of their own, for the other benchmarks."""

import math
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import tomlkit

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.renderer import Renderer

TLRL = sys.executable, "-m", "tlrl_embedded"


@contextmanager
def running(*command: str) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def emulated_port() -> Iterator[str]:
    """A board with its wheels in the air."""
    with running(*TLRL, "emulate", "--wheels-up") as board:
        yield board.stdout.readline().strip()


@contextmanager
def every_core_busy(loops_each: int = 1) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(loops_each * os.cpu_count()):
            stack.enter_context(running(sys.executable, "-c", "while True: pass"))
        yield


@contextmanager
def stand_in_robot(folder: Path, seconds: float) -> Iterator[Path]:
    """A robot.toml for `--on hardware`: a board on a pty, and for a camera a video of all four markers."""
    profile, video, file = Profile(), folder / "camera.avi", folder / "robot.toml"
    camera, renderer = profile.camera, Renderer(profile)
    writer = cv2.VideoWriter(
        str(video), cv2.VideoWriter.fourcc(*"MJPG"), camera.rate, (camera.width, camera.height)
    )
    for frame in range(round(seconds * camera.rate)):
        writer.write(
            renderer.draw((0, -0.3, math.pi / 2 + 0.1 * math.sin(frame / 20)), (0.05, 0, frame / 50))
        )
    writer.release()
    with emulated_port() as port:
        file.write_text(tomlkit.dumps({"board": {"port": port}, "camera": {"source": str(video)}}))
        yield file
