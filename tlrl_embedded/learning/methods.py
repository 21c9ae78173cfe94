"""The ways to learn a task that one agent plays. `tasks/__init__.py` lists them by name."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Protocol

from pydantic import Field

from tlrl_embedded.learning.archive import Archive
from tlrl_embedded.learning.efficient import EfficientLearner
from tlrl_embedded.learning.episodes import Environment, Player
from tlrl_embedded.learning.fixed import FixedAgent, RandomAgent
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.model.settings import Settings

Rate = Annotated[float, Field(ge=0, le=1)]


class Trainable(Protocol):
    """What a method builds, and a policy keeps: a Learner, or a team of them."""

    @property
    def axes(self) -> Sequence[Axis]: ...

    @property
    def tuning(self) -> Mapping[str, float]: ...

    def frozen(self) -> Player: ...
    def copy(self, seed: int | None = None, **settings: float) -> "Trainable": ...
    def to_archive(self) -> Archive: ...


class Method:
    """A way to choose actions: its settings, and how to make, store and restore what it learns.

    This base class learns nothing, and has no settings.
    """

    settings: type[Settings] = Settings
    """The keys that it takes. One that is left at None gets the task's default, or else the learner's."""
    sample_efficient = False
    """Whether it learns in so few episodes that a run is shorter by default."""
    adapter: Any = None
    """For a method that needs a robot, the `tasks.adapter.Adapter` class through which it meets the task."""
    deliberate = True
    """Whether its choices say anything about the state, as a random policy's do not."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def learns(self) -> bool:
        return bool(self.settings.model_fields)

    def build(self, environment: Environment, seed: int, settings: Mapping[str, Any]) -> Trainable | None:
        return None

    def resolve(self, environment: Environment, settings: Mapping[str, Any]) -> Mapping[str, float]:
        """The settings, checked, and with their defaults filled in."""
        learner = self.build(environment, 0, settings)
        return learner.tuning if learner else {}

    def check_memory(self, seeds: int) -> None:
        """Refuses more learners than one run may hold."""

    def adapted(self, learner: Trainable, environment: Environment) -> Trainable:
        """The learner, or a copy that suits this environment if it was built for another."""
        return learner

    def greedy(self, learner: Trainable | None, environment: Environment) -> Player:
        """How it acts when it is not learning."""
        assert learner is not None
        return self.adapted(learner, environment).frozen()

    def store(self, learner: Trainable | None) -> Archive:
        return learner.to_archive() if learner else Archive({}, {})

    def restore(self, archive: Archive, actions: int, settings: Mapping[str, Any]) -> Trainable | None:
        return None


class Random(Method):
    deliberate = False

    def greedy(self, learner: Trainable | None, environment: Environment) -> Player:
        return RandomAgent(len(environment.actions))


class Scripted(Method):
    def greedy(self, learner: Trainable | None, environment: Environment) -> Player:
        return FixedAgent(environment.script)


class TdSettings(Settings):
    alpha: Rate | None = None
    gamma: Rate | None = None
    epsilon: Rate | None = None
    optimism: float | None = None
    trace_decay: Rate | None = None


class EfficientSettings(TdSettings):
    prior: float | None = None
    replays: int | None = None
    memory: int | None = None


class LearnerMethod(Method):
    """A method that trains one Learner of this `kind`."""

    kind: type[Learner] = Learner
    teaching_passes = 1
    """How often it must go over recorded moves to learn from them."""
    heeds_rewards = True
    """Whether it learns from what a move paid, and not only from where it led."""
    defaults: Mapping[str, Any] = {}
    """Where they differ from the learner's own."""

    def arguments(self, environment: Environment, seed: int, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The learner's keywords."""
        usual = {
            "actions": len(environment.actions),
            "layers": environment.layers,
            "gamma": environment.gamma,
        }
        return {"seed": seed, **usual, **self.defaults, **self.declared(environment), **settings}

    def declared(self, environment: Environment) -> dict[str, Any]:
        """The defaults that the task gives this method, as attributes named METHOD_KEY."""
        prefix = self.name.replace("-", "_")
        return {
            key: value
            for key in ("layers", *self.settings.model_fields)
            if (value := getattr(environment.declarations, f"{prefix}_{key}", None)) is not None
        }

    def store(self, learner: Trainable | None) -> Archive:
        """An open episode is left out, since a resumed run begins a new one."""
        archive = super().store(learner)
        archive.header["learner"]["episode"] = None
        return archive

    def restore(self, archive: Archive, actions: int, settings: Mapping[str, Any]) -> Learner:
        learner = Learner.from_archive(archive)
        if learner.actions != actions or type(learner) is not self.kind:
            raise ValueError("its learner is not for the method and the actions that it names")
        return learner


class TwoLayer(LearnerMethod):
    """The paper's SARSA on the combined value of the task's layers."""

    settings = TdSettings
    teaching_passes = 10  # With no memory, one pass carries a reward back by only one move.
    kept_layers = slice(None)

    def build(self, environment: Environment, seed: int, settings: Mapping[str, Any]) -> Learner:
        arguments = self.arguments(environment, seed, settings)
        return Learner(environment.axes, arguments.pop("layers")[self.kept_layers], **arguments)


class SmallestLayer(TwoLayer):
    kept_layers = slice(1)


class LargestLayer(TwoLayer):
    kept_layers = slice(-1, None)


class Efficient(LearnerMethod):
    settings = EfficientSettings
    sample_efficient = True
    kind = EfficientLearner

    def build(self, environment: Environment, seed: int, settings: Mapping[str, Any]) -> Learner:
        arguments = self.arguments(environment, seed, settings)
        return EfficientLearner(environment.axes, symmetry=environment.symmetry, **arguments)
