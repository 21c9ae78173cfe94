"""Trains runs on a Dask cluster, through joblib."""

import logging
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing
from typing import Any

from distributed import Client, KilledWorker
from joblib import Parallel, ParallelBackendBase, delayed

from tlrl_embedded._version import __version__
from tlrl_embedded.experiments.sweep.identity import files_of
from tlrl_embedded.experiments.sweep.run import Job, train_elsewhere
from tlrl_embedded.learning.history import History
from tlrl_embedded.runs.workers import cancel_quietly

CONNECT_SECONDS, WORKER_SECONDS = 10, 60
# Enough in hand for workers that join later.
QUEUED_RUNS = 1000


class _Backend(ParallelBackendBase):  # type: ignore[misc]
    """joblib's own Dask backend waits for ever on a job that killed its workers."""

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__()
        self._client = client
        self._futures: set[Any] = set()  # Dask cancels a job that nobody refers to.

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Any:
        future = self._client.submit(func, pure=False)
        self._futures.add(future)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        self._futures.discard(future)
        return future.result()


def on_cluster(runs: Sequence[Job], address: str) -> Generator[tuple[str, History]]:
    """Results as they come. Closing the generator withdraws the runs that have not begun."""
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Its failures are raised here too.
    cancel_quietly()
    with _connected(address) as client:
        _check_workers(client, address)
        paths = {run.combination.digest: files_of(run.combination.config) for run in runs}
        files = {
            digest: {key: (path.name, path.read_bytes()) for key, path in named.items()}
            for digest, named in paths.items()
        }
        jobs = (delayed(train_elsewhere)(run, files[run.combination.digest]) for run in runs)
        parallel = Parallel(QUEUED_RUNS, _Backend(client), "generator_unordered", pre_dispatch=QUEUED_RUNS)
        try:
            with closing(parallel(jobs)) as results:
                yield from results
        except KilledWorker as error:
            raise OSError("a run ended each worker that tried it; see the workers' logs") from error
        except CancelledError as error:
            raise OSError(f"the Dask scheduler at {address} has gone, or cancelled the runs") from error


def _connected(address: str) -> Any:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError as error:
        raise OSError(f"no Dask scheduler answers at {address}") from error
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"--dask: cannot use {address!r}: {error}; write tcp://HOST:PORT") from error


def _check_workers(client: Any, address: str) -> None:
    # Nested, so that it travels whole, and runs where the package is missing.
    def installed() -> str | None:
        try:
            from tlrl_embedded._version import __version__ as version
        except ImportError:
            return None
        return version

    try:
        # A job, and no mere question, so that an adaptive cluster starts a worker.
        client.submit(installed, pure=False).result(timeout=WORKER_SECONDS)
    except TimeoutError:
        raise OSError(f"the cluster at {address} had no free worker for {WORKER_SECONDS} s") from None
    for worker, version in client.run(installed).items():
        if version != __version__:
            raise ValueError(f"the worker {worker} needs tlrl-embedded {__version__}, and has {version}")
