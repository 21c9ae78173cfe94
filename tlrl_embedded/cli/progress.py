"""A progress bar on standard error, and the prompt between a real robot's episodes."""

import sys
from collections.abc import Mapping
from typing import Any, Self

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column

from tlrl_embedded.cli.prompts import asking
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.runs.health import describe
from tlrl_embedded.runs.reporter import Reporter


class ProgressBar(Reporter):
    def __init__(self, title: str, asks: bool = True) -> None:
        self._asks = asks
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
        self._drawn_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def progress(self, done: int, total: int, success_rate: float | None) -> None:
        success = "" if success_rate is None else f", {success_rate:.0%} success"
        self._bar.update(self._row, completed=done, total=total, success=success)
        self._bar.start()
        if self._bar.get_time() - self._drawn_at > 0.1:
            self._drawn_at = self._bar.get_time()
            self._bar.refresh()

    def recovering(self, fault: RobotError) -> None:
        self.notice(f"Re-arming after a fault: {fault}")

    def notice(self, message: str) -> None:
        self._bar.console.out(message, highlight=False)

    def report(self, health: Mapping[str, Any]) -> None:
        # An emulated run that went well has nothing to tell.
        if "real_time" in health or "unattended" in health or health.get("faults"):
            self.__exit__()
            click.echo(describe(health), err=True)

    def get_ready(self) -> None:
        if not self._asks:
            return
        self.__exit__()
        with asking():
            click.echo("Put everything in place, stand clear and press Enter. ", nl=False, err=True)
            if not sys.stdin.readline():
                raise KeyboardInterrupt
