"""What stands behind the robot, the eye and the clock. A row is imported when it is first used."""

from typing import NamedTuple


class PlatformRow(NamedTuple):
    entry_point: str
    summary: str
    emulated_board: bool = False
    """Whether its link can be given faults."""
    real_motors: bool = False
    real_world: bool = False
    """Whether the robot travels, where someone may be near."""


PLATFORMS = {
    "sim": PlatformRow(f"{__name__}.sim:SimPlatform", "the simulator"),
    "virtual": PlatformRow(
        f"{__name__}.emulated:VirtualPlatform",
        "the real firmware and vision, on rendered frames",
        emulated_board=True,
    ),
    "avr": PlatformRow(
        f"{__name__}.emulated:AvrPlatform",
        "the same with the firmware's image in simavr",
        emulated_board=True,
    ),
    "mujoco": PlatformRow(
        f"{__name__}.mujoco.platform:MujocoPlatform",
        "the real firmware and vision, on MuJoCo's physics and lit frames",
        emulated_board=True,
    ),
    "bench": PlatformRow(
        f"{__name__}.bench:BenchPlatform",
        "a real board with its wheels in the air, in a simulated arena",
        real_motors=True,
    ),
    "hardware": PlatformRow(
        f"{__name__}.hardware:HardwarePlatform", "a real board and camera", real_motors=True, real_world=True
    ),
}
SIMULATOR = "sim"
"""The default, and where a task is tried out before anything real is opened."""
EMULATED = tuple(name for name, row in PLATFORMS.items() if row.emulated_board)
BOARDS = "virtual", "avr"
"""Those whose board can be served alone, in our own simulator."""
HARDWARE = "hardware"
WITH_DEVICES = (HARDWARE, *EMULATED)
"""Those with both a board and a camera of their own, which the doctor can check."""
