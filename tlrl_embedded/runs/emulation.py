"""Serves the virtual board on a pty, in real time."""

from collections.abc import Callable

import numpy as np

from firmware_bridge.emulators.pty import Pty
from firmware_bridge.emulators.virtual_board import VirtualBoard
from tlrl_embedded.control.clock import RealClock
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.wiring import Wiring
from tlrl_embedded.sim.guidance import GuidanceScene

SERVE_PERIOD = 0.002


class Emulation:
    """The board drives a simulated robot, so its encoders and IR sensors answer as a real one's would."""

    def __init__(self, profile: Profile, seed: int = 0) -> None:
        self.board = VirtualBoard()
        self.scene = GuidanceScene(profile, np.random.default_rng(seed))
        self._wiring = Wiring(self.board, self.scene)

    def serve(self, pty: Pty, stopped: Callable[[], bool] = lambda: False) -> None:
        clock = RealClock()
        origin = clock.now() - self._wiring.now()
        while not stopped():
            self._wiring.wait_until(clock.now() - origin)
            self.board.write(pty.read())
            pty.write(self.board.read())
            clock.wait_until(clock.now() + SERVE_PERIOD)
