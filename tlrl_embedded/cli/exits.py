"""How the commands end: a line and an exit status for each way of failing."""

import signal
import sys
from typing import Any

import click

from tlrl_embedded.model.errors import RobotError

BAD_INPUT, FAULT, INTERRUPTED = 2, 1, 130


class Commands(click.Group):
    """Turns each way of failing into one line and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except ValueError as error:
            status, message = BAD_INPUT, f"Error: {error}"
        except (
            FileNotFoundError,
            FileExistsError,
            IsADirectoryError,
            NotADirectoryError,
            PermissionError,
        ) as error:
            status, message = BAD_INPUT, f"Error: {_explain(error)}"
        except (RobotError, OSError) as error:
            status, message = FAULT, f"Error: {_explain(error)}"
        except KeyboardInterrupt:
            status, message = INTERRUPTED, "Stopped."
        click.echo(message, err=True)
        sys.exit(status)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def unwind_on_kill() -> None:
    """A kill or a closed terminal then acts like Ctrl-C: the motors stop and the work is saved."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
