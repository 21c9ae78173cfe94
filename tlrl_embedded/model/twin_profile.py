"""The [twin] table of a robot profile."""

from tlrl_embedded.model.settings import Settings


class Twin(Settings):
    """How the simulation of this robot may differ from its profile."""
