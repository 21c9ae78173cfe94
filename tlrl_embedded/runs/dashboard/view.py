"""What the page shows. The control thread leaves references here, and another makes JSON of the newest."""

import base64
import math
import time
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.episodes import Environment, Result
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.dashboard.controls import Controls
from tlrl_embedded.runs.dashboard.sharing import SharedEnvironment
from tlrl_embedded.runs.pictures.curve import recent_window
from tlrl_embedded.runs.witness import Decision, Tick, Witness

FRAME_WIDTH, JPEG_QUALITY = 480, 70
CURVE_POINTS = 100
SLOW_SECONDS = 1.0
"""How often the curve and the statistics are worked out."""


class View(Witness):
    def __init__(self, title: str, controls: Controls, successes: Iterable[float]) -> None:
        self._title, self._controls = title, controls
        self._successes = bytearray(map(bool, successes))
        self._run: tuple[Config, Profile, SharedEnvironment] | None = None
        self._tick: Tick | None = None
        self._decision: Decision | None = None
        self._unvalued: Decision | None = None
        self._values: tuple[Learner, NDArray[np.float64], NDArray[np.float64]] | None = None
        self._rewards = 0.0, 0.0
        self._slow: dict[str, Any] = {}
        self._slow_at = 0.0

    def run_started(self, config: Config, predictor: Predictor, environment: Environment) -> None:
        assert isinstance(environment, SharedEnvironment)
        assert config.robot is not None
        self._run = config, config.robot, environment

    def episode_started(self) -> None:
        self._rewards = 0.0, 0.0

    def ticked(self, tick: Tick) -> None:
        self._tick = tick
        # By now the command is out and the planning is done, which asking for values would bring forward.
        decision, self._unvalued = self._unvalued, None
        if decision and (learner := decision.learner):
            state = decision.observation
            self._values = learner, learner.layer_values(state), learner.values(state)

    def ticked_between(self, tick: Tick) -> None:
        self._tick = tick

    def added_reward(self) -> float:
        return self._controls.take_reward()

    def decided(self, decision: Decision) -> None:
        self._decision = self._unvalued = decision
        self._rewards = self._rewards[0] + decision.reward, self._rewards[1] + decision.added_reward

    def episode_ended(self, result: Result, fault: RobotError | None) -> None:
        self._successes.append(bool(result.success))

    def make(self) -> dict[str, Any]:
        """Until the board is open, there is only the stop button's state."""
        controls = self._controls
        view: dict[str, Any] = {"title": self._title, "stamp": controls.now(), "stops": controls.stops}
        if self._run is None:
            return view | {"status": "stopped" if controls.stopped else "opening", "actions": []}
        config, profile, environment = self._run
        if time.monotonic() > self._slow_at:
            self._slow_at = time.monotonic() + SLOW_SECONDS
            self._slow = _health(environment) | {"curve": _curve(bytes(self._successes), config.episodes)}
        decision, fault = self._decision, environment.fault
        status = "stopped" if controls.stopped else environment.status
        view |= self._slow | _senses(self._tick, profile, environment.target)
        view |= {
            "status": status,
            "by_hand": environment.by_hand,
            "fault": fault and str(fault),
            "period": 1000 / profile.camera.rate,
            "actions": list(environment.actions),
            "axes": [asdict(axis) for axis in environment.axes],
            "state": [_number(value) for value in decision.observation] if decision else [],
            "action": decision.action if decision and status in ("policy", "person") else None,
            "values": self._values and describe_values(*self._values),
            "rewards": dict(zip(("episode", "person"), map(_number, self._rewards), strict=True)),
            "link": view.pop("vitals") | self._slow["link"],
        }
        return view


def describe_values(
    learner: Learner, by_layer: NDArray[np.float64], combined: NDArray[np.float64]
) -> dict[str, Any]:
    """The deciding layer is the one that adds most to the best action's lead over the second best."""
    ranked = np.argsort(-combined)
    first, second = ranked[0], ranked[:2][-1]
    leads = (by_layer[:, first] - by_layer[:, second]) * [layer.weight for layer in learner.layers]
    return {
        "axes": [layer.axis_names for layer in learner.layers],
        "layers": by_layer.round(4).tolist(),
        "combined": combined.round(4).tolist(),
        "deciding": int(leads.argmax()) if combined[first] > combined[second] else None,
    }


def _senses(tick: Tick | None, profile: Profile, target: str) -> dict[str, Any]:
    ir = {"angles": profile.ir.angles_deg, "reach": profile.ir.reach, "stop": profile.safety.stop_distance}
    if tick is None:
        return {"ir": ir | {"ranges": []}, "frame": None, "detections": [], "vitals": {}}
    return {
        "ir": ir | {"ranges": [_number(min(distance, profile.ir.reach)) for distance in tick.reading.ir]},
        "frame": None if tick.frame is None else _jpeg(tick.frame),
        "detections": [
            {"name": str(name), "target": name == target}
            | {field: _number(getattr(found, field)) for field in ("x", "distance", "left", "right")}
            for name, found in list(tick.sighting.objects.items())
        ],
        "vitals": {
            "battery_V": _number(tick.reading.battery, 1),
            "reading_age_ms": _number(1000 * (tick.time - tick.reading.time), 0),
            "frame_age_ms": _number(1000 * (tick.time - tick.sighting.time), 0),
        },
    }


def _jpeg(frame: NDArray[Any]) -> str:
    """OpenCV lets the control thread run meanwhile."""
    scale = min(1.0, FRAME_WIDTH / frame.shape[1])
    small = cv2.resize(frame, None, fx=scale, fy=scale)
    encoded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    return base64.b64encode(encoded.tobytes()).decode()


def _health(environment: SharedEnvironment) -> dict[str, Any]:
    health = environment.backend.unreported_health() | environment.health()
    return {"timing": health["latency_ms"], "link": {"faults": health.get("faults", 0), **health["link"]}}


def _curve(successes: bytes, episodes: int) -> dict[str, Any]:
    """The moving success rate, over the same window as in curve.png."""
    count, window = len(successes), recent_window(len(successes))
    ends = sorted({math.ceil(count * (i + 1) / CURVE_POINTS) for i in range(CURVE_POINTS)} - {0})
    points = [(end, successes.count(1, max(end - window, 0), end) / min(end, window)) for end in ends]
    return {"points": points, "episodes": episodes}


def _number(value: float | None, digits: int = 4) -> float | None:
    """JSON has no NaN or infinity."""
    return round(float(value), digits) if value is not None and math.isfinite(value) else None
