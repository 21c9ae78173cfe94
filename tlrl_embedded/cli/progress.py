"""A progress bar, notices and a run's health, on standard error."""

from collections.abc import Mapping
from typing import Any, Self

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column

from tlrl_embedded.control.callback import Callback
from tlrl_embedded.model.errors import for_shell
from tlrl_embedded.runs.health import describe


class ProgressBar(Callback):
    def __init__(self, title: str) -> None:
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            # Only the bar may shrink to fit the terminal.
            MofNCompleteColumn(table_column=Column(no_wrap=True)),
            TextColumn("episodes{task.fields[success]}"),
            TimeRemainingColumn(elapsed_when_finished=True, table_column=Column(no_wrap=True)),
            console=Console(stderr=True),
            # Redrawing from a thread could hold up a tick.
            auto_refresh=False,
        )
        self._row = self._bar.add_task(title, success="")
        self._title, self._drawn_at = title, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def on_progress(self, done: int, total: int, success_rate: float | None) -> None:
        success = "" if success_rate is None else f", {success_rate:.0%} success"
        title = f"{self._title} {self.policy.config.method}" if self.policy else self._title
        self._bar.update(self._row, completed=done, total=total, success=success, description=title)
        self._bar.start()
        if self._bar.get_time() - self._drawn_at > 0.1:
            self._drawn_at = self._bar.get_time()
            self._bar.refresh()

    def on_notice(self, message: str) -> None:
        self._bar.console.out(for_shell(message), highlight=False)

    def on_prompt(self) -> None:
        self.__exit__()

    def on_end(self, health: Mapping[str, Any]) -> None:
        # An emulated run that went well has nothing to tell.
        if "real_time" in health or "unattended" in health or health.get("faults"):
            self.__exit__()
            click.echo(describe(health), err=True)
