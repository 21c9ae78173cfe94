"""The names that users choose among. The command line imports only this to print its help."""

from typing import Literal, get_args

AgentMethod = Literal["efficient", "two-layer", "sarsa1", "sarsa2", "random", "scripted"]
TeamMethod = Literal["efficient", "hmrl", "hmrl-no-atfield", "hmrl-rules", "random", "scripted"]
Method = Literal[AgentMethod, TeamMethod]
Where = Literal["sim", "virtual", "avr", "bench", "hardware"]
Part = Literal["wheel", "encoder", "ranges", "camera", "battery", "bridge"]
"""What `--break` can break."""

METHODS: tuple[str, ...] = get_args(Method)
AGENT_METHODS: tuple[str, ...] = get_args(AgentMethod)
TEAM_METHODS: tuple[str, ...] = get_args(TeamMethod)
PLACES: tuple[str, ...] = get_args(Where)
PARTS: tuple[Part, ...] = get_args(Part)
REAL_MOTORS: tuple[Where, ...] = ("bench", "hardware")
EMULATED: tuple[Where, ...] = ("virtual", "avr")
DEFAULT_METHOD: Method = "efficient"
MEASURES = {
    "success": "success over all episodes",
    "final": "success over the last tenth",
    "reward": "mean reward of an episode",
}
"""What a sweep can rank by."""
RECORDING_MB = 4000
"""The default budget of a folder of recordings."""
