"""Times this computer's control loop, for `tlrl bench`. The board is emulated, so nothing moves."""

import resource
import sys
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from tlrl_embedded.control.real_time import RealTime
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock
from tlrl_embedded.platforms.emulated import VirtualPlatform
from tlrl_embedded.runs.health import describe_timing
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance
from tlrl_embedded.sim.rendered_eye import RenderedEye
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks import SHOWCASE
from tlrl_embedded.tasks.config import MAX_EPISODES, parse_config
from tlrl_embedded.tasks.environment import RobotEnvironment
from tlrl_embedded.tasks.profile_file import FullProfile

# Planning takes its full time only once there are moves to replay.
PRACTICE_EPISODES = 6
EPISODE_SECONDS = 10.0


def describe_speed(speed: dict[str, Any]) -> str:
    camera, sustained = speed["camera"], speed["sustained_rate"]
    verdict = (
        f"That is {sustained / camera['rate']:.1f} times your camera.rate of {camera['rate']:g}."
        if sustained >= camera["rate"]
        else f"That is less than your camera.rate of {camera['rate']:g}: lower it, or the frame's size."
    )
    return "\n".join(
        [
            *describe_timing(speed),
            f"Peak memory: {speed['peak_memory_mb']} MB",
            f"From a {camera['width']}x{camera['height']} frame to the command's bytes: "
            f"{speed['latency_ms']['respond']['p99']:.2f} ms at p99.",
            f"While it learns, this computer sustains {sustained:,} ticks a second. {verdict}",
        ]
    )


def measure_speed(profile: FullProfile, seconds: float) -> dict[str, Any]:
    """Learn a task by its default method for about `seconds`, and report on the ticks, as JSON."""
    (policy,) = start_anew(
        parse_config({"task": SHOWCASE, "robot": profile, "episodes": PRACTICE_EPISODES}, "bench")
    )
    with policy.config.open(policy.predictor) as simulator:
        advance(policy, simulator, seconds)
    assert isinstance(simulator, RobotEnvironment)
    policy.config = policy.config.model_copy(update={"episodes": MAX_EPISODES})
    task = simulator.task
    with _TimedPlatform(profile, task.scene or Scene) as platform:
        advance(
            policy,
            RobotEnvironment(
                task,
                platform,
                simulator.predictor,
                time_limit=EPISODE_SECONDS,
                adapter=type(simulator.adapter),
            ),
            seconds,
        )
        health = platform.health()
    camera = profile.camera
    return {
        "camera": {"width": camera.width, "height": camera.height, "rate": camera.rate},
        "sustained_rate": int(1000 / health["latency_ms"]["tick"]["p99"]),
        "peak_memory_mb": round(_peak_bytes() / 1e6),
        **health,
    }


class _TimedPlatform(VirtualPlatform):
    """Ticks as on a robot: in real-time conditions, after a sleep, and with a frame that is already there."""

    def __init__(self, profile: Profile, scene: type[Scene]) -> None:
        super().__init__(profile, scene)
        self._real = RealTime()

    def reset(self, random: np.random.Generator) -> None:
        super().reset(random)
        assert isinstance(self.eye, RenderedEye)
        self.clock = _Interval(self.clock, self.eye, self._real)

    def ticking(self) -> AbstractContextManager[None]:
        return self._real.ticking()

    def health(self) -> dict[str, Any]:
        return {"latency_ms": super().health()["latency_ms"], "real_time": self._real.granted}


class _Interval:
    """A clock whose waits, which are not timed, hold the work that a real world and camera would do."""

    def __init__(self, simulated: Clock, eye: RenderedEye, real: RealTime) -> None:
        self.now = simulated.now
        self._simulated, self._eye, self._real = simulated, eye, real
        self._woke_at = real.now()

    def wait_until(self, deadline: float) -> None:
        self._simulated.wait_until(deadline)
        self._eye.draw_ahead()
        # Half the time asleep, or at its priority it would starve other programs, and be throttled.
        self._real.wait_until(2 * self._real.now() - self._woke_at)
        self._woke_at = self._real.now()


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
