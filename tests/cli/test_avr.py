"""The shipped image in simavr: what its pins do when a real host process fails, and how a policy fares."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

from firmware_bridge.emulators import avr
from firmware_bridge.emulators.faults import Faults
from firmware_bridge.emulators.server import Server
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.platforms.emulated import emulation
from tlrl_embedded.tasks.guidance.scene import GuidanceScene

pytestmark = pytest.mark.skipif(not avr.available() and os.environ.get("CI") != "true", reason="needs simavr")

# SIGUSR1 hangs the control loop's thread. Another thread goes on, and adds to a file to prove it.
SPIN = """
import signal, threading, time
from tlrl_embedded.toolkit import Axis, Command, Layer, Task

def hang(*_):
    threading.Thread(target=beat, daemon=True).start()
    threading.Event().wait()

def beat():
    with open("beats", "wb", buffering=0) as beats:
        while beats.write(b"."):
            time.sleep(0.01)

signal.signal(signal.SIGUSR1, hang)

class Spin(Task):
    axes, layers, actions = [Axis("x", 0, 1, bins=2)], [Layer(["x"])], ["spin"]

    def command(self, action):
        return Command(-0.15, 0.15, 0)

    def observe(self):
        return [0]

    def judge(self):
        return 0, False
"""


class Scope:
    """Serves the board a millisecond at a time, so a busy machine can slow its clock but never skip it."""

    def __init__(self, server, link, wiring):
        self.server, self.link, self.wiring = server, link, wiring

    def step(self):
        due = time.monotonic() + 0.001
        self.server.exchange()
        self.wiring.wait_until(self.wiring.now() + 0.001)
        time.sleep(max(0, due - time.monotonic()))
        return any(self.link.duty)

    def until(self, condition):
        """Whether a motor was on, for each millisecond."""
        deadline, trace = time.monotonic() + 60, []
        while not condition(trace):
            assert time.monotonic() < deadline
            trace.append(self.step())
        return trace


@pytest.mark.parametrize("failure", ["killed", "frozen", "unplugged", "hung"])
def test_the_motors_stop_within_250_ms_and_stay_stopped(spawn, write_video, failure):
    write_video("camera.avi", 300)
    Path("spin.py").write_text(SPIN)
    link, wiring = emulation("avr", GuidanceScene, Profile(), Faults(), lifted=True)
    with Server(link) as server:
        scope = Scope(server, link, wiring)
        Path("robot.toml").write_text(
            f'board.port = "{server.path}"\ncamera.source = "camera.avi"\nsafety.max_age = 1'
        )
        host = spawn("train spin.py:Spin --method random --on hardware --robot robot.toml --yes --out run")
        scope.until(lambda trace: trace[-100:] == [True] * 100)

        if failure == "unplugged":
            link.unplug(0.3)
        elif failure == "hung":
            host.send_signal(signal.SIGUSR1)
        else:
            host.send_signal(signal.SIGKILL if failure == "killed" else signal.SIGSTOP)
            os.waitid(os.P_PID, host.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        trace = scope.until(lambda trace: len(trace) == 400)
        print(f"{failure}: the motors stopped after {trace.index(False)} ms")
        assert trace[100]
        assert not any(trace[250:])

        if failure == "hung":
            assert host.poll() is None
            assert len(Path("beats").read_bytes()) > 5
        elif failure != "killed":
            host.send_signal(signal.SIGCONT)
            assert not any(scope.until(lambda _: host.poll() is not None))
            assert host.returncode == 1


def test_a_simulated_policy_succeeds_on_the_image(tlrl):
    tlrl("train guidance --out run")
    output = tlrl("run run/policy.npz --on avr --episodes 1 --json").stdout
    assert json.loads(output)["success_rate"] == 1
