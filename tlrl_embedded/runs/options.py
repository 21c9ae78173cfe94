"""The options that `train`, `evaluate` and `drive` share, and a person's consent before real motors turn."""

import sys
from functools import partial

from pydantic import Field, InstanceOf

from firmware_bridge.emulators.faults import Faults
from tlrl_embedded.control.callback import Callback, CallbackList
from tlrl_embedded.model.errors import hint
from tlrl_embedded.model.settings import Settings
from tlrl_embedded.platforms import EMULATED
from tlrl_embedded.platforms.base import RunOptions
from tlrl_embedded.runs.prompts import asking, at_terminal, confirm
from tlrl_embedded.sim import PARTS
from tlrl_embedded.tasks.config import Config

_LINK_FAULTS = "loss", "corruption", "delay", "reboot_every", "unplug_every"


class Options(Settings):
    """They hold for one call, and are never stored. docs/commands.md says what each does."""

    callbacks: tuple[InstanceOf[Callback], ...] = ()
    dashboard: bool = False
    dashboard_port: int | None = Field(default=None, ge=0, le=65535)
    dashboard_lan: bool = False
    rearm: bool = False
    unattended: bool = False
    yes: bool = False
    wheels_up: bool = False
    loss: float | None = None
    corruption: float | None = None
    delay: float | None = None
    reboot_every: float | None = None
    unplug_every: float | None = None
    break_: str | None = None

    @property
    def serves_dashboard(self) -> bool:
        return self.dashboard or self.dashboard_lan or self.dashboard_port is not None

    def notifying(self) -> CallbackList:
        """The callbacks. Unless one of them takes the notices, those are printed."""
        given = CallbackList(self.callbacks)
        return given if given.heeds("on_notice") else CallbackList([*self.callbacks, _PrintNotices()])

    def faults(self, seed: int) -> Faults | None:
        given = self.model_dump(include=set(_LINK_FAULTS), exclude_none=True)
        return Faults(**given, seed=seed) if given else None

    def check(self, config: Config) -> None:
        platform = config.platform
        if self.faults(config.seed) and not platform.emulated_board:
            raise ValueError(
                f"faults need an emulated board: set `on=` to {' or '.join(EMULATED)}, or use tlrl emulate"
            )
        if self.break_ not in (None, *PARTS):
            raise ValueError(f"`break_=` has no part {self.break_!r:.80}; {hint(str(self.break_), PARTS)}")
        if self.break_ and platform.real_motors:
            raise ValueError("`break_=` needs a simulated robot: leave out `on=`, or use tlrl emulate")
        if self.wheels_up and not (platform.real_motors and not platform.real_world):
            raise ValueError(f"`wheels_up=True` is for a robot on the bench, and this run is on {config.on}")
        for_one_robot = {
            "an injected fault": self.faults(config.seed),
            "`break_=`": self.break_,
            "`unattended=True`": self.unattended,
            "the dashboard": self.serves_dashboard,
            "a recording": config.records,
        }
        for name in filter(for_one_robot.get, for_one_robot):
            if config.robot is None:
                raise ValueError(f"{name} is for a robot's task, and {config.task} has no robot")
            if config.seeds > 1:
                raise ValueError(f"{name} is for one robot, which runs one seed; leave out `seeds=`")

    def for_run(self, config: Config, by_hand: bool = False) -> RunOptions:
        """Refuses, before any port opens, to turn real motors unless a person has agreed or will be asked.

        With `by_hand` the robot moves only while a key is held.
        """
        self.check(config)
        platform, callbacks = config.platform, self.notifying()
        if platform.real_motors and not (platform.real_world or self.wheels_up or _wheels_are_up()):
            raise ValueError(
                f'`on="{config.on}"` turns real motors: put the wheels in the air, then add `wheels_up=True`'
            )
        asks = platform.real_world and not (self.yes or self.unattended or by_hand)
        if asks and not at_terminal():
            raise ValueError(
                f'`on="{config.on}"` waits for Enter before each episode, and there is no terminal '
                "to ask at; to let the robot start by itself, add `yes=True` or `unattended=True`"
            )
        prompt = partial(_stand_clear, callbacks) if asks else None
        return RunOptions(
            callbacks, None, prompt, self.rearm, self.unattended, self.faults(config.seed), self.break_
        )


class _PrintNotices(Callback):
    def on_notice(self, message: str) -> None:
        print(message, file=sys.stderr)


def _wheels_are_up() -> bool:
    return at_terminal() and confirm("The real motors will turn. Are the wheels in the air?", err=True)


def _stand_clear(callback: Callback) -> None:
    callback.on_prompt()
    with asking():
        print("Put everything in place, stand clear and press Enter. ", end="", file=sys.stderr, flush=True)
        if not sys.stdin.readline():
            raise KeyboardInterrupt
