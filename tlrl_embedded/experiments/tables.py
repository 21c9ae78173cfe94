"""Tables of results, for the terminal and as CSV files."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from tlrl_embedded.model.files import write_atomically

Table = list[list[str]]
"""The headings, and then a row for each policy."""


def aligned(table: Table) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table)
    return "\n".join(line.rstrip() for line in lines)


def write_csv(rows: Iterable[Sequence[object]], path: Path) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    write_atomically(path, text.getvalue().encode())
