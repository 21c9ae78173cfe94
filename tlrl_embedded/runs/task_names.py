"""What the TASK of a command line can be, and what each kind runs for unless told."""

from typing import NamedTuple

from tlrl_embedded.model.spelling import hint

GYM = "gym:"


class Episodes(NamedTuple):
    efficient: int
    train: int
    """With any other method."""
    run: int


DEFAULT_EPISODES = {
    "approach": Episodes(50, 1000, 100),
    "guidance": Episodes(100, 2000, 100),
    "capture": Episodes(5000, 20_000, 10_000),
    "pursuit": Episodes(2000, 20_000, 1000),
    "gym:ID": Episodes(300, 1000, 100),
    "file.py:Class": Episodes(100, 500, 100),
}


def kind_of(task: str) -> str:
    """A key of DEFAULT_EPISODES."""
    if task.startswith(GYM):
        return "gym:ID"
    if task.rpartition(":")[0].endswith(".py"):
        return "file.py:Class"
    if task.endswith(".py"):
        raise ValueError(f"name the class too, as {task}:Class")
    if task not in DEFAULT_EPISODES:
        raise ValueError(f"there is no task {task!r:.80}; {hint(task, DEFAULT_EPISODES)}")
    return task


def names_code(task: str) -> bool:
    """Whether opening it would import a file or a module of the name's choosing."""
    return ":" in task.removeprefix(GYM)


def same_task(one: str, other: str) -> bool:
    """A file or a module may have moved, as from a desk to a robot."""
    return kind_of(one) == kind_of(other) and one.rpartition(":")[2] == other.rpartition(":")[2]
