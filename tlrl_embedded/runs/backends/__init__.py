"""What `--on` picks: the robot, the eye and the clock behind the control loop."""

from collections.abc import Iterator
from contextlib import contextmanager

from tlrl_embedded.model.choices import EMULATED, Where
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.backends.base import Backend, Rig
from tlrl_embedded.runs.backends.continuous import ContinuousBackend
from tlrl_embedded.runs.backends.real import BenchBackend, open_hardware, open_real_eye, open_real_robot
from tlrl_embedded.runs.backends.rendered_scenes import RenderedScenes
from tlrl_embedded.runs.backends.simulated import SimBackend, TwinBackend
from tlrl_embedded.runs.backends.virtual import VirtualBackend
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.sim.scene import Scene

__all__ = [
    "Backend",
    "Rig",
    "SimBackend",
    "TwinBackend",
    "VirtualBackend",
    "open_backend",
    "open_hardware",
    "open_real_eye",
    "open_real_robot",
]


@contextmanager
def open_backend(
    on: Where, profile: Profile, scene: type[Scene], conditions: Conditions
) -> Iterator[Backend]:
    unattended = conditions.unattended
    if on == "sim":
        simulated = (TwinBackend if profile.twin.spread else SimBackend)(profile, scene)
        yield ContinuousBackend(simulated) if unattended else simulated
    elif on in EMULATED:
        with VirtualBackend(profile, scene, on, conditions.faults) as backend:
            yield ContinuousBackend(backend) if unattended else backend
    elif on == "bench":
        with open_real_robot(profile) as robot:
            yield BenchBackend(robot, RenderedScenes(profile, scene, truth=profile), continuous=unattended)
    else:
        asks = not (unattended or conditions.by_hand)
        with open_hardware(profile, conditions.reporter.get_ready if asks else None) as hardware:
            yield hardware
