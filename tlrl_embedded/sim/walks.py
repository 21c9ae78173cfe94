"""Reads recorded walks: a CSV of time, x and y, or an ETH/UCY `obsmat.txt`."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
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
DELIMITERS = ",;\t "
"""The last stands for any run of spaces and tabs."""
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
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
            "set partner.walks to their file, or choose another partner.kind"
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


def _rows(text: str) -> list[tuple[int, dict[str, str]]]:
    """Each with its line's number. The delimiter is the first under which all rows fit the columns."""
    lines = ["" if line.startswith("# ") else line for line in text.split("\n")]
    faults = []
    for delimiter in DELIMITERS:
        if heading := _heading(lines, delimiter):
            try:
                return _table(lines, delimiter, *heading)
            except ValueError as fault:
                faults.append(fault)
    if faults:
        raise faults[0]
    for number, line in enumerate(lines, 1):
        if line.strip():
            raise ValueError(
                f"line {number}: expected the columns time,x,y or the 8 of an obsmat file, not {brief(line)}"
            )
    return []


def _heading(lines: list[str], delimiter: str) -> tuple[Sequence[str], int] | None:
    """The columns, and how many lines come before the values. Titles above a header are passed over."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        with suppress(ValueError):
            for _, names in _records([line.lower()], delimiter):
                if {"time", "x", "y"} <= set(names):
                    return names, number
    with suppress(ValueError, StopIteration, KeyError):
        _, fields = next(_records(lines, delimiter))
        return _HEADERLESS[len([float(field.replace(",", ".")) for field in fields if field])], 0
    return None


def _table(
    lines: list[str], delimiter: str, columns: Sequence[str], start: int
) -> list[tuple[int, dict[str, str]]]:
    rows = []
    for number, fields in _records(lines, delimiter, start):
        if any(fields[len(columns) :]) or any(columns[len(fields) :]):
            raise ValueError(f"line {number}: expected {len(columns)} values, not {len(fields)}")
        rows.append((number, dict(zip(columns, fields, strict=False))))
    commas = [(n, row[name]) for n, row in rows for name in ("time", "x", "y") if "," in row.get(name, "")]
    if delimiter != ";" and commas and all(_THOUSANDS.fullmatch(value) for _, value in commas):
        raise ValueError(
            "line {}: the comma in {} may mark decimals or thousands; "
            "save the numbers with decimal points and no other marks".format(*commas[0])
        )
    return rows


def _records(lines: list[str], delimiter: str, start: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Those that hold anything, each with the number of its first line."""
    tidied = (" ".join(line.split()) if delimiter == " " else line.rstrip(" ") for line in lines[start:])
    reader = csv.reader(tidied, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for record in reader:
            if any(fields := [field.strip() for field in record]):
                yield number, fields
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {number}: quotes must enclose a whole value ({error})") from error


def _number(text: str, column: str, line: int) -> float:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) <= MAX_VALUE:
        raise ValueError(f"line {line}: {column} must be a number within ±{MAX_VALUE:g}, not {brief(text)}")
    return value


def _at_unit_speed(walks: list[Walk]) -> list[Walk]:
    """One scale for all, so that a brisk walker stays brisker than a slow one."""
    travel = sum(np.hypot(*np.diff(walk[:, 1:], axis=0).T).sum() for walk in walks)
    scale = sum(walk[-1, 0] for walk in walks) / travel
    return [walk * (1, scale, scale) for walk in walks]
