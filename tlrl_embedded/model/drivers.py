"""The table of drivers that `board.protocol` picks from, and their own tables in robot.toml."""

import math
from typing import Annotated, NamedTuple

from pydantic import Field

from firmware_bridge.ros_arduino.regulator import FULL_PWM, pwm_change
from firmware_bridge.ros_arduino.wire import FRAME_SECONDS
from tlrl_embedded.model.settings import Positive, Settings

AnalogPin = Annotated[int, Field(ge=0, le=15)]


class DriverRow(NamedTuple):
    entry_point: str
    """A subclass of `control.driver.Driver`, imported when it is first used."""
    table: str | None = None
    """The profile's table that holds its DriverSettings, if it has any."""
    simulated_drive: str | None = None
    """What drives the simulator's wheels as this board would. Without one they follow each command."""
    sensor_kinds: tuple[str, ...] = ()
    """The kinds of the profile's `sensors` whose scans it delivers."""


DRIVERS = {
    "tlrl": DriverRow("tlrl_embedded.control.serial_robot:SerialRobot"),
    "ros_arduino_bridge": DriverRow(
        "tlrl_embedded.control.ros_robot:RosRobot", "ros", "tlrl_embedded.sim.ros_drive:RosDrive"
    ),
}
DEFAULT_DRIVER = "tlrl"
"""That of our own firmware, which the emulated boards run."""


class DriverSettings(Settings):
    """What a driver's own table means for the rest of the robot."""

    @property
    def speed_cap(self) -> float:
        return math.inf

    @property
    def has_ranges(self) -> bool:
        """Whether the range sensors are wired. If not, each always reads `ir.reach`."""
        return True

    def greatest_acceleration(self, ticks_per_metre: float, top_speed: float) -> float:
        """How fast the board's own regulator can speed a wheel up, if it is slower than the motor."""
        return math.inf


class RosBridge(DriverSettings):
    """How a board that runs ROSArduinoBridge is wired."""

    max_speed: Positive = 0.15
    """A cap beside `safety.max_speed`, because this firmware drives on for 2 s if its host dies."""
    ir_pins: tuple[AnalogPin, ...] | None = None
    """The analog pin of each sensor in `ir.angles_deg`. It must be given; `[]` drives with no stop reflex."""
    battery_pin: AnalogPin | None = None
    servo: int | None = Field(default=None, ge=0, lt=48)
    """The neck servo's number in the firmware. Without one the neck is fixed."""

    @property
    def speed_cap(self) -> float:
        return self.max_speed

    @property
    def has_ranges(self) -> bool:
        return self.ir_pins != ()

    def greatest_acceleration(self, ticks_per_metre: float, top_speed: float) -> float:
        """The regulator adds to the power in proportion to the error, which is greatest in a reversal."""
        error = 2.5 * self.max_speed * ticks_per_metre * FRAME_SECONDS
        return top_speed * pwm_change(error) / FULL_PWM / FRAME_SECONDS
