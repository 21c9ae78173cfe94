"""The public learner: settings, inspection and storage around the compiled core."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pkgutil import resolve_name
from typing import Any, ClassVar, Self, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.kernel import MAX_VALUE
from tlrl_embedded._core.learner import CoreLearner
from tlrl_embedded._core.sarsa import SarsaKernel
from tlrl_embedded.learning.archive import Archive, pack_table, read_archive, unpack_table, write_archive
from tlrl_embedded.learning.checks import real, several, whole
from tlrl_embedded.learning.fixed import FixedAgent, GreedyAgent
from tlrl_embedded.learning.layout import Layout, checked_traces, fading
from tlrl_embedded.learning.spaces import Axis, Layer

MAX_AXES = 1024
MAX_LAYERS = 256
MAX_ACTIONS = 4096

_TRACES = "learner/traces"
# The class of each kind of stored learner. Subclasses import this module, so they are named, not imported.
_KINDS = {
    "sarsa": f"{__name__}:Learner",
    "efficient": "tlrl_embedded.learning.efficient:EfficientLearner",
    "model": "tlrl_embedded.learning.partner_model:ModelLearner",
}


class Learner(CoreLearner):
    """SARSA on the combined value of layered mesh tables.

        Q     = sum(weight * Q_layer) + optimism
        error = reward + gamma * Q(next observation, next action) - Q(observation, action)
        Q_layer(observation, action) += alpha * error

    With `trace_decay`, the lambda of SARSA(lambda), the episode's earlier moves share in each error.

    An episode is `start`, any number of `step`s, then `terminate`, `truncate` or `abandon`.
    A call that raises has changed nothing.
    """

    KIND: ClassVar[str] = "sarsa"
    SETTINGS: ClassVar[tuple[str, ...]] = ("alpha", "gamma", "epsilon", "optimism", "trace_decay")
    _LATER_SETTINGS: ClassVar[tuple[str, ...]] = ()
    """Those that a file from an earlier release may lack, and then has at 0."""

    def __init__(
        self,
        axes: Sequence[Axis],
        layers: Sequence[Layer],
        actions: int,
        alpha: float = 0.08,
        gamma: float = 0.9,
        epsilon: float = 0.05,
        optimism: float = 0.007,
        seed: int = 0,
        trace_decay: float = 0.0,
    ) -> None:
        self._axes = several("axes", axes, Axis, MAX_AXES)
        self._layers = several("layers", layers, Layer, MAX_LAYERS)
        self._actions = whole("actions", actions, 1, MAX_ACTIONS)
        self._settings = {
            "alpha": real("alpha", alpha, 0, 1),
            "gamma": real("gamma", gamma, 0, 1),
            "epsilon": real("epsilon", epsilon, 0, 1),
            "optimism": real("optimism", optimism, -MAX_VALUE, MAX_VALUE),
            "trace_decay": real("trace_decay", trace_decay, 0, 1),
        }
        seed = whole("seed", seed, 0, 2**64 - 1)
        self._layout = Layout(self._axes, self._layers, self._actions, self.alpha)
        self._entries = self._layout.new_table()
        shares = fading(self.gamma * self.trace_decay, self._layout)
        self._sarsa = SarsaKernel(
            self._layout, self._entries, self._actions, self.gamma, self.epsilon, self.optimism, shares
        )
        super().__init__(self._axes, self._sarsa, seed)

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self._axes

    @property
    def layers(self) -> tuple[Layer, ...]:
        return self._layers

    @property
    def actions(self) -> int:
        return self._actions

    @property
    def alpha(self) -> float:
        return self._settings["alpha"]

    @property
    def gamma(self) -> float:
        return self._settings["gamma"]

    @property
    def epsilon(self) -> float:
        return self._settings["epsilon"]

    @property
    def optimism(self) -> float:
        return self._settings["optimism"]

    @property
    def trace_decay(self) -> float:
        return self._settings["trace_decay"]

    @property
    def _keeps_traces(self) -> bool:
        return self.KIND == Learner.KIND and self.trace_decay > 0

    @property
    def _values_are_returns(self) -> bool:
        """Whether they estimate the discounted rewards to come, and so show when a loop gets nowhere."""
        return self.KIND == Learner.KIND

    @property
    def tuning(self) -> dict[str, float]:
        """The value of each of SETTINGS."""
        return {name: getattr(self, name) for name in self.SETTINGS}

    @property
    def tables(self) -> tuple[NDArray[np.float64], ...]:
        """A live, read-only view of each layer, with the shape (tilings, *bins, actions)."""
        entries = np.frombuffer(self._entries.data.toreadonly())
        return tuple(
            entries[origin : origin + math.prod(shape)].reshape(shape)
            for origin, shape in zip(self._layout.origins, self._layout.shapes, strict=True)
        )

    def layer_values(self, observation: Sequence[SupportsFloat] | NDArray[Any]) -> NDArray[np.float64]:
        """Each layer's own values, before weights and optimism, with the shape (layers, actions)."""
        by_mesh = self._entries[np.add.outer(self._cells(observation), np.arange(self._actions))]
        tilings = np.array([layer.tilings for layer in self._layers])
        means: NDArray[np.float64] = np.add.reduceat(by_mesh, tilings.cumsum() - tilings) / tilings[:, None]
        return means

    def feedback(
        self, observation: Sequence[SupportsFloat] | NDArray[Any], action: int, amount: float
    ) -> None:
        """The part of a move's reward that a person gave. Only a learner that ignores rewards needs it."""

    def frozen(self) -> FixedAgent:
        """An agent that acts greedily by these same tables, leaves loops, and learns nothing."""
        return GreedyAgent(self)

    def copy(self, seed: int | None = None, **settings: float) -> "Learner":
        """A learner that knows the same. It may have another seed, and other SETTINGS."""
        archive = self.to_archive()
        for name in settings.keys() - self.SETTINGS:
            raise ValueError(f"a copy can change {', '.join(self.SETTINGS)} and seed, but not {name}")
        archive.header["learner"].update(settings)
        try:
            learner = self.from_archive(archive)
        except ValueError as error:  # The snapshot is sound, so the fault is in the settings.
            raise ValueError(error.__cause__) from None
        if seed is not None:
            learner._seed(whole("seed", seed, 0, 2**64 - 1))
        return learner

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes, atomically, all that `load` needs to continue bit for bit."""
        write_archive(path, self.to_archive())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Learner":
        """Opens a file from `save`, or any policy file with a learner in it."""
        archive = read_archive(path)
        try:
            return cls.from_archive(archive)
        except ValueError as error:
            raise ValueError(f"cannot load {os.fspath(path)}: {error}") from error

    def to_archive(self) -> Archive:
        """A snapshot, under header["learner"] and arrays named "learner/..."."""
        header = {
            "kind": self.KIND,
            "axes": [asdict(axis) for axis in self._axes],
            "layers": [asdict(layer) for layer in self._layers],
            "actions": self._actions,
            **self._settings,
            # As text, because many JSON readers round integers to 53 bits.
            "streams": [f"{state:016x}" for state in self._streams()],
            "episode": self._episode(),
        }
        arrays = pack_table("learner/", self._entries)
        if self._keeps_traces and self.in_episode:
            arrays[_TRACES] = self._sarsa.traced
        return Archive({"learner": header}, arrays)

    @classmethod
    def from_archive(cls, archive: Archive) -> "Learner":
        """The inverse of `to_archive`, for any kind of learner. Whatever else it holds is ignored."""
        if "learner" not in archive.header:
            raise ValueError("the archive holds no learner")
        try:
            saved = archive.header["learner"]
            kind: type[Learner] = cls if saved["kind"] == cls.KIND else resolve_name(_KINDS[saved["kind"]])
            saved = dict.fromkeys(kind._LATER_SETTINGS, 0.0) | saved
            learner = kind._restore(
                saved,
                archive.arrays,
                axes=[Axis(**axis) for axis in saved["axes"]],
                layers=[Layer(**layer) for layer in saved["layers"]],
                **{name: saved[name] for name in ("actions", *kind.SETTINGS)},
            )
            learner._set_streams(*(int(state, 16) for state in saved["streams"]))
            unpack_table("learner/", archive.arrays, learner._entries)
            if saved["episode"] is not None:
                learner._set_episode(**saved["episode"])
                if learner._keeps_traces and _TRACES in archive.arrays:
                    learner._sarsa.traced = checked_traces(archive.arrays[_TRACES], learner._layout)
        except KeyError as error:
            raise ValueError(f"the saved learner is damaged: {error} is missing") from error
        except (TypeError, OverflowError, ValueError) as error:
            raise ValueError(f"the saved learner is damaged: {error}") from error
        return learner

    @classmethod
    def _restore(cls, saved: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]], **arguments: Any) -> Self:
        return cls(**arguments)

    def __reduce__(self) -> tuple[Callable[[Archive], "Learner"], tuple[Archive]]:
        return self.from_archive, (self.to_archive(),)

    def __repr__(self) -> str:
        names = ("axes", "layers", "actions", *self.SETTINGS)
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"
