"""What `train` and `run` ask of the person at the terminal, and show them."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from firmware_bridge.emulators.faults import Faults
from tlrl_embedded.cli.options import InjectedFaults
from tlrl_embedded.cli.progress import ProgressBar
from tlrl_embedded.cli.prompts import at_terminal, confirm
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.dashboard.site import Site


@contextmanager
def attended(
    title: str,
    config: Config,
    rearm: bool,
    wheels_up: bool,
    faults: InjectedFaults,
    unattended: bool,
    yes: bool = False,
    by_hand: bool = False,
) -> Iterator[Conditions]:
    with ProgressBar(title, asks=not yes) as bar:
        conditions = Conditions(
            bar,
            rearm,
            Faults(**faults.link, seed=config.seed) if faults.link else None,
            unattended=unattended,
            broken=faults.broken,
        )
        conditions.check(config)
        if wheels_up and config.on != "bench":
            raise ValueError(f"--wheels-up goes with --on bench, and this run is on {config.on}")
        if config.on == "bench" and not (wheels_up or _confirmed()):
            raise ValueError("--on bench turns real motors: put the wheels in the air, then add --wheels-up")
        if config.on == "hardware" and not (yes or unattended or by_hand or at_terminal()):
            raise ValueError(
                "--on hardware waits for Enter before each episode, and there is no terminal to ask at; "
                "to let the robot start by itself, add --yes or --unattended"
            )
        yield conditions


def shown(
    conditions: Conditions, config: Config, site: Site | None, doing: str, successes: Iterable[float] = ()
) -> AbstractContextManager[Conditions]:
    """The conditions with a dashboard, if the options ask for one."""
    if site is None:
        return nullcontext(conditions)
    from tlrl_embedded.runs.dashboard.session import with_dashboard

    return with_dashboard(conditions, config, site, doing, successes)


def _confirmed() -> bool:
    return at_terminal() and confirm("The real motors will turn. Are the wheels in the air?", err=True)
