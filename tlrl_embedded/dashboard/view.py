"""What the page shows. The control thread leaves references here, and another makes JSON of the newest."""

import base64
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.control.arbiter import Arbiter
from tlrl_embedded.control.callback import Callback, Decision
from tlrl_embedded.control.executive import Executive
from tlrl_embedded.control.loop import Tick
from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.history import Result, recent_window
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.model.errors import RobotError, for_shell
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Reading
from tlrl_embedded.sim.plan_view import PlanView
from tlrl_embedded.tasks.config import MAX_EPISODES, Config
from tlrl_embedded.tasks.environment import RobotEnvironment

FRAME_WIDTH, JPEG_QUALITY = 480, 70
CURVE_POINTS, OUTCOMES_LISTED = 100, 50
SLOW_SECONDS = 1.0
"""How often the curve and the statistics are worked out."""
NEXT_STEPS = {
    "Learning": "What it learned is saved. To go on, train with --resume{more} and the same --out.",
    "Running": "To run the policy again, give the command again.",
    "Driving": "To drive again, give the command again.",
}


class Valued(NamedTuple):
    """A decision, and its learner's values for the state in which it was made."""

    decision: Decision
    by_layer: NDArray[np.float64] | None = None
    combined: NDArray[np.float64] | None = None


class View(Callback):
    def __init__(
        self, doing: str, config: Config, arbiter: Arbiter, successes: Iterable[float], asks: bool
    ) -> None:
        """With `asks`, each episode waits for Enter at the terminal."""
        self._asks = asks
        self._doing, self._config, self._arbiter = doing, config, arbiter
        self._successes = bytearray(map(bool, successes))
        self._outcomes: list[dict[str, Any]] = []
        self._environment: RobotEnvironment | None = None
        self._tick: Tick | None = None
        self._plan: PlanView | None = None
        self._decision: Decision | None = None
        self._valued: Valued | None = None
        self._rewards = 0.0, 0.0
        self._helped = False
        self._ending: dict[str, str] | None = None
        self._slow: dict[str, Any] = {}
        self._slow_at, self._slow_for = 0.0, (0, False)

    def on_start(self, environment: Environment) -> None:
        assert isinstance(environment, RobotEnvironment)
        self._environment = environment

    def on_episode_start(self) -> None:
        assert self._environment is not None
        self._rewards, self._helped = (0.0, 0.0), False
        scene = self._environment.platform.scene
        self._plan = None if scene is None else PlanView(scene.world)

    def on_tick(self, tick: Tick) -> None:
        self._tick, decision = tick, self._decision
        if tick.command is None or decision is None or not tick.in_episode:
            return
        self._arbiter.presses.open = True
        if self._valued and self._valued.decision is decision:
            return
        # By now the command is out and the planning is done, which asking for values would bring forward.
        learner, state = decision.learner, decision.observation
        values = (learner.layer_values(state), learner.values(state)) if learner else ()
        self._valued = Valued(decision, *values)

    def on_decision(self, decision: Decision) -> None:
        self._decision = decision
        self._helped |= decision.by_person
        task, person = self._rewards
        self._rewards = task + decision.reward - decision.added_reward, person + decision.added_reward

    def on_episode(self, result: Result) -> None:
        assert self._environment is not None
        self._arbiter.presses.close()
        outcome = {
            "episode": len(self._successes) + 1,
            "success": bool(result.success),
            "how": self._how(result, self._environment.executive),
            "helped": self._helped and not self._arbiter.by_hand,
            "seconds": _number(result.seconds, 1),
        }
        self._outcomes = [*self._outcomes, outcome][-OUTCOMES_LISTED:]
        self._successes.append(bool(result.success))

    @contextmanager
    def noting_the_end(self) -> Iterator[None]:
        """Once the block is left, each view says how the run ended and what to do next."""
        error = None
        try:
            yield
        except BaseException as raised:
            error = raised
            raise
        finally:
            self._arbiter.presses.close()
            self._ending = self._describe_ending(error)

    def make(self) -> dict[str, Any]:
        """Until the board is open, there is only the stop button's state."""
        config, arbiter, environment, ending = self._config, self._arbiter, self._environment, self._ending
        status = "stopped" if arbiter.stopped else arbiter.status if environment else "opening"
        view: dict[str, Any] = {
            "title": f"{self._doing} {config.task} on {config.on}",
            "stamp": arbiter.now(),
            "stops": arbiter.stops,
            "status": status,
            "actions": [],
        }
        if ending:
            view |= {"status": "ended", "ending": ending}
        if environment is None:
            return view
        assert config.robot is not None
        successes, presses, decision = bytes(self._successes), arbiter.presses, self._decision
        if time.monotonic() > self._slow_at or self._slow_for != (len(successes), bool(ending)):
            self._slow_at, self._slow_for = time.monotonic() + SLOW_SECONDS, (len(successes), bool(ending))
            health, curve = environment.health(), _curve(successes, config.episodes)
            link = {"faults": health["faults"], **health["link"]}
            self._slow = {"timing": health["latency_ms"], "link": link, "curve": curve}
        view |= self._slow | _senses(self._tick, config.robot, environment.task.target)
        view |= _choice(self._valued, view["status"])
        view |= {
            "plan": self._plan and _jpeg(self._plan.draw()[..., ::-1]),
            "by_hand": arbiter.by_hand,
            "learning": self._doing == "Learning" and config.chosen_method.learns,
            "asks": self._asks,
            "driver": arbiter.driver,
            "lapsed": arbiter.lapsed,
            "fault": environment.executive.fault and for_shell(environment.executive.fault),
            "period": 1000 / config.robot.camera.rate,
            "actions": list(environment.task.actions),
            "choices": list(environment.actions),
            "axes": [asdict(axis) for axis in environment.axes],
            "state": [_number(value) for value in decision.observation] if decision else [],
            "episode": min(len(successes) + 1, config.episodes),
            "episodes": None if config.episodes == MAX_EPISODES else config.episodes,
            "outcomes": self._outcomes,
            "rewards": dict(zip(("task", "person"), map(_number, self._rewards), strict=True)),
            "presses": {name: getattr(presses, name) for name in ("open", "good", "bad", "missed")},
            "link": view.pop("vitals") | self._slow["link"],
        }
        return view

    def _how(self, result: Result, executive: Executive) -> str:
        last, fault = self._decision, executive.fault
        if result.success:
            return "success"
        if fault or last is None:
            return f"fault: {fault}"
        if last.terminated:
            return "ended with no success"
        if self._tick and self._tick.command is None:
            return "ended while standing, so no success"
        return "cut short" if executive.supervisor.needs_care() else "out of time"

    def _describe_ending(self, error: BaseException | None) -> dict[str, str]:
        count, more = len(self._successes), ", more --episodes" if error is None else ""
        advice = NEXT_STEPS[self._doing].format(more=more) if self._environment else "Give the command again."
        match error:
            case None:
                how, text = "finished", f"The run has ended: {sum(self._successes)} of {count} succeeded"
            case KeyboardInterrupt():
                how, text = "interrupted", "The run was ended from its computer, by Ctrl-C or a kill"
            case RobotError() if self._environment:
                how, text, advice = "fault", "The run has ended with a fault", f"Fault: {error}. {advice}"
            case _:
                how, text = "error", "The run has ended with an error"
                advice = f"Error: {for_shell(error)}. Put that right, and give the command again."
        return {"how": how, "text": text, "advice": f"{advice} Each run prints a new link."}


def _choice(valued: Valued | None, status: str) -> dict[str, Any]:
    """The primitive and the method's choice under way, and the values that stood when it was made."""
    if valued is None:
        return {"action": None, "choice": None, "values": None}
    decision, by_layer, combined = valued
    under_way = status == ("person" if decision.by_person else "policy")
    action = decision.action if under_way else None
    shown: dict[str, Any] = {"action": decision.primitive if under_way else None, "choice": action}
    if decision.learner is None or by_layer is None or combined is None:
        return shown | {"values": None}
    own = None if decision.by_person else action
    return shown | {"values": describe_values(decision.learner, by_layer, combined, own)}


def describe_values(
    learner: Learner, by_layer: NDArray[np.float64], combined: NDArray[np.float64], chosen: int | None
) -> dict[str, Any]:
    """`chosen` is the learner's own action, if that is what the robot is doing.

    A layer is deciding only if that is the best action: the one that adds most to its lead over the second.
    """
    ranked = np.argsort(-combined)
    first, second = ranked[0], ranked[:2][-1]
    leads = (by_layer[:, first] - by_layer[:, second]) * [layer.weight for layer in learner.layers]
    return {
        "axes": [layer.axis_names for layer in learner.layers],
        "layers": by_layer.round(4).tolist(),
        "combined": combined.round(4).tolist(),
        "deciding": int(leads.argmax()) if chosen == first and combined[first] > combined[second] else None,
        "exploring": chosen is not None and bool(combined[chosen] < combined[first]),
    }


def _senses(tick: Tick | None, profile: Profile, target: str) -> dict[str, Any]:
    if tick is None:
        return {"ranges": [], "frame": None, "detections": [], "vitals": {}}
    return {
        "no_camera": not profile.camera.present,
        "ranges": _ranges(tick.reading, profile),
        "frame": None if tick.frame is None else _jpeg(tick.frame),
        "detections": [
            {"name": str(name), "target": name == target}
            | {field: _number(getattr(found, field)) for field in ("x", "distance", "left", "right")}
            for name, found in list(tick.sighting.objects.items())
        ],
        "vitals": {
            "battery_V": _number(tick.reading.battery, 1),
            "reading_age_ms": _number(1000 * (tick.time - tick.reading.time), 0),
            "frame_age_ms": _number(1000 * (tick.time - tick.sighting.time), 0)
            if profile.camera.present
            else None,
        },
    }


def _ranges(reading: Reading, profile: Profile) -> list[dict[str, Any]]:
    """A row for each sensor. Of a scan it shows the nearest echo."""
    ir, stop = profile.ir, profile.safety.stop_distance
    rows = [
        (f"{angle:+g}°", distance, ir.reach, distance < stop)
        for angle, distance in zip(ir.angles_deg, reading.ir, strict=True)
    ]
    for name, sensor in profile.sensors.items():
        nearest = reading.scans[name].nearest if name in reading.scans else math.nan
        rim = profile.body.radius - math.hypot(*sensor.place(profile.body.radius))
        rows.append((name, nearest, sensor.reach, nearest < rim + profile.stop_gap(sensor)))
    return [
        {"name": name, "range": _number(min(distance, reach)), "reach": reach, "near": bool(near)}
        for name, distance, reach, near in rows
    ]


def _jpeg(frame: NDArray[Any]) -> str:
    """OpenCV lets the control thread run meanwhile."""
    scale = min(1.0, FRAME_WIDTH / frame.shape[1])
    small = cv2.resize(frame, None, fx=scale, fy=scale)
    encoded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    return base64.b64encode(encoded.tobytes()).decode()


def _curve(successes: bytes, episodes: int) -> dict[str, Any]:
    """The moving success rate, over the same window as in curve.png."""
    count, window = len(successes), recent_window(len(successes))
    ends = sorted({math.ceil(count * (i + 1) / CURVE_POINTS) for i in range(CURVE_POINTS)} - {0})
    points = [(end, successes.count(1, max(end - window, 0), end) / min(end, window)) for end in ends]
    return {"points": points, "episodes": episodes}


def _number(value: float | None, digits: int = 4) -> float | None:
    """JSON has no NaN or infinity."""
    return round(float(value), digits) if value is not None and math.isfinite(value) else None
