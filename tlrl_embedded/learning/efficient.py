"""The efficient learner: settings, inspection and storage around the planning kernel."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple, Self, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.learner import CoreLearner
from tlrl_embedded._core.planning import PlanningKernel
from tlrl_embedded.learning.archive import Archive, pack_table, unpack_table
from tlrl_embedded.learning.checks import real, several, whole
from tlrl_embedded.learning.layout import Layout
from tlrl_embedded.learning.learner import MAX_ACTIONS, MAX_AXES, MAX_LAYERS, Learner
from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.learning.symmetry import Symmetry

MAX_MEMORY_BYTES = 2**29
MAX_REPLAYS = 10**7
MAX_REWARD = 1e100
OPTIMISM, OPTIMISM_FOR_LABELS = 1.8, 10.0
"""A label learns nothing from its neighbours, so each action must be tried on each, and often."""

_MOMENT = np.dtype([("reward", "<f8"), ("action", "<i4"), ("terminal", "<i4")])
_COUNTS = ("running_moves", "running_squares", "steps", "longest_run", "shortest_episode")
_VISITS, _MOMENTS, _OBSERVATIONS = "learner/visits/", "learner/moments", "learner/observations"


class Memory(NamedTuple):
    moments: NDArray[np.void]
    observations: NDArray[np.float64]


class EfficientLearner(Learner):
    """Remembers its moves, and between decisions replays them to refit its layers.

    It is used like a Learner. Call `plan()` once the action has gone out, or the next call does that work.
    """

    KIND = "efficient"
    SETTINGS = (*Learner.SETTINGS, "prior", "replays", "memory")
    _LATER_SETTINGS = ("trace_decay",)

    def __init__(
        self,
        axes: Sequence[Axis],
        layers: Sequence[Layer] | None = None,
        *,
        actions: int,
        symmetry: Symmetry | None = None,
        alpha: float = 0.8,
        gamma: float = 0.99,
        epsilon: float = 0.0,
        optimism: float | None = None,
        trace_decay: float = 0.0,
        prior: float = 8.0,
        replays: int = 600,
        memory: int = 30_000,
        seed: int = 0,
    ) -> None:
        self._axes = several("axes", axes, Axis, MAX_AXES)
        layers = automatic_layers(self._axes) if layers is None else layers
        self._layers = tuple(
            Layer(layer.axis_names, bins=layer.bins) for layer in several("layers", layers, Layer, MAX_LAYERS)
        )
        self._actions = whole("actions", actions, 1, MAX_ACTIONS)
        if optimism is None:
            optimism = OPTIMISM_FOR_LABELS if all(axis.discrete for axis in self._axes) else OPTIMISM
        self._settings = {
            "alpha": real("alpha", alpha, 0, 1),
            "gamma": real("gamma", gamma, 0, 1),
            "epsilon": real("epsilon", epsilon, 0, 1),
            "optimism": real("optimism", optimism, 0, 1e6),
            "trace_decay": real("trace_decay", trace_decay, 0, 1),
            "prior": real("prior", prior, 0.01, 1e6),
            "replays": whole("replays", replays, 2, MAX_REPLAYS),
        }
        seed = whole("seed", seed, 0, 2**64 - 1)
        if not isinstance(symmetry, Symmetry | None):
            raise ValueError(f"symmetry must be a Symmetry or None, not {symmetry!r}")
        self._symmetry = symmetry
        mirror = symmetry and symmetry.mirror(self._axes, self._actions)
        self._layout = Layout(self._axes, self._layers, self._actions + 1, alpha, interpolated=True)

        corner_bytes = (4 + 8 * self._layout.most_corners) * (2 if mirror else 1)
        moment_bytes = _MOMENT.itemsize + 8 * len(self._axes) + corner_bytes
        memory = whole("memory", memory, 2, MAX_MEMORY_BYTES // moment_bytes)
        self._memory = Memory(np.zeros(memory, _MOMENT), np.zeros((memory, len(self._axes))))
        self._entries, self._visits = self._layout.new_table(), self._layout.new_table()
        self._kernel = PlanningKernel(
            self._layout, self._entries, self._visits, self._memory, mirror, self._actions, **self._settings
        )
        CoreLearner.__init__(self, self._axes, self._kernel, seed)

    @property
    def symmetry(self) -> Symmetry | None:
        return self._symmetry

    @property
    def prior(self) -> float:
        return self._settings["prior"]

    @property
    def replays(self) -> int:
        return int(self._settings["replays"])

    @property
    def memory(self) -> int:
        return len(self._memory.moments)

    def layer_values(self, observation: Sequence[SupportsFloat] | NDArray[Any]) -> NDArray[np.float64]:
        self.values(observation)
        values = np.zeros((len(self._layers), self._actions))
        values[0] = self._kernel.level
        for cell, share in [] if self._kernel.searching else self._kernel.last_corners():
            row = self._entries[cell : cell + self._actions + 1]
            values[np.searchsorted(self._layout.origins, cell, "right") - 1] += share * (row[:-1] + row[-1])
        return values

    @property
    def _values_are_returns(self) -> bool:
        return not self._kernel.ends_on_time

    def to_archive(self) -> Archive:
        self.plan()
        archive, ledger = super().to_archive(), self._kernel.ledger
        archive.header["learner"].update(
            symmetry=self._symmetry and asdict(self._symmetry),
            memory=self.memory,
            ledger=ledger | {"oldest": 0},
        )
        slots = ledger["oldest"] + np.arange(ledger["length"], dtype=int)
        archive.arrays.update(pack_table(_VISITS, self._visits))
        archive.arrays[_MOMENTS], archive.arrays[_OBSERVATIONS] = (
            part.take(slots, axis=0, mode="wrap") for part in self._memory
        )
        return archive

    @classmethod
    def _restore(cls, saved: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]], **arguments: Any) -> Self:
        symmetry = saved["symmetry"] and Symmetry(**saved["symmetry"])
        learner = cls(**arguments, symmetry=symmetry)
        # Release 0.1 did not count these. With a shortest episode of 0, it learns on as it began.
        ledger = dict.fromkeys((*_COUNTS, "running_mean"), 0) | saved["ledger"]
        learner._remember(ledger, arrays[_MOMENTS], arrays[_OBSERVATIONS])
        # The saved visits carry the rounding of all that was forgotten, and a bit-for-bit sequel needs it.
        visits = learner._layout.new_table()
        unpack_table(_VISITS, arrays, visits)
        rounded = np.flatnonzero(visits != learner._visits)
        if not np.allclose(visits[rounded], learner._visits[rounded], rtol=0, atol=1e-3):
            raise ValueError("its visits do not count its memory")
        learner._visits[rounded] = visits[rounded]
        return learner

    def _remember(self, ledger: dict[str, Any], moments: NDArray[Any], observations: NDArray[Any]) -> None:
        """The kernel indexes with all this unchecked."""
        length = whole("length", ledger["length"], 0, len(moments))
        if length > self.memory:
            raise ValueError(f"memory cannot be less than the {length:,} moments that it holds")
        whole("oldest", ledger["oldest"], 0, 0)
        whole("cursor", ledger["cursor"], 0, length)
        real("moves", ledger["moves"], 1 if length or ledger["reward_squares"] else 0)
        real("reward_squares", ledger["reward_squares"], 0)
        lowest = real("lowest_reward", ledger["lowest_reward"], -MAX_REWARD, MAX_REWARD)
        real("highest_reward", ledger["highest_reward"], lowest, MAX_REWARD)
        real("running_mean", ledger["running_mean"], -MAX_REWARD, MAX_REWARD)
        for name in _COUNTS:
            real(name, ledger[name], 0)
        if not (
            (moments.dtype, moments.shape, observations.shape)
            == (_MOMENT, (length,), (length, len(self._axes)))
            and np.isfinite(observations).all()
            and (np.abs(moments["reward"]) <= MAX_REWARD).all()
            and ((moments["action"] >= -1) & (moments["action"] < self._actions)).all()
        ):
            raise ValueError("its memory does not fit its axes and actions")
        self._memory.moments[:length], self._memory.observations[:length] = moments, observations
        self._kernel.ledger = ledger
        self._kernel.index_memory()


SINGLE_BINS = 2
JOINT_CORNERS = (81, 729, 4000, 15_000)
MAX_JOINT_AXES, MAX_JOINT_BINS, MAX_JOINT_CORNERS = 10, 15, 500_000


def automatic_layers(axes: Sequence[Axis]) -> list[Layer]:
    """A layer for each axis alone, which learns at once, and ever finer joint ones for the rest."""
    layers = [_layer([axis], SINGLE_BINS) for axis in axes]
    groups: list[list[Axis]] = []
    for axis in axes:
        if groups and _can_be_joined([*groups[-1], axis]):
            groups[-1].append(axis)
        else:
            groups.append([axis])
    layers += [_layer(group, _joint_bins(group, corners)) for corners in JOINT_CORNERS for group in groups]
    return list(dict.fromkeys(layers))


def _can_be_joined(group: Sequence[Axis]) -> bool:
    """Labels are never merged, so a few axes of them can make a layer too large."""
    bins = _joint_bins(group, JOINT_CORNERS[-1])
    corners = math.prod((axis.bins if axis.discrete else bins) + 1 for axis in group)
    return len(group) <= MAX_JOINT_AXES and corners <= MAX_JOINT_CORNERS


def _joint_bins(group: Sequence[Axis], corners: int) -> int:
    return min(round(math.pow(corners, 1 / len(group))) - 1, MAX_JOINT_BINS)


def _layer(axes: Sequence[Axis], bins: int) -> Layer:
    return Layer([axis.name for axis in axes], bins=[None if axis.discrete else bins for axis in axes])
