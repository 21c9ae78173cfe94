"""Questions for the person at the terminal. Keys that were pressed before a question never answer it."""

import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager

import click


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


@contextmanager
def asking() -> Iterator[None]:
    """Put around each prompt. A terminal that closes meanwhile acts like Ctrl-C."""
    if not at_terminal():
        yield
        return
    try:
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        yield
    except (termios.error, OSError):
        raise KeyboardInterrupt from None
    except click.Abort:
        if at_terminal():
            raise
        raise KeyboardInterrupt from None


def confirm(question: str, err: bool = False) -> bool:
    with asking():
        return click.confirm(question, default=False, err=err)


def wait_for_enter(request: str) -> None:
    with asking():
        click.prompt(request, default="", show_default=False, prompt_suffix=". ")
