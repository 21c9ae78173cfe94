"""The `tlrl` command. Subcommands import their work when they run, so that --help is quick."""

import signal
import sys
from typing import Any

import click

from tlrl_embedded import __version__
from tlrl_embedded.cli.devices import emulate, see
from tlrl_embedded.cli.doctor import doctor
from tlrl_embedded.cli.flash import flash
from tlrl_embedded.cli.learn import demo, run, train
from tlrl_embedded.cli.study import explain, reproduce
from tlrl_embedded.model.errors import RobotError

BAD_INPUT, FAULT, INTERRUPTED = 2, 1, 130


class _Commands(click.Group):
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


@click.group(
    cls=_Commands,
    commands=[demo, train, run, explain, reproduce, see, flash, doctor, emulate],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def tlrl() -> None:
    """Let a small robot learn, on board, to approach and guide another.

    Start with `tlrl demo`.
    """


def main() -> None:
    # A kill or a closed terminal unwinds like Ctrl-C: the motors stop and the learner is saved.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    tlrl()
