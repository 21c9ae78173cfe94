"""The `tlrl` command. Subcommands import their work when they run, so that --help is quick."""

import click

from tlrl_embedded._version import __version__
from tlrl_embedded.cli.devices import emulate, flash, see, speed
from tlrl_embedded.cli.doctor import doctor
from tlrl_embedded.cli.drive import drive, follow
from tlrl_embedded.cli.exits import Commands
from tlrl_embedded.cli.experiments import reproduce, sweep
from tlrl_embedded.cli.explain import explain
from tlrl_embedded.cli.learn import demo, run, service, train
from tlrl_embedded.cli.replay import replay


@click.group(
    cls=Commands,
    commands=[
        demo,
        train,
        run,
        drive,
        follow,
        replay,
        explain,
        sweep,
        reproduce,
        see,
        flash,
        doctor,
        speed,
        emulate,
        service,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def tlrl() -> None:
    """Let a small robot learn, on board, to approach and guide a partner.

    Start with `tlrl demo`.
    """
