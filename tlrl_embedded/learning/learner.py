"""The public learner: settings, inspection and storage around the compiled core."""

import math
import mmap
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, Self, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.kernel import MAX_VALUE
from tlrl_embedded._core.learner import CoreLearner
from tlrl_embedded._core.sarsa import SarsaKernel
from tlrl_embedded.learning.archive import Archive, read_archive, write_archive
from tlrl_embedded.learning.checks import real, several, whole
from tlrl_embedded.learning.layout import ENTRY_BYTES, Layout
from tlrl_embedded.learning.spaces import Axis, Layer

MAX_AXES = 1024
MAX_LAYERS = 256
MAX_ACTIONS = 4096

_SETTINGS = ("alpha", "gamma", "epsilon", "optimism")
_INDICES, _VALUES = "learner/indices", "learner/values"


class Learner(CoreLearner):
    """SARSA on the combined value of layered mesh tables.

        Q     = sum(weight * Q_layer) + optimism
        error = reward + gamma * Q(next observation, next action) - Q(observation, action)
        Q_layer(observation, action) += alpha * error

    An episode is `start`, any number of `step`s, then `terminate`, `truncate` or `abandon`.
    A call that raises has changed nothing.
    """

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
    ) -> None:
        self._axes = several("axes", axes, Axis, MAX_AXES)
        self._layers = several("layers", layers, Layer, MAX_LAYERS)
        self._actions = whole("actions", actions, 1, MAX_ACTIONS)
        self._alpha = real("alpha", alpha, 0, 1)
        self._gamma = real("gamma", gamma, 0, 1)
        self._epsilon = real("epsilon", epsilon, 0, 1)
        self._optimism = real("optimism", optimism, -MAX_VALUE, MAX_VALUE)
        seed = whole("seed", seed, 0, 2**64 - 1)
        self._layout = Layout(self._axes, self._layers, self._actions, self._alpha)
        # Unlike np.zeros, which asks for 2 MiB pages, this takes memory only around the cells visited.
        self._entries = np.frombuffer(mmap.mmap(-1, self._layout.size * ENTRY_BYTES, access=mmap.ACCESS_COPY))
        kernel = SarsaKernel(
            self._layout, self._entries, self._actions, self._gamma, self._epsilon, self._optimism
        )
        super().__init__(self._axes, kernel, seed)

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
        return self._alpha

    @property
    def gamma(self) -> float:
        return self._gamma

    @property
    def epsilon(self) -> float:
        return self._epsilon

    @property
    def optimism(self) -> float:
        return self._optimism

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

    def copy(self, seed: int | None = None, **settings: float) -> Self:
        """A learner that knows the same. It may have another alpha, gamma, epsilon, optimism or seed."""
        archive = self.to_archive()
        for name in settings.keys() - _SETTINGS:
            raise ValueError(f"a copy can change {', '.join(_SETTINGS)} and seed, but not {name}")
        archive.header["learner"].update(settings)
        learner = self.from_archive(archive)
        if seed is not None:
            learner._seed(whole("seed", seed, 0, 2**64 - 1))
        return learner

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes, atomically, all that `load` needs to continue bit for bit."""
        write_archive(path, self.to_archive())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Opens a file from `save`, or any policy file with a learner in it."""
        archive = read_archive(path)
        try:
            return cls.from_archive(archive)
        except ValueError as error:
            raise ValueError(f"cannot load {os.fspath(path)}: {error}") from error

    def to_archive(self) -> Archive:
        """A snapshot, under header["learner"] and arrays named "learner/..."."""
        header = {
            "axes": [asdict(axis) for axis in self._axes],
            "layers": [asdict(layer) for layer in self._layers],
            "actions": self._actions,
            "alpha": self._alpha,
            "gamma": self._gamma,
            "epsilon": self._epsilon,
            "optimism": self._optimism,
            # As text, because many JSON readers round integers to 53 bits.
            "streams": [f"{state:016x}" for state in self._streams()],
            "episode": self._episode(),
        }
        # A robot visits few of a large mesh's cells.
        indices = np.flatnonzero(self._entries != 0).astype(np.uint32)
        return Archive({"learner": header}, {_INDICES: indices, _VALUES: self._entries[indices]})

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        """The inverse of `to_archive`. Whatever else the archive holds is ignored."""
        if "learner" not in archive.header:
            raise ValueError("the archive holds no learner")
        try:
            saved = archive.header["learner"]
            learner = cls(
                [Axis(**axis) for axis in saved["axes"]],
                [Layer(**layer) for layer in saved["layers"]],
                *(saved[name] for name in ("actions", *_SETTINGS)),
            )
            learner._set_streams(*(int(state, 16) for state in saved["streams"]))
            learner._set_entries(archive.arrays[_INDICES], archive.arrays[_VALUES])
            if saved["episode"] is not None:
                learner._set_episode(**saved["episode"])
        except KeyError as error:
            raise ValueError(f"the saved learner is damaged: {error} is missing") from error
        except (TypeError, OverflowError, ValueError) as error:
            raise ValueError(f"the saved learner is damaged: {error}") from error
        return learner

    def __reduce__(self) -> tuple[Callable[[Archive], Self], tuple[Archive]]:
        return self.from_archive, (self.to_archive(),)

    def __repr__(self) -> str:
        names = ("axes", "layers", "actions", *_SETTINGS)
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def _set_entries(self, indices: NDArray[Any], values: NDArray[Any]) -> None:
        if indices.dtype != np.uint32 or values.dtype != np.float64:
            raise ValueError(f"{_INDICES} must be uint32 and {_VALUES} float64")
        if indices.ndim != 1 or indices.shape != values.shape or (indices >= self._entries.size).any():
            raise ValueError("its entries do not fit its layers")
        if not (np.abs(values) <= MAX_VALUE).all():
            raise ValueError(f"it has values that are not numbers within ±{MAX_VALUE:g}")
        self._entries[indices] = values
