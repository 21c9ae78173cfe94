"""Trains the runs that a sweep's folder lacks."""

from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from importlib.util import find_spec

from tlrl_embedded._version import __version__
from tlrl_embedded.control.callback import Callback
from tlrl_embedded.experiments.sweep.folder import SweepFolder
from tlrl_embedded.experiments.sweep.grid import Combination
from tlrl_embedded.experiments.sweep.run import Job
from tlrl_embedded.learning.history import History
from tlrl_embedded.runs.workers import interrupt_postponed, on_cores


def train_missing(
    grid: Sequence[Combination], folder: SweepFolder, jobs: int | None, dask: str | None, callback: Callback
) -> None:
    """Each result is saved as it comes, so that any ending loses only the runs under way."""
    config = grid[0].config
    runs = [Job(combination, seed) for seed in config.seed_range for combination in grid]
    missing = [run for run in runs if not folder.has(run)]
    if kept := len(runs) - len(missing):
        callback.on_notice(f"{kept:,} of {len(runs):,} runs are already in {folder.path}")
    if not missing:
        return
    if kept and folder.begun_by != __version__:
        callback.on_notice(
            f"Release {folder.begun_by} began this sweep, and {__version__} trains the rest; "
            "--overwrite trains them all alike"
        )
    callback.on_progress(kept * config.episodes, len(runs) * config.episodes, None)
    with closing(_on_cores(missing, jobs) if dask is None else _on_cluster(missing, dask)) as results:
        for done, (name, history) in enumerate(results, kept + 1):
            with interrupt_postponed():
                folder.save(name, history)
            callback.on_progress(done * config.episodes, len(runs) * config.episodes, None)


def _on_cores(runs: Sequence[Job], cores: int | None) -> Generator[tuple[str, History]]:
    releases_gil = all(run.combination.releases_gil for run in runs)
    jobs = [run.train for run in runs]
    try:
        yield from on_cores(jobs, releases_gil, cores and min(cores, len(runs)), ordered=False)
    except BrokenExecutor as error:
        raise OSError("a worker crashed or was killed; if memory ran out, go on with fewer --jobs") from error


def _on_cluster(runs: Sequence[Job], address: str) -> Generator[tuple[str, History]]:
    if find_spec("distributed") is None:
        raise ValueError("--dask needs Dask's client: pip install distributed")
    from tlrl_embedded.experiments.sweep.cluster import on_cluster

    return on_cluster(runs, address)
