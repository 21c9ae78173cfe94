"""Where each layer's meshes lie in the learner's one flat array of entries."""

import math
import mmap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.checks import distinct
from tlrl_embedded.learning.spaces import Axis, Layer

MAX_TABLE_BYTES = 2**29
ENTRY_BYTES = 8


class Cut(NamedTuple):
    """One number of the observation, with the bins that a layer gives it."""

    source: int
    axis: Axis


class Dimension(NamedTuple):
    axis: int  # an index into the layout's cuts
    stride: int
    carry_from: float  # values at least this far through a bin count to the next one


class Mesh(NamedTuple):
    origin: int
    dimensions: list[Dimension]
    weight: float
    alpha: float


class Layout:
    """Layers follow one another, each in C order with the shape (tilings, *bins, columns)."""

    def __init__(
        self,
        axes: Sequence[Axis],
        layers: Sequence[Layer],
        columns: int,
        alpha: float,
        interpolated: bool = False,
    ) -> None:
        distinct("axis names", (axis.name for axis in axes))
        numbered: dict[Cut, int] = {}
        used = [[numbered.setdefault(cut, len(numbered)) for cut in _cuts(axes, layer)] for layer in layers]
        self.cuts = list(numbered)
        self.shapes = [
            (
                layer.tilings,
                *(_extent(self.cuts[n].axis, interpolated or layer.tilings > 1) for n in numbers),
                columns,
            )
            for layer, numbers in zip(layers, used, strict=True)
        ]
        *self.origins, self.size = accumulate(map(math.prod, self.shapes), initial=0)
        if self.size * ENTRY_BYTES > MAX_TABLE_BYTES:
            raise ValueError(
                f"the tables would take {-(-self.size * ENTRY_BYTES // 2**20):,} MiB, and the limit is "
                f"{MAX_TABLE_BYTES >> 20} MiB: use fewer bins, or several layers with fewer axes in each"
            )
        self.meshes: list[Mesh] = []
        for layer, numbers, shape, origin in zip(layers, used, self.shapes, self.origins, strict=True):
            self.meshes += _tile(layer, numbers, shape, origin, alpha)
        self.most_corners = sum(len(numbers) + 1 for numbers in used)

    def new_table(self) -> NDArray[np.float64]:
        """Unlike np.zeros, which asks for 2 MiB pages, this takes memory only around the cells visited."""
        return np.frombuffer(mmap.mmap(-1, self.size * ENTRY_BYTES, access=mmap.ACCESS_COPY))


def _cuts(axes: Sequence[Axis], layer: Layer) -> list[Cut]:
    names = [axis.name for axis in axes]
    for name in layer.axis_names:
        if name not in names:
            raise ValueError(f"a layer uses the unknown axis {name!r}; the axes are {', '.join(names)}")
    sources = [names.index(name) for name in layer.axis_names]
    bins = layer.bins or [None] * len(sources)
    return [
        Cut(source, replace(axes[source], bins=n or axes[source].bins))
        for source, n in zip(sources, bins, strict=True)
    ]


def _extent(axis: Axis, by_edges: bool) -> int:
    """An offset or an interpolated mesh has an entry for each edge of a bin, which is one more."""
    return (axis.unseen is not None) + axis.bins + by_edges


def _tile(layer: Layer, used: list[int], shape: tuple[int, ...], origin: int, alpha: float) -> Iterator[Mesh]:
    tilings = layer.tilings
    mesh_size, *strides = (math.prod(shape[i + 1 :]) for i in range(len(shape) - 1))
    for tiling in range(tilings):
        # Each axis shifts at its own pace, so that the meshes do not line up along the diagonal.
        # A pace with no factor in common with `tilings` visits every offset once.
        shifts = (tiling * pace % tilings for pace in count(1) if math.gcd(pace, tilings) == 1)
        dimensions = [
            Dimension(axis, stride, (tilings - shift) / tilings if shift else math.inf)
            for axis, stride, shift in zip(used, strides, shifts, strict=False)
        ]
        yield Mesh(
            origin + tiling * mesh_size,
            dimensions,
            layer.weight / tilings,
            alpha if layer.alpha is None else layer.alpha,
        )


FAINTEST = 0.001
MAX_AGE = 1000
MAX_TRACES = 2**22


def fading(decay: float, layout: Layout) -> NDArray[np.float64]:
    """The share of an error that goes to a move of each age, up to the first age that gets none."""
    shares = [1.0]
    while len(shares) < MAX_AGE and shares[-1] * decay >= FAINTEST:
        shares.append(shares[-1] * decay)
    if (count := len(shares) * len(layout.meshes)) > MAX_TRACES:
        raise ValueError(
            f"it would keep {count:,} traces, and the limit is {MAX_TRACES:,}: "
            "lower trace_decay, or use fewer tilings"
        )
    return np.array([*shares, 0.0])


def checked_traces(traces: NDArray[Any], layout: Layout) -> NDArray[np.int32]:
    """The kernel indexes with them unchecked."""
    if traces.dtype == np.int32 and traces.ndim == 2 and len(traces) == len(layout.meshes):
        edges = np.array([[mesh.origin] for mesh in layout.meshes] + [[layout.size]])
        if ((traces == -1) | ((edges[:-1] <= traces) & (traces < edges[1:]))).all():
            return traces
    raise ValueError("its traces do not fit its layers")
