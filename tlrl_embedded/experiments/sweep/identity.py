"""What decides a run's result, whichever machine or folder its files are in."""

import hashlib
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tlrl_embedded._version import __version__
from tlrl_embedded.tasks.config import Config, names_code
from tlrl_embedded.tasks.user_task import UserTaskConfig

TASK, WALKS = "task", "partner.walks"
_OUR_PACKAGES = "tlrl_embedded", "firmware_bridge", "calibration"


def files_of(config: Config) -> dict[str, Path]:
    """The user's files that the config names by their paths."""
    files = {}
    if isinstance(config, UserTaskConfig):
        files[TASK] = config.code_file()
    if config.robot and config.robot.partner.walks and Path(config.robot.partner.walks).is_file():
        files[WALKS] = Path(config.robot.partner.walks)
    return files


def with_files(config: Config, files: Mapping[str, Path]) -> Config:
    """The same run, with its files elsewhere."""
    if TASK in files:
        config = config.model_copy(update={"task": f"{files[TASK]}:{config.task.rpartition(':')[2]}"})
    return config.with_settings({WALKS: str(files[WALKS])}) if WALKS in files else config


def facts_of(config: Config) -> dict[str, Any]:
    """All but the seed, by the keys of `--set`. A file counts by its content. The task has been opened."""
    facts = config.model_dump(include={"task", "method", "on", "episodes"}) | config.by_key()
    files = files_of(config)
    if code := config.code_file():
        files[TASK] = code
    for key, path in files.items():
        facts[key] = f"the file with SHA-256 {_hash_of_file(path)}"
    if TASK in files:
        facts[TASK] = f"{config.task.rpartition(':')[2]} from {facts[TASK]}"
    return facts


def modules_of(config: Config) -> dict[str, str]:
    """A hash of each module that was imported from beside the user's task. The task has been opened."""
    if not names_code(config.task):
        return {}
    folder = config.code_file().parent if isinstance(config, UserTaskConfig) else Path.cwd()
    modules = {}
    for name, module in list(sys.modules.items()):
        package, file = name.partition(".")[0], vars(module).get("__file__") if module else None
        if file and package not in _OUR_PACKAGES:
            path = Path(file)
            if path == folder / f"{package}.py" or path.is_relative_to(folder / package):
                modules[name] = _hash_of_file(path)
    return modules


def digest_of(config: Config) -> str:
    """Equal on two machines only if they would train alike."""
    return hash_of({"package": __version__, **facts_of(config)})


def hash_of(facts: Mapping[str, Any]) -> str:
    """Stored results are named by it, so it must never change."""
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]


def _hash_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
