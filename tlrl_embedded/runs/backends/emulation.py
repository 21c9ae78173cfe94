"""An emulated board on a simulated robot, to be served on a pty."""

import numpy as np

from firmware_bridge.emulators.faults import Faults, FaultyLink
from tlrl_embedded.model.choices import Part, Where
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.backends.boards import emulator
from tlrl_embedded.runs.backends.wiring import Wiring
from tlrl_embedded.sim.breakage import Breakage
from tlrl_embedded.sim.guidance import GuidanceScene


def emulation(
    kind: Where, profile: Profile, faults: Faults, lifted: bool, broken: Part | None = None
) -> tuple[FaultyLink, Wiring]:
    """The board's encoders and IR sensors answer as a real one's would, while its Wiring is waited on."""
    if profile.board.protocol != "tlrl":
        raise ValueError(
            f"the emulated boards do not speak {profile.board.protocol}; leave out board.protocol"
        )
    if broken == "camera":
        raise ValueError("an emulated board has no camera to break; give --break camera to `train` or `run`")
    link = FaultyLink(emulator(kind), faults)
    scene = GuidanceScene(profile, np.random.default_rng(faults.seed))
    if broken:
        scene.world.inflict(Breakage(broken))
    return link, Wiring(link, scene, lifted)
