"""What an experiment has to show."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from tlrl_embedded.runs.reproduce.table import Table


class Findings(NamedTuple):
    text: str
    """To print."""
    table: Table
    """The same figures, to save."""
    pictures: Mapping[str, Callable[[Path], None]]
    """By its file's name, what draws each."""
