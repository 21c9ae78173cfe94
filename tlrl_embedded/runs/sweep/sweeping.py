"""Trains the runs that a sweep's folder lacks."""

from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from importlib.util import find_spec

from joblib import delayed

from tlrl_embedded import __version__
from tlrl_embedded.runs.interrupts import interrupt_postponed
from tlrl_embedded.runs.reporter import Reporter
from tlrl_embedded.runs.sweep.folder import SweepFolder
from tlrl_embedded.runs.sweep.grid import Combination
from tlrl_embedded.runs.sweep.run import History, Run
from tlrl_embedded.runs.workers import on_cores


def train_missing(
    grid: Sequence[Combination], folder: SweepFolder, jobs: int | None, dask: str | None, reporter: Reporter
) -> None:
    """Each result is saved as it comes, so that any ending loses only the runs under way."""
    config = grid[0].config
    runs = [Run(combination, seed) for seed in config.seed_range for combination in grid]
    missing = [run for run in runs if not folder.has(run)]
    if kept := len(runs) - len(missing):
        reporter.notice(f"{kept:,} of {len(runs):,} runs are already in {folder.path}")
    if not missing:
        return
    if kept and folder.begun_by != __version__:
        reporter.notice(
            f"Release {folder.begun_by} began this sweep, and {__version__} trains the rest; "
            "--overwrite trains them all alike"
        )
    reporter.progress(kept * config.episodes, len(runs) * config.episodes, None)
    with closing(_on_cores(missing, jobs) if dask is None else _on_cluster(missing, dask)) as results:
        for done, (name, history) in enumerate(results, kept + 1):
            with interrupt_postponed():
                folder.save(name, history)
            reporter.progress(done * config.episodes, len(runs) * config.episodes, None)


def _on_cores(runs: Sequence[Run], cores: int | None) -> Generator[tuple[str, History]]:
    releases_gil = all(run.combination.releases_gil for run in runs)
    jobs = [delayed(run.train)() for run in runs]
    try:
        yield from on_cores(jobs, releases_gil, cores and min(cores, len(runs)), ordered=False)
    except BrokenExecutor as error:
        raise OSError("a worker crashed or was killed; if memory ran out, go on with fewer --jobs") from error


def _on_cluster(runs: Sequence[Run], address: str) -> Generator[tuple[str, History]]:
    if find_spec("distributed") is None:
        raise ValueError("--dask needs Dask's client: pip install distributed")
    from tlrl_embedded.runs.sweep.cluster import on_cluster

    return on_cluster(runs, address)
