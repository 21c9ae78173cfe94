"""Trains runs on a Dask cluster."""

import logging
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from distributed import Client, KilledWorker, as_completed

from tlrl_embedded._version import __version__
from tlrl_embedded.experiments.sweep.identity import files_of
from tlrl_embedded.experiments.sweep.run import Job, train_elsewhere
from tlrl_embedded.learning.history import History

CONNECT_SECONDS, WORKER_SECONDS = 10, 60


def on_cluster(runs: Sequence[Job], address: str) -> Generator[tuple[str, History]]:
    """Results as they come. Closing the generator withdraws the runs that have not begun."""
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Its failures are raised here too.
    with _connected(address) as client:
        _check_workers(client, address)
        paths = {run.combination.digest: files_of(run.combination.config) for run in runs}
        files = {
            digest: {key: (path.name, path.read_bytes()) for key, path in named.items()}
            for digest, named in paths.items()
        }
        futures = [
            client.submit(train_elsewhere, run, files[run.combination.digest], pure=False) for run in runs
        ]
        try:
            for future in as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
                yield future.result()
                future.release()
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
