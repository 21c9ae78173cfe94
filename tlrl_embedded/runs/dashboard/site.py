"""Where the dashboard listens. The command line imports only this to print its help."""

from typing import NamedTuple

DEFAULT_PORT = 8750


class Site(NamedTuple):
    port: int = DEFAULT_PORT
    """With 0, any that is free."""
    lan: bool = False
