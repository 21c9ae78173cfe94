"""Tick lateness at 100 Hz with every core busy, learning on bench against `tlrl emulate`.

It runs twice: as an ordinary process, and with whatever real-time privileges this user has.
"""

import math
import sys
from contextlib import ExitStack, nullcontext
from unittest.mock import patch

from processes import emulated_port, every_core_busy

from tlrl_embedded.control.real_time import RealTime
from tlrl_embedded.runs.health import describe
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance
from tlrl_embedded.tasks.config import parse_config

SECONDS = float(sys.argv[1]) if sys.argv[1:] else 5.0


with ExitStack() as stack:
    port = stack.enter_context(emulated_port())
    settings = {"board.port": port, "camera.rate": 100, "time_limit": SECONDS}
    config = parse_config({"task": "guidance", "on": "bench", "episodes": 1}, "the run").with_settings(
        settings
    )
    runs = {"Ordinary": patch.object(RealTime, "ticking", nullcontext), "Real time": nullcontext()}
    policies = [start_anew(config)[0] for _ in runs]
    stack.enter_context(every_core_busy())
    for (title, setting), policy in zip(runs.items(), policies, strict=True):
        with setting, config.open(policy.predictor) as environment:
            advance(policy, environment, seconds=math.inf)
            print(f"{title}\n{describe(environment.health())}\n")
