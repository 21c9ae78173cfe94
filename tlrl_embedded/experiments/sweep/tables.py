"""A sweep's ranking for the terminal, and its CSV files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tlrl_embedded.experiments.sweep import MEASURES
from tlrl_embedded.experiments.sweep.grid import spelt
from tlrl_embedded.experiments.sweep.ranking import RankedCombination
from tlrl_embedded.experiments.sweep.run import Job
from tlrl_embedded.experiments.tables import aligned, write_csv

SHOWN = 20


def for_terminal(standings: Sequence[RankedCombination]) -> str:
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


def write_ranking(standings: Sequence[RankedCombination], path: Path) -> None:
    headings = [name for measure in MEASURES for name in (measure, f"{measure}_sd")]
    rows: list[list[Any]] = [["rank", *standings[0].combination.values, *headings, "minutes_to_90"]]
    for place, standing in enumerate(standings, 1):
        scores = [score for m in MEASURES for score in (standing.mean(m), standing.deviation(m))]
        rows.append([place, *_values(standing), *map(_number, scores), _minutes(standing)])
    write_csv(rows, path)


def write_runs(standings: Sequence[RankedCombination], path: Path) -> None:
    rows: list[list[Any]] = [["rank", *standings[0].combination.values, "seed", *MEASURES, "result"]]
    for place, standing in enumerate(standings, 1):
        combination, values = standing.combination, _values(standing)
        for seed, *scores in zip(combination.config.seed_range, *standing.scores.values(), strict=True):
            rows.append([place, *values, seed, *map(_number, scores), Job(combination, seed).name])
    write_csv(rows, path)


def _values(standing: RankedCombination) -> list[str]:
    return [spelt(value) for value in standing.combination.values.values()]


def _with_spread(standing: RankedCombination, measure: str) -> str:
    deviation = standing.deviation(measure)
    return f"{standing.mean(measure):.3f}" + ("" if deviation is None else f" ± {deviation:.3f}")


def _minutes(standing: RankedCombination) -> str:
    return f"{standing.seconds_to_90 / 60:.1f}" if standing.seconds_to_90 else ""


def _number(score: float | None) -> str:
    return "" if score is None else f"{score:.6g}"
