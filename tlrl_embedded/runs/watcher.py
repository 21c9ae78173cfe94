"""How a run talks to whoever started it."""


class Watcher:
    """Silent. The command line subclasses it with a progress bar and a prompt."""

    def progress(self, done: int, total: int, success_rate: float | None) -> None:
        """`success_rate` is over the latest episodes."""

    def get_ready(self) -> None:
        """Called on hardware before each episode, with the motors stopped."""
