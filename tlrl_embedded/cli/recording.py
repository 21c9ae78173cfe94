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
    folder: Path,
    policy: Path | Policy | None = None,
) -> Iterator[Conditions]:
    """The conditions with a recorder into `folder`/recordings, if the config asks for one."""
    if not config.records:
        yield conditions
        return
    if config.robot is None:
        raise ValueError(f"{config.task} has no robot, so there is nothing to --record")
    if config.seeds > 1:
        raise ValueError("a recording is of one robot, which runs one seed; leave out --seeds")
    from tlrl_embedded.runs.recording.recorder import Recorder

    with Recorder(
        folder / "recordings", policy, config.record_mb or RECORDING_MB, conditions.reporter.notice
    ) as recorder:
        yield conditions._replace(witnesses=(*conditions.witnesses, recorder))
