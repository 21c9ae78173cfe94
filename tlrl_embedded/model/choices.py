"""The names that users choose among. The command line imports only this to print its help."""

from typing import Literal, get_args

Method = Literal["efficient", "two-layer", "sarsa1", "sarsa2", "random", "scripted"]
Where = Literal["sim", "virtual", "hardware"]

METHODS: tuple[str, ...] = get_args(Method)
PLACES: tuple[str, ...] = get_args(Where)
DEFAULT_METHOD: Method = "efficient"
