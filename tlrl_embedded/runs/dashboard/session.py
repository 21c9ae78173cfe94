"""Adds a dashboard to a run's conditions."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryFile

from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.dashboard.controls import Controls
from tlrl_embedded.runs.dashboard.server_process import serving
from tlrl_embedded.runs.dashboard.sharing import SharedEnvironment
from tlrl_embedded.runs.dashboard.site import Site
from tlrl_embedded.runs.dashboard.view import View


@contextmanager
def with_dashboard(
    conditions: Conditions,
    config: Config,
    site: Site,
    doing: str,
    successes: Iterable[float] = (),
    by_hand: bool = False,
) -> Iterator[Conditions]:
    """`successes` are those of the episodes that a resumed run has behind it."""
    if config.robot is None:
        raise ValueError(f"the dashboard is for a robot's task, and {config.task} has no robot")
    if config.seeds > 1:
        raise ValueError("the dashboard shows one robot, which runs one seed; leave out --seeds")
    controls = Controls()
    controls.paused, controls.by_hand = conditions.paused, by_hand
    view = View(doing, config, controls, successes)
    with (
        serving(site.port, site.lan, controls, view.make) as link,
        view.noting_the_end(),
        _given(link, conditions.reporter.notice),
    ):
        yield conditions._replace(
            witnesses=(*conditions.witnesses, view),
            environment=partial(SharedEnvironment, controls, by_hand),
            by_hand=by_hand,
        )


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
