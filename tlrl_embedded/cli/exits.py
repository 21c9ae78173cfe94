"""How the commands end: a line and an exit status for each way of failing."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from tlrl_embedded.cli.launch import INTERRUPTED
from tlrl_embedded.model.errors import RobotError, for_shell

BAD_INPUT, FAULT = 2, 1
_BAD_NAMES = {
    *(errno.ENOENT, errno.EEXIST, errno.EISDIR, errno.ENOTDIR),
    *(errno.EACCES, errno.EPERM, errno.ELOOP, errno.ENAMETOOLONG),
}


class Commands(click.Group):
    """Turns each way of failing into one line and an exit status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _ending_plainly():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _ending_plainly():
            return super().invoke(ctx)


@contextmanager
def _ending_plainly() -> Iterator[None]:
    try:
        yield
        return
    except BrokenPipeError:
        raise
    except ValueError as error:
        status, message = BAD_INPUT, f"Error: {error}"
    except OSError as error:
        status, message = BAD_INPUT if error.errno in _BAD_NAMES else FAULT, f"Error: {_explain(error)}"
    except RobotError as error:
        status, message = FAULT, f"Error: {error}"
    except MemoryError as error:
        status, message = FAULT, f"Error: this computer has too little memory free. {error}".strip()
    except KeyboardInterrupt:
        status, message = INTERRUPTED, "Stopped."
    except click.Abort as error:  # At a prompt, by Ctrl-C or by the end of input.
        if not isinstance(error.__context__, KeyboardInterrupt):
            raise
        status, message = INTERRUPTED, "\nStopped."
    click.echo(for_shell(message), err=True)
    sys.exit(status)


def _explain(error: OSError) -> str:
    if error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
