"""What to say about a name that is not one of those on offer."""

import difflib
from collections.abc import Iterable


def nearest(name: str, names: Iterable[str]) -> str | None:
    close = difflib.get_close_matches(name.lower(), list(names), n=1)
    return close[0] if close else None


def hint(name: str, names: Iterable[str]) -> str:
    """The nearest name, or else all of them. They may come from a file, so none can steer a terminal."""
    names = list(names)
    if close := nearest(name, names):
        return f"did you mean {close!r}?"
    return f"choose from {repr(', '.join(names))[1:-1]:.300}"
