"""The names that users choose among. The command line imports only this to print its help."""

from typing import Literal, get_args

Method = Literal["efficient", "two-layer", "sarsa1", "sarsa2", "random", "scripted"]
Where = Literal["sim", "virtual", "avr", "bench", "hardware"]

METHODS: tuple[str, ...] = get_args(Method)
PLACES: tuple[str, ...] = get_args(Where)
REAL_MOTORS: tuple[Where, ...] = ("bench", "hardware")
EMULATED: tuple[Where, ...] = ("virtual", "avr")
DEFAULT_METHOD: Method = "efficient"
