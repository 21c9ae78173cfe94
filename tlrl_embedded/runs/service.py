"""The systemd unit that continues a run, unattended."""

import getpass
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from tlrl_embedded.runs.folder import RunFolder
from tlrl_embedded.runs.options import Options
from tlrl_embedded.tasks.config import Config

# At boot the board and the camera may appear after the unit has started.
SETTLE_SECONDS = 15


def unit(config: Config, folder: RunFolder, arguments: Sequence[str], after_power_cut: bool) -> str:
    """`arguments` are those of `tlrl train`. Without `after_power_cut` the unit cannot be enabled."""
    Options(unattended=True).check(config)
    if config.platform.real_motors and not config.platform.real_world and "--wheels-up" not in arguments:
        raise ValueError("a service cannot ask whether the wheels are in the air: add --wheels-up")
    permit = str(folder.boot_permit.path.absolute())
    command = [sys.executable, "-P", "-m", "tlrl_embedded", "train", "--resume", "--unattended", *arguments]
    at_boot = {
        "only_if_permitted": f"AssertPathExists={_literal(permit)}",
        "settle": f"ExecStartPre=/bin/sleep {SETTLE_SECONDS}",
        "install": "[Install]\nWantedBy=multi-user.target",
    }
    text = Template(files(__package__).joinpath("tlrl.service").read_text()).substitute(
        at_boot if after_power_cut else dict.fromkeys(at_boot, ""),
        user=_literal(getpass.getuser()),
        working_folder=_literal(f"{Path.cwd()}/"),  # Unlike a space or a backslash, a slash can end a line.
        folder=_word(str(folder.path.absolute())),
        permit=_word(permit),
        command=" ".join(map(_word, command)),
    )
    return text.replace("\n\n\n", "\n\n").rstrip()


def _literal(text: str) -> str:
    if not text.isprintable():
        raise ValueError(f"a unit cannot hold {text!r}, which has a character that does not print")
    return text.replace("%", "%%")


def _word(text: str) -> str:
    escaped = _literal(text).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
