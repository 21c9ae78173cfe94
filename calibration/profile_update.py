"""Writes what was measured into robot.toml."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit
from tomlkit.items import InlineTable

from tlrl_embedded.model.files import write_atomically
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.tasks.profile_file import load_profile


def current_profile(path: Path) -> Profile:
    """The defaults, until the first step has created the file."""
    if not path.absolute().parent.is_dir():
        raise ValueError(f"{path.parent} is not a folder, so {path.name} could not be saved")
    return load_profile(path if path.exists() else None)


def update_profile(path: Path, changes: Mapping[str, Any]) -> None:
    """Set dotted keys and keep all else, comments too. The file as it was becomes `NAME.previous`.

    Nothing is written unless the result is a valid profile.
    """
    current_profile(path)
    before = path.read_bytes() if path.exists() else None
    document = tomlkit.parse((before or b"").decode("utf-8-sig"))
    for key, value in changes.items():
        *groups, name = key.split(".")
        table: Any = document
        for group in groups:
            if group not in table:
                table[group] = tomlkit.inline_table() if isinstance(table, InlineTable) else tomlkit.table()
            table = table[group]
        table[name] = np.asarray(value).tolist()
    text = tomlkit.dumps(document)
    Profile.parse(tomllib.loads(text), f"the new values for {path}")
    if before is not None:
        write_atomically(path.with_name(f"{path.name}.previous"), before)
    write_atomically(path, text.encode())
