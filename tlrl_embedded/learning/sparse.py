"""Stores a table as its non-zero entries, since a robot visits few of a large mesh's cells."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.kernel import MAX_VALUE


def pack_table(prefix: str, table: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    indices = np.flatnonzero(table != 0).astype(np.uint32)
    return {f"{prefix}indices": indices, f"{prefix}values": table[indices]}


def unpack_table(prefix: str, arrays: Mapping[str, NDArray[Any]], table: NDArray[np.float64]) -> None:
    indices, values = arrays[f"{prefix}indices"], arrays[f"{prefix}values"]
    if indices.dtype != np.uint32 or values.dtype != np.float64:
        raise ValueError(f"{prefix}indices must be uint32 and {prefix}values float64")
    if indices.ndim != 1 or indices.shape != values.shape or (indices >= table.size).any():
        raise ValueError("its entries do not fit its layers")
    if not (np.abs(values) <= MAX_VALUE).all():
        raise ValueError(f"it has values that are not numbers within ±{MAX_VALUE:g}")
    table[indices] = values
