"""How a command that drives a robot switches recording on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tlrl_embedded.model.choices import RECORDING_MB
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.policy import Policy


@contextmanager
def recorded(
    conditions: Conditions,
    config: Config,
    record: bool | None,
    megabytes: float | None,
    folder: Path,
    policy: Path | Policy | None = None,
) -> Iterator[Conditions]:
    """The conditions with a recorder into `folder`/recordings, if the options ask for one."""
    if not (config.on == "hardware" if record is None else record):
        if megabytes is not None:
            raise ValueError("--record-mb is a recording's budget, and this run has none; add --record")
        yield conditions
        return
    if config.robot is None:
        raise ValueError(f"{config.task} has no robot, so there is nothing to --record")
    if config.seeds > 1:
        raise ValueError("a recording is of one robot, which runs one seed; leave out --seeds")
    from tlrl_embedded.runs.recording.recorder import Recorder

    with Recorder(
        folder / "recordings", policy, megabytes or RECORDING_MB, conditions.reporter.notice
    ) as recorder:
        yield conditions._replace(witnesses=(*conditions.witnesses, recorder))
