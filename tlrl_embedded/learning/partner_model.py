"""The model learner: settings, inspection and storage around the kernel that plans on a partner's model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.learner import CoreLearner
from tlrl_embedded._core.partner_model import GOAL_ANGLES, UNSEEN, ModelKernel
from tlrl_embedded.learning.archive import Archive
from tlrl_embedded.learning.checks import real, several, whole
from tlrl_embedded.learning.layout import Layout
from tlrl_embedded.learning.learner import MAX_ACTIONS, Learner
from tlrl_embedded.learning.spaces import Axis, Layer

MAX_NODES, UNFELT_NODES = 8, 2
MAX_METRES = 1e4
MAX_STORED = 1e30
"""Far above any true entry, and low enough that nothing computed from one overflows."""
GOAL_DISTANCES = (0.1, 0.35, 0.6, 1.2, 2.4)
"""The nodes of the partner's drift, as shares of the last node of the robot's distance."""
FEEDBACK_STRIDES = 0.2
"""What a person's feedback of 1 adds to an action's value."""
SETTLING_SWEEPS = 100
PUSH_RIDGE, DRIFT_RIDGE, SMOOTHING = 0.2, 1.0, 2.0
"""Moves' worth of evidence that a push is 0, that a drift is 0, and that neighbouring nodes are alike."""

LAYERS = (Layer(["distance", "goal_angle", "bearing", "goal_distance"]), Layer(["distance", "goal_angle"]))
"""The plan, and a person's feedback."""


@dataclass(frozen=True, eq=False)
class Motion:
    """What each action does to the robot, from each distance and bearing of a partner that keeps still.

    `moves` has the shape (distances, bearings, actions, 4): metres towards the partner, metres to the left
    of that, radians turned, and 1 if the partner is then out of sight. Bearings are in radians.
    """

    distances: Sequence[float]
    bearings: Sequence[float]
    moves: NDArray[np.float64]

    def __post_init__(self) -> None:
        vars(self).update(
            distances=_nodes("distances", self.distances, 1e-3, MAX_METRES, UNFELT_NODES + 1),
            bearings=_nodes("bearings", self.bearings, -np.pi, np.pi, 2),
            moves=np.array(self.moves, float),
        )
        shape = self.moves.shape
        if (*shape[:2], *shape[3:]) != (len(self.distances), len(self.bearings), 4):
            raise ValueError(f"moves must have the shape (distances, bearings, actions, 4), not {shape}")
        whole("the number of actions", shape[2], 1, MAX_ACTIONS)
        if not (np.abs(self.moves) <= MAX_METRES).all() or self.stride < 1e-6:
            raise ValueError("moves must be finite, and some action must take the robot somewhere")

    @property
    def stride(self) -> float:
        """The longest move, in metres."""
        return float(np.sqrt(np.square(self.moves[..., :2]).sum(axis=-1).max()))

    def axes(self) -> tuple[Axis, ...]:
        """What the learner observes. The last three are the robot's own pose, by odometry."""
        nearest, *_, far, farthest = self.distances
        widest = float(np.ceil(np.degrees(max(map(abs, self.bearings)))))
        return (
            Axis("distance", nearest, far, bins=18, unseen=UNSEEN, unit="m"),
            Axis("bearing", -widest, widest, bins=14, unseen=UNSEEN, unit="deg"),
            Axis("goal_angle", -180, 180, bins=24, unseen=UNSEEN, unit="deg"),
            Axis("goal_distance", 0, farthest, bins=10, unseen=UNSEEN, unit="m"),
            Axis("x", -farthest, farthest, bins=1, unit="m"),
            Axis("y", -farthest, farthest, bins=1, unit="m"),
            Axis("heading", -180, 180, bins=1, unit="deg"),
        )


class Response(NamedTuple):
    """One part of the partner's move in a step, at each of some distances."""

    distances: NDArray[np.float64]
    moves: NDArray[np.complex128]
    """Metres: the real part is straight on, and the imaginary part to the left."""
    seen: NDArray[np.float64]
    """About how many remembered moves each rests on."""


class Reaction(NamedTuple):
    push: Response
    """Away from the robot, by the distance from it."""
    drift: Response
    """Towards the goal, by the distance from that."""
    changes: int
    """How often the partner was found to have changed."""


class _State(NamedTuple):
    """The arrays that the kernel works in."""

    moves: NDArray[np.float64]
    planned: NDArray[np.float64]
    feedback: NDArray[np.float64]
    sums: NDArray[np.float64]


class ModelLearner(Learner):
    """Learns how a partner reacts to the robot, and plans how to move it to a goal. It ignores rewards.

    It is used like a Learner, with the observations of `motion.axes()`. Two rules are not learned: it takes
    the action `search` while the partner is unseen, and `scout` while the goal is.
    """

    KIND = "model"
    SETTINGS = ("gamma", "epsilon", "optimism", "memory")

    def __init__(
        self,
        motion: Motion,
        *,
        search: int,
        scout: int,
        gamma: float = 0.98,
        epsilon: float = 0.0,
        optimism: float = 0.3,
        memory: int = 2000,
        seed: int = 0,
    ) -> None:
        if not isinstance(motion, Motion):
            raise ValueError(f"motion must be a Motion, not {motion!r}")
        distances, bearings, self._actions, _ = motion.moves.shape
        self._motion, self._axes, self._layers = motion, motion.axes(), LAYERS
        self._rules = {
            "search": whole("search", search, 0, self._actions - 1),
            "scout": whole("scout", scout, 0, self._actions - 1),
        }
        self._settings = {
            "gamma": real("gamma", gamma, 0, 1),
            "epsilon": real("epsilon", epsilon, 0, 1),
            "optimism": real("optimism", optimism, 0, 1e6),
            "memory": whole("memory", memory, 2, 10**9),
        }
        seed = whole("seed", seed, 0, 2**64 - 1)
        self._goal_distances = tuple(share * motion.distances[-1] for share in GOAL_DISTANCES)
        weights = distances + len(GOAL_DISTANCES)
        self._state = _State(
            moves=np.pad(motion.moves, [(0, 0), (0, 0), (0, 0), (0, 1)]),
            planned=np.zeros((distances, bearings, GOAL_ANGLES)),
            feedback=np.zeros((distances, GOAL_ANGLES, self._actions)),
            sums=np.zeros((2, weights + 1, weights, 2)),
        )
        self._entries = self._state.feedback.reshape(-1)
        self._layout = Layout(self._axes, (), self._actions, alpha=0)
        self._kernel = ModelKernel(
            self._layout,
            motion,
            self._goal_distances,
            _penalty(distances),
            self._state,
            self._rules["search"],
            self._rules["scout"],
            **self._settings,
        )
        CoreLearner.__init__(self, self._axes, self._kernel, seed)

    @property
    def motion(self) -> Motion:
        """As it was given, before odometry corrected it."""
        return self._motion

    @property
    def memory(self) -> int:
        return int(self._settings["memory"])

    @property
    def tables(self) -> tuple[NDArray[np.float64], ...]:
        """Live, read-only views: the plan by distance, bearing and goal angle; the feedback by distance,
        goal angle and action."""
        return tuple(
            np.broadcast_to(table, table.shape) for table in (self._state.planned, self._state.feedback)
        )

    @property
    def reaction(self) -> Reaction:
        """What it has learned of the partner."""
        weights, seen = np.array(self._kernel.weights()), self._state.sums[0, ..., 0].diagonal().copy()
        pushes = len(self._motion.distances)
        return Reaction(
            Response(np.array(self._motion.distances), weights[:pushes], seen[:pushes]),
            Response(np.array(self._goal_distances), weights[pushes:], seen[pushes:]),
            int(self._kernel.changes["count"]),
        )

    def layer_values(self, observation: Sequence[SupportsFloat] | NDArray[Any]) -> NDArray[np.float64]:
        values = self.values(observation)
        feedback = self._kernel.feedback_at(np.array(observation, float))
        return np.array([values - feedback, feedback])

    def feedback(
        self, observation: Sequence[SupportsFloat] | NDArray[Any], action: int, amount: float
    ) -> None:
        """A person's praise for a move, or blame if negative. It cannot overrule the two fixed rules."""
        self.values(observation)
        self._kernel.add_feedback(
            np.array(observation, float),
            whole("action", action, 0, self._actions - 1),
            FEEDBACK_STRIDES * real("amount", amount, -1e6, 1e6),
        )

    def with_motion(self, motion: Motion) -> "ModelLearner":
        """A learner for another robot, which knows the same of the partner. Itself, for the same robot."""
        old = self._motion
        if (old.distances, old.bearings) == (motion.distances, motion.bearings) and np.allclose(
            old.moves, motion.moves, rtol=0, atol=1e-9
        ):
            return self
        settings: dict[str, Any] = {**self._rules, **self._settings}
        learner = type(self)(motion, **settings)
        learner._set_streams(*self._streams())
        learner._kernel.changes = self._kernel.changes
        # The old weights are the new ones interpolated, which turns sums over the old into sums over the new.
        near = _interpolation(old.distances, motion.distances)
        learner._state.feedback[:] = np.tensordot(
            _interpolation(motion.distances, old.distances), self._state.feedback, 1
        )
        near[:, -UNFELT_NODES:] = 0
        far = _interpolation(self._goal_distances, learner._goal_distances)
        basis = np.block(
            [[near, np.zeros((len(near), len(far)))], [np.zeros((len(far), near.shape[1])), far]]
        )
        for ours, theirs in zip(self._sums(), learner._sums(), strict=True):
            theirs[:-1], theirs[-1] = np.tril(basis.T @ _hermitian(ours[:-1]) @ basis), ours[-1] @ basis
        learner._kernel.replan(SETTLING_SWEEPS)
        return learner

    def to_archive(self) -> Archive:
        self.plan()
        archive, motion = super().to_archive(), self._motion
        archive.header["learner"].update(
            self._rules,
            distances=motion.distances,
            bearings=motion.bearings,
            changes=self._kernel.changes,
            stalled=self._kernel.stalled,
        )
        archive.arrays["learner/motion"] = motion.moves.copy()
        archive.arrays.update({name: array.copy() for name, array in self._stored().items()})
        return archive

    @classmethod
    def _restore(cls, saved: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]], **arguments: Any) -> Self:
        motion = Motion(saved["distances"], saved["bearings"], arrays["learner/motion"])
        settings = {name: arguments[name] for name in cls.SETTINGS}
        learner = cls(motion, search=saved["search"], scout=saved["scout"], **settings)
        for name, array in learner._stored().items():
            if arrays[name].shape != array.shape or not (np.abs(arrays[name]) <= MAX_STORED).all():
                raise ValueError(f"{name} does not hold finite numbers in the shape {array.shape}")
            array[:] = arrays[name]
        # The kernel divides by these unchecked.
        if (learner._state.moves[..., -1] < 0).any() or any(
            np.linalg.eigvalsh(sums[:-1]).min() < -1e-3 for sums in learner._sums()
        ):
            raise ValueError("its sums are not those of any moves")
        changes = saved["changes"]
        learner._kernel.changes = {
            "variance": real("variance", changes["variance"], 0, MAX_STORED),
            "evidence": real("evidence", changes["evidence"], 0, MAX_STORED),
            "count": whole("count", changes["count"], 0, 2**30),
        }
        learner._kernel.stalled = real("stalled", saved["stalled"], 0, 100)
        learner._kernel.replan(0)
        return learner

    def _stored(self) -> dict[str, NDArray[np.float64]]:
        return {f"learner/{name}": getattr(self._state, name) for name in ("moves", "planned", "sums")}

    def _sums(self) -> NDArray[np.complex128]:
        """For the lasting fit and the recent one: the lower triangle of XᴴX, and then a row of Xᴴy."""
        return self._state.sums.view(np.complex128)[..., 0]


def _nodes(name: str, values: Sequence[float], low: float, high: float, fewest: int) -> tuple[float, ...]:
    nodes = tuple(real(name, value, low, high) for value in several(name, values, object, MAX_NODES))
    if len(nodes) < fewest or any(after - before < 1e-6 for before, after in pairwise(nodes)):
        raise ValueError(f"{name} must be {fewest} to {MAX_NODES} numbers in rising order, not {nodes}")
    return nodes


def _penalty(pushes: int) -> NDArray[np.float64]:
    """Without smoothing, a distance that was seldom tried would seem to have no push, and so stay untried."""
    ridges = [PUSH_RIDGE] * pushes + [DRIFT_RIDGE] * len(GOAL_DISTANCES)
    nodes = np.eye(len(ridges))
    steps = np.vstack([np.diff(part, axis=0) for part in (nodes[: pushes - UNFELT_NODES], nodes[pushes:])])
    penalty: NDArray[np.float64] = np.diag(ridges) + SMOOTHING * steps.T @ steps
    return penalty


def _interpolation(points: Sequence[float], nodes: Sequence[float]) -> NDArray[np.float64]:
    """Each node's share in each point, with a row for each point."""
    return np.column_stack([np.interp(points, nodes, unit) for unit in np.eye(len(nodes))])


def _hermitian(lower: NDArray[np.complex128]) -> NDArray[np.complex128]:
    return lower + np.tril(lower, -1).conj().T
