"""Runs independent jobs on this machine's cores, through joblib."""

import os
import warnings
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any

from joblib import Parallel

from tlrl_embedded.runs.interrupts import children_deaf_to_ctrl_c, exit_with_parent


def on_cores(
    jobs: Iterable[Any], releases_gil: bool, cores: int | None = None, ordered: bool = True
) -> Generator[Any]:
    """The results of joblib's `delayed` jobs. Closing the generator cancels the rest."""
    # Threads start at once, but only a native loop runs in parallel on them.
    workers = (
        {"backend": "threading"}
        if releases_gil
        else {"initializer": exit_with_parent, "initargs": (os.getpid(),)}
    )
    return_as = "generator" if ordered else "generator_unordered"
    cancel_quietly()
    with Parallel(n_jobs=cores or -1, return_as=return_as, **workers) as parallel:
        with children_deaf_to_ctrl_c():
            results = parallel(jobs)
        with closing(results):
            yield from results


def cancel_quietly() -> None:
    """joblib warns of jobs left undone, but Ctrl-C cancels them on purpose."""
    warnings.filterwarnings("ignore", r"\d+ tasks ", module="joblib")
