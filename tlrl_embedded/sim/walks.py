"""Reads recorded walks: a CSV of time, x and y, or an ETH/UCY `obsmat.txt`."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from reprlib import repr as brief

import numpy as np
from numpy.typing import NDArray

MAX_BYTES = 16 * 2**20
MAX_VALUE = 1e12
MIN_SECONDS, MIN_STEP = 2.0, 1e-9
MAX_TITLE_LINES = 100
OBSMAT_COLUMNS = ("frame", "id", "x", "z", "y", "vx", "vz", "vy")
OBSMAT_SAMPLE_SECONDS = 0.4
_HEADERLESS = {3: ("time", "x", "y"), len(OBSMAT_COLUMNS): OBSMAT_COLUMNS}

Walk = NDArray[np.float64]
"""A row of time, x and y for each sample."""


def read_walks(path: Path) -> Sequence[Walk]:
    """One for each `id`. Each starts at time 0, and together they have a mean speed of 1."""
    try:
        status = path.stat()
    except OSError as error:
        raise ValueError(
            f"cannot read the walks in {path}: {error.strerror}; "
            "give their place with --set partner.walks=FILE, or choose another partner.kind"
        ) from error
    if not path.is_file():
        raise ValueError(f"partner.walks must be a file, which {path} is not")
    if status.st_size > MAX_BYTES:
        raise ValueError(f"{path} is over {MAX_BYTES // 2**20} MiB, too large for a file of walks")
    return _read(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=2)
def _read(path: Path, *_version: int) -> Sequence[Walk]:
    try:
        walks = _parse(path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not text in UTF-8; save it as that") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return _at_unit_speed(walks)


def _parse(text: str) -> list[Walk]:
    people: defaultdict[str, list[tuple[float, float, float]]] = defaultdict(list)
    in_frames = False
    for number, row in _rows(text):
        in_frames = "time" not in row
        clock = "frame" if in_frames else "time"
        when, x, y = (_number(row[name], name, number) for name in (clock, "x", "y"))
        samples = people[row.get("id", "")]
        if samples and when - samples[-1][0] < MIN_STEP:
            raise ValueError(
                f"line {number}: {clock} must increase, but {when:g} follows {samples[-1][0]:g}; "
                "each walk needs an id of its own"
            )
        samples.append((when, x, y))
    walks = [np.subtract(samples, samples[0]) for samples in people.values() if len(samples) > 1]
    if in_frames and walks:
        # Collections differ in how many frames lie between samples.
        frames = np.median(np.concatenate([np.diff(walk[:, 0]) for walk in walks]))
        walks = [walk * (OBSMAT_SAMPLE_SECONDS / frames, 1, 1) for walk in walks]
    walks = [walk for walk in walks if walk[-1, 0] >= MIN_SECONDS]
    if not any(np.abs(walk[:, 1:]).max() > MIN_STEP for walk in walks):
        raise ValueError(f"it has no walk that moves and lasts at least {MIN_SECONDS:g} s")
    return walks


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Whatever stands above the header, such as a title, is passed over."""
    columns: Sequence[str] = ()
    lines, start = text.split("\n"), 0
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        if {"time", "x", "y"} <= set(names := _fields(line.lower())) and not line.startswith("# "):
            columns, start = names, number
            break
    for number, line in enumerate(lines[start:], start + 1):
        if not line or line.startswith("# ") or not any(fields := _fields(line)):
            continue
        if not columns:
            if len(fields) not in _HEADERLESS or fields[0][:1].isalpha():
                raise ValueError(
                    f"line {number}: expected the columns time,x,y or the 8 of an obsmat file, "
                    f"not {brief(line)}"
                )
            columns = _HEADERLESS[len(fields)]
        if len(fields) != len(columns):
            raise ValueError(f"line {number}: expected {len(columns)} values, not {len(fields)}")
        yield number, dict(zip(columns, fields, strict=True))


def _fields(line: str) -> list[str]:
    separator = next((mark for mark in ";," if mark in line), None)
    return [field.strip(' \t"') for field in line.split(separator)]


def _number(text: str, column: str, line: int) -> float:
    try:
        value = float(text)
    except ValueError:
        if "," in text:  # Between semicolons, as spreadsheets in much of the world write them.
            return _number(text.replace(",", "."), column, line)
        value = math.nan
    if not abs(value) <= MAX_VALUE:
        raise ValueError(f"line {line}: {column} must be a number within ±{MAX_VALUE:g}, not {brief(text)}")
    return value


def _at_unit_speed(walks: list[Walk]) -> list[Walk]:
    """One scale for all, so that a brisk walker stays brisker than a slow one."""
    travel = sum(np.hypot(*np.diff(walk[:, 1:], axis=0).T).sum() for walk in walks)
    scale = sum(walk[-1, 0] for walk in walks) / travel
    return [walk * (1, scale, scale) for walk in walks]
