"""The real firmware and vision on a simulated robot."""

from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from typing import Any, Self

import numpy as np

from firmware_bridge.emulators.faults import Faults, FaultyLink
from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.control.serial_robot import SerialRobot
from tlrl_embedded.model.choices import Where
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.backends.base import Backend, Rig
from tlrl_embedded.runs.backends.boards import emulator
from tlrl_embedded.runs.backends.rendered_scenes import RenderedScenes
from tlrl_embedded.runs.backends.wiring import Wiring
from tlrl_embedded.sim.scene import Scene


class VirtualBackend(Backend):
    """An emulated board. Each episode has a new one, so that a resumed run repeats exactly.

    With faults, one board serves the whole run, and must be recovered as a real one would.
    With a `truth`, that is the robot, under light of that `tint`; the controller still believes `profile`.
    """

    link: FaultyLink

    def __init__(
        self,
        profile: Profile,
        scene: type[Scene],
        kind: Where = "virtual",
        faults: Faults | None = None,
        truth: Profile | None = None,
        tint: tuple[float, float, float] = (1, 1, 1),
    ) -> None:
        self._profile, self._kind, self._faults = profile, kind, faults
        self._truth = truth or profile
        self._scenes = RenderedScenes(profile, scene, self._truth, tint)
        self._latencies = Latencies(in_real_time=False)
        self._powered = ExitStack()

    def __enter__(self) -> Self:
        self._switch_on(Scene(self._truth, np.random.default_rng(0)))
        return self

    def __exit__(self, *_: object) -> None:
        self._powered.close()

    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        scene = self._scenes.scene(random)
        if self._faults:
            self._wiring.carry_to(scene)
        else:
            self._switch_on(scene)
        eye = self._scenes.eye(scene, origin=self._wiring.origin)
        return nullcontext(Rig(self._robot, eye, self._wiring, scene, self._latencies))

    def health(self) -> dict[str, Any]:
        link = {"link": self._robot.statistics()} if self._faults else {}
        return {"latency_ms": self._latencies.in_milliseconds(), **link}

    def _switch_on(self, scene: Scene) -> None:
        self._powered.close()
        link = FaultyLink(emulator(self._kind), self._faults or Faults())
        self.link = self._powered.enter_context(closing(link))
        self._wiring = Wiring(link, scene)
        self._robot = self._powered.enter_context(SerialRobot(link.connect, self._profile, self._wiring))
        self.firmware = self._robot.firmware
