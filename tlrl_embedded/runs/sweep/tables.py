"""A sweep's ranking for the terminal, and its CSV files."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tlrl_embedded.model.choices import MEASURES
from tlrl_embedded.model.files import write_atomically
from tlrl_embedded.runs.reproduce.table import aligned
from tlrl_embedded.runs.sweep.grid import spelt
from tlrl_embedded.runs.sweep.ranking import Standing
from tlrl_embedded.runs.sweep.run import Run

SHOWN = 20


def for_terminal(standings: Sequence[Standing]) -> str:
    first = standings[0].combination
    timed = first.config.robot is not None
    table = [["rank", *first.values, *MEASURES, *["minutes to 90%"] * timed]]
    for place, standing in enumerate(standings[:SHOWN], 1):
        scores = [_with_spread(standing, measure) for measure in MEASURES]
        table.append(
            [str(place), *_values(standing), *scores, *[_minutes(standing) or "not reached"] * timed]
        )
    rest = f"\n... and {len(standings) - SHOWN:,} more" if len(standings) > SHOWN else ""
    return aligned(table) + rest


def write_ranking(standings: Sequence[Standing], path: Path) -> None:
    headings = [name for measure in MEASURES for name in (measure, f"{measure}_sd")]
    rows: list[list[Any]] = [["rank", *standings[0].combination.values, *headings, "minutes_to_90"]]
    for place, standing in enumerate(standings, 1):
        scores = [score for m in MEASURES for score in (standing.mean(m), standing.deviation(m))]
        rows.append([place, *_values(standing), *map(_number, scores), _minutes(standing)])
    _write(rows, path)


def write_runs(standings: Sequence[Standing], path: Path) -> None:
    rows: list[list[Any]] = [["rank", *standings[0].combination.values, "seed", *MEASURES, "result"]]
    for place, standing in enumerate(standings, 1):
        combination, values = standing.combination, _values(standing)
        for seed, *scores in zip(combination.config.seed_range, *standing.scores.values(), strict=True):
            rows.append([place, *values, seed, *map(_number, scores), Run(combination, seed).name])
    _write(rows, path)


def _values(standing: Standing) -> list[str]:
    return [spelt(value) for value in standing.combination.values.values()]


def _with_spread(standing: Standing, measure: str) -> str:
    deviation = standing.deviation(measure)
    return f"{standing.mean(measure):.3f}" + ("" if deviation is None else f" ± {deviation:.3f}")


def _minutes(standing: Standing) -> str:
    return f"{standing.seconds_to_90 / 60:.1f}" if standing.seconds_to_90 else ""


def _number(score: float | None) -> str:
    return "" if score is None else f"{score:.6g}"


def _write(rows: Iterable[Sequence[Any]], path: Path) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    write_atomically(path, text.getvalue().encode())
