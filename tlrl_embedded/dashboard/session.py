"""Adds a dashboard to a run."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

from tlrl_embedded.control.arbiter import Arbiter
from tlrl_embedded.dashboard.server_process import serving
from tlrl_embedded.dashboard.view import View
from tlrl_embedded.platforms.base import RunOptions
from tlrl_embedded.tasks.config import Config


@contextmanager
def with_dashboard(
    options: RunOptions,
    arbiter: Arbiter,
    config: Config,
    port: int,
    lan: bool,
    doing: str,
    successes: Iterable[float] = (),
) -> Iterator[RunOptions]:
    """`successes` are those of the episodes that a resumed run has behind it. Port 0 is any that is free."""
    view = View(doing, config, arbiter, successes, asks=options.confirm is not None)
    with (
        serving(port, lan, arbiter, view.make) as link,
        view.noting_the_end(),
        _given(link, options.callbacks.on_notice),
    ):
        yield options.with_callback(view)._replace(arbiter=arbiter)


@contextmanager
def _given(link: str, say: Callable[[str], None]) -> Iterator[None]:
    """Standard error that is no terminal is some log, which must not hold the token."""
    if sys.stderr.isatty():
        say(f"Dashboard: {link}")
        yield
        return
    with TemporaryFile("w") as private:  # It has no name, so not even a kill leaves it behind.
        print(link, file=private, flush=True)
        say(f"Dashboard: its link, which holds the token, is in /proc/{os.getpid()}/fd/{private.fileno()}")
        yield
