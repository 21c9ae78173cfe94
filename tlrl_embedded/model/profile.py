"""The robot profile (robot.toml): one description for the real robot and for its simulation.

Lengths are in metres and times in seconds; keys that end in `_deg` are in degrees.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.model.drivers import DEFAULT_DRIVER, DRIVERS, DriverSettings, RosBridge
from tlrl_embedded.model.layout import Pushable
from tlrl_embedded.model.markers import COLLAR, POSTS, Colours
from tlrl_embedded.model.range_sensors import DATASHEETS, MAX_RAYS, MAX_SENSORS, RangeSensor, SensorName
from tlrl_embedded.model.settings import Bearing, Length, NonNegative, OwnClass, Positive, Settings, Share
from tlrl_embedded.model.world_profile import WorldProfile

Uncertainty = Annotated[float, Field(ge=0, le=0.5)]
NO_DRIVER_SETTINGS = DriverSettings()


class Twin(Settings):
    """How far, to either side, the simulation of this robot may differ from its profile.

    Keys with no unit are shares: 0.1 is from 1.1 times too small to 1.1 times too large.
    """

    spread: float | None = Field(default=None, ge=0, le=4)
    """Multiplies all the rest. If unset, it is 1 for a robot from a file, and otherwise 0."""
    wheel_size: Uncertainty = 0.03
    """Drawn for each wheel, so the robot also veers."""
    track: Uncertainty = 0.05
    lag: Uncertainty = 0.3
    slip: Uncertainty = 0.5
    neck_centre_deg: float = Field(default=1.5, ge=0, le=10)
    neck_speed: Uncertainty = 0.15
    ir_range: Uncertainty = 0.1
    sensor_range: Uncertainty = 0.03
    """Drawn for each of `sensors`."""
    focal: Uncertainty = 0.02
    latency_seconds: float = Field(default=0.033, ge=0, le=0.2)


ADC_FULL_SCALE = 1023
MAX_ANALOG_SENSORS = 7
SHARP_PEAK = 620.0
"""The counts at which a GP2Y0A21 or a GP2Y0A41 peaks: a little over 3 V, out of 5."""
IR_DELAY = 0.05
"""A GP2Y0A21 takes up to 48 ms to measure, and a GP2Y0A41 less."""
BOARD_DELAY = 0.013
"""From an IR sensor's pin to the motors' pins, by the firmware's reflex."""


class Body(Settings):
    radius: Length = 0.05


class Wheel(Settings):
    """How one wheel is wired, and how its motor differs from the other."""

    motor_reversed: bool = False
    encoder_reversed: bool = False
    gain: float = Field(default=1.0, ge=0.5, le=2)
    """Multiplies the power above the dead band: more than 1 for a weak motor."""


class Wheels(Settings):
    track: Length = 0.09
    """The distance between the wheels."""
    ticks_per_metre: Positive = 7000.0
    top_speed: Positive = 0.35
    """The speed at full power."""
    cruise_speed: Positive = 0.15
    """The speed of the action primitives."""
    dead_band: Share = 0.12
    """The share of full power below which a wheel does not turn."""
    lag: Positive = 0.06
    """The motors' time constant."""
    slip: Share = 0.03
    """The mean share of a wheel's travel that does not move the robot."""
    encoders: bool = True
    """Without them the wheels run in open loop, and their travel is reckoned from the commands."""
    left: Wheel = Wheel()
    right: Wheel = Wheel()


class Neck(Settings):
    range_deg: float = Field(default=90.0, ge=0, le=180)
    """How far it turns to each side."""
    speed_deg: Positive = 240.0
    """Degrees a second."""
    centre_us: float = Field(default=1500.0, ge=500, le=2500)
    """The servo pulse that looks straight ahead."""
    us_per_deg: float = 10.0
    """Negative if a longer pulse turns the neck to the right."""

    @model_validator(mode="after")
    def _fits_a_servo(self) -> Self:
        swing = abs(self.us_per_deg) * self.range_deg
        if self.us_per_deg == 0 or self.centre_us - swing < 400 or self.centre_us + swing > 2600:
            raise ValueError("us_per_deg must not be 0, and the neck's range must need pulses of 400-2600 us")
        return self


class Infrared(Settings):
    """Analog range sensors on the body's rim, which the board reads. There may be none.

    One reads `gain / (distance + shift)` ADC counts, up to its peak. Nearer than that its output falls
    again, so that a near obstacle looks like a far one.
    """

    angles_deg: tuple[Bearing, ...] = (20.0, -20.0, 160.0, -160.0)
    beam_deg: float = Field(default=30.0, ge=0, le=90)
    reach: Positive = 0.3
    gain: Positive = 20.0
    shift: Length = 0.025
    noise: NonNegative = 4.0
    """Standard deviation in counts."""
    unplugged_below: int = Field(default=3, ge=0, le=100)
    """A sensor that stays under so many counts is dead. With 0, none is ever taken to be."""
    gains: tuple[Positive, ...] = ()
    shifts: tuple[Length, ...] = ()
    """Each sensor's own curve, in place of `gain` and `shift`."""
    peaks: tuple[Annotated[float, Field(ge=1, le=ADC_FULL_SCALE)], ...] = ()
    """The most counts that each was measured to read. Unmeasured, it is taken to be a Sharp sensor."""

    @property
    def curves(self) -> list[tuple[float, float]]:
        """The gain and the shift of each sensor."""
        count = len(self.angles_deg)
        return list(
            zip(self.gains or (self.gain,) * count, self.shifts or (self.shift,) * count, strict=True)
        )

    @property
    def peak_counts(self) -> tuple[float, ...]:
        return self.peaks or (SHARP_PEAK,) * len(self.angles_deg)

    @property
    def nearest(self) -> float:
        """The least range that every sensor can be trusted to show, with a margin below its peak."""
        curves = zip(self.curves, self.peak_counts, strict=True)
        return max([0.0, *(gain / (0.97 * peak) - shift for (gain, shift), peak in curves)])

    def check_guards(self, stop_distance: float) -> None:
        """Raises a ValueError, with the fix, if the sensors are blind at that range."""
        # The curves are measured with a ruler, and the reflex keeps to `nearest` in any case.
        if stop_distance < self.nearest - 0.002:
            least = math.ceil(round(100 * self.nearest, 9)) / 100
            raise ValueError(
                f"the IR sensors cannot guard a safety.stop_distance of {stop_distance:g} m, since their "
                f"output falls again when an obstacle is that near: set it to {least:g} or more"
            )

    @model_validator(mode="after")
    def _one_curve_each(self) -> Self:
        if {len(self.gains), len(self.shifts), len(self.peaks)} - {0, len(self.angles_deg)}:
            raise ValueError(
                "gains, shifts and peaks must each be empty, or hold a value for each of angles_deg"
            )
        return self


class Beacon(Settings):
    """The guide's IR lamp, and the follower's receivers, evenly spaced with the first facing ahead."""

    receivers: int = Field(default=3, ge=3, le=64)
    channels: tuple[NonNegativeInt, ...] = ()
    """The board's analog channel for each receiver. By default they come straight after the IR sensors."""
    saturation_distance: Length = 0.1
    """The distance between centres at which a receiver that faces the lamp reads full scale."""
    noise: NonNegative = 0.002
    """Standard deviation as a share of full scale."""


class Battery(Settings):
    volts: Positive = Field(default=7.4, le=100)
    full_scale_volts: Positive = Field(default=15.0, ge=1)
    """The voltage that the divider turns into the ADC's full scale."""
    pause_below: float = Field(default=0.9, ge=0, le=0.98)
    resume_above: float = Field(default=0.97, gt=0, le=1.25)
    """Shares of `volts` at which the robot stops, and at which an unattended one goes on."""

    @model_validator(mode="after")
    def _resumes_above_the_pause(self) -> Self:
        if self.resume_above <= self.pause_below:
            raise ValueError("resume_above must be more than pause_below")
        return self


def _auto_in_any_case(port: str) -> str:
    return "auto" if port.lower() == "auto" else port


class Board(Settings):
    port: Annotated[str, Field(min_length=1), AfterValidator(_auto_in_any_case)] = "auto"
    protocol: Literal[tuple(DRIVERS)] = DEFAULT_DRIVER  # type: ignore[valid-type]
    baud: int | None = Field(default=None, gt=0, le=10**7)
    """The protocol's own, if unset."""
    robot: OwnClass | None = None
    """On hardware, the user's own Robot in place of our board."""


class Safety(Settings):
    max_speed: Positive = 0.25
    """No wheel is driven faster."""
    max_acceleration: float = Field(default=4.0, ge=0.05)
    """No wheel gains speed faster. Slowing down is never limited."""
    stop_distance: Length = 0.04
    """The least range at which the robot stops moving toward an obstacle."""
    command_timeout: float = Field(default=0.2, ge=0.05, le=0.25)
    """The board stops the motors by itself after this long without a command."""
    max_age: float = Field(default=0.25, gt=0, le=1)
    """The robot stops when no frame or no reading has arrived for this long."""


class FittedPredictor(Settings):
    weights: tuple[tuple[float, float, float, float, float], ...] = ()
    """The ego-motion predictor as fitted on this robot. Without it, one is trained in simulation."""

    @model_validator(mode="after")
    def _three_rows(self) -> Self:
        if len(self.weights) not in (0, 3):
            raise ValueError("weights must be empty, or hold 3 rows")
        return self


class RobotProfile(Settings):
    """The tables that describe the robot itself."""

    body: Body = Body()
    wheels: Wheels = Wheels()
    neck: Neck = Neck()
    ir: Infrared = Infrared()
    sensors: dict[SensorName, RangeSensor] = Field(default_factory=dict, max_length=MAX_SENSORS)
    beacon: Beacon = Beacon()
    battery: Battery = Battery()
    camera: Camera = Camera()
    colours: Colours = Colours()
    board: Board = Board()
    ros: RosBridge = RosBridge()
    safety: Safety = Safety()
    twin: Twin = Twin()
    predictor: FittedPredictor = FittedPredictor()

    def updated(self, changes: Mapping[str, Any], origin: str) -> Self:
        """A sensor that changes its kind gets the new kind's defaults."""
        bare = {
            f"sensors.{name}": sensor.own_values()
            for name, sensor in self.sensors.items()
            if f"sensors.{name}.kind" in changes
        }
        return super().updated({**bare, **changes}, origin)

    @property
    def own_classes(self) -> dict[str, str]:
        """The user's code that it names, by key."""
        names = {"camera.eye": self.camera.own_eye, "board.robot": self.board.robot}
        return {key: name for key, name in names.items() if name}

    @property
    def driver_settings(self) -> DriverSettings:
        table = DRIVERS[self.board.protocol].table
        return getattr(self, table) if table else NO_DRIVER_SETTINGS

    @property
    def speed_limit(self) -> float:
        """The fastest that a wheel is ever commanded."""
        return min(self.safety.max_speed, self.wheels.top_speed, self.driver_settings.speed_cap)

    @property
    def reflex_distance(self) -> float:
        """The IR range within which no travel toward an obstacle is allowed, however slow.

        It is `safety.stop_distance`, or more if the firmware could not stop the robot from there before the
        sensors' output has fallen back below what they read at that range.
        """
        braking = self.speed_limit * (self.wheels.lag + IR_DELAY + BOARD_DELAY)
        distance = max(self.safety.stop_distance, self.ir.nearest)
        for (gain, shift), peak in zip(self.ir.curves, self.ir.peak_counts, strict=True):
            # Nearer than `fold` the output is in proportion to the range. This is the root of
            # peak * (distance - braking) / fold = gain / (distance + shift).
            fold = max(0.0, gain / peak - shift)
            root = math.sqrt((braking + shift) ** 2 + 4 * fold * gain / peak)
            distance = max(distance, (braking - shift + root) / 2)
        return min(distance, max(self.ir.reach, self.safety.stop_distance))

    @property
    def ir_limit(self) -> float:
        """The counts above which a sensor stops the robot. The board has one limit: the weakest sensor's."""
        limits = (gain / (self.reflex_distance + shift) for gain, shift in self.ir.curves)
        return min(limits, default=ADC_FULL_SCALE)

    @property
    def senses(self) -> set[str]:
        """All that a task may say that it `needs`, and this robot has."""
        ranges = {*self.sensors, *(sensor.kind for sensor in self.sensors.values())}
        if self.ir.angles_deg and self.driver_settings.has_ranges:
            ranges.add("ir")
        parts = {"camera": self.camera.present, "neck": self.neck.range_deg > 0, "ranges": ranges}
        return ranges | {name for name, present in parts.items() if present}

    def stop_gap(self, sensor: RangeSensor) -> float:
        """How far the reflex keeps the body's rim from what this one of `sensors` reports."""
        return max(self.safety.stop_distance, sensor.least_gap(self.body.radius))

    def check_driver(self) -> None:
        """Raises a ValueError if the real robot's driver cannot deliver one of `sensors`."""
        protocol = self.board.protocol
        for name, sensor in self.sensors.items():
            if not self.board.robot and sensor.kind not in DRIVERS[protocol].sensor_kinds:
                raise ValueError(
                    f'board.protocol "{protocol}" cannot deliver the {sensor.kind} in sensors.{name}; '
                    "read it in a class of your own, named in board.robot, or take it out of robot.toml"
                )

    def beacon_channels(self) -> tuple[int, ...]:
        """Only a follower has receivers, so only a follower's profile must leave room for them."""
        taken, receivers = len(self.ir.angles_deg), self.beacon.receivers
        if taken + receivers > MAX_ANALOG_SENSORS:
            raise ValueError(
                f"the board reads at most {MAX_ANALOG_SENSORS} sensors, and a follower has "
                f"{taken} in ir.angles_deg and {receivers} beacon.receivers"
            )
        channels = self.beacon.channels or tuple(range(taken, taken + receivers))
        if not len(channels) == len(set(channels) & set(range(taken, MAX_ANALOG_SENSORS))) == receivers:
            raise ValueError(
                f"beacon.channels must hold {receivers} different channels from {taken} to "
                f"{MAX_ANALOG_SENSORS - 1}; the IR sensors have those before"
            )
        return channels

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if len(self.ir.angles_deg) > MAX_ANALOG_SENSORS:
            raise ValueError(f"the board reads at most {MAX_ANALOG_SENSORS} IR sensors")
        if sum(sensor.rays for sensor in self.sensors.values()) > MAX_RAYS:
            raise ValueError(f"the sensors may have {MAX_RAYS} rays in all")
        radius = self.body.radius
        for name, sensor in self.sensors.items():
            if name in ("camera", "neck", "ranges") or (name in DATASHEETS and name != sensor.kind):
                raise ValueError(f"sensors.{name} is named after another sense; rename it")
            offset = math.hypot(*sensor.place(radius))
            if offset > radius + 0.001:
                raise ValueError(f"sensors.{name} is outside the body; check its x and y, and body.radius")
            if offset + sensor.reach <= radius + self.stop_gap(sensor):
                raise ValueError(f"sensors.{name} must reach past its blind zone and safety.stop_distance")
        if self.ir.angles_deg and self.safety.stop_distance >= self.ir.reach:
            raise ValueError("safety.stop_distance must be less than ir.reach")
        if any(
            gain / (self.safety.stop_distance + shift) >= ADC_FULL_SCALE for gain, shift in self.ir.curves
        ):
            raise ValueError(
                "the IR sensors saturate before safety.stop_distance; raise it, or check ir.gain"
            )
        if self.ir.peaks:
            self.ir.check_guards(self.safety.stop_distance)
        if self.safety.command_timeout * self.camera.rate < 2:
            raise ValueError("safety.command_timeout must last at least two frames at camera.rate")
        return self


class Profile(WorldProfile, RobotProfile):
    """A robot in a world: all that a simulation, an eye or a task needs to know of the two."""

    _touches: tuple[Pushable, ...] = ()

    @property
    def touches(self) -> tuple[Pushable, ...]:
        """What the reflex yields to. Only a task can name them, and no setting."""
        return self._touches

    def touching(self, names: Sequence[str]) -> Self:
        """For a task that is meant to touch these things.

        The firmware must then leave the way ahead to the loop's reflex. In its place it holds a speed from
        which its command timeout stops the robot within the stop distance.
        """
        if not names:
            return self
        things = {thing.name: thing for thing in self.layout.pushable}
        if unknown := [name for name in names if name not in things]:
            raise ValueError(
                f"a task's touches may name only a [[pushable]] of `world=`, and never a partner: "
                f"{unknown[0]!r} is not one; this world has {', '.join(things) or 'none'}"
            )
        seconds = self.safety.command_timeout + self.wheels.lag + IR_DELAY + 1 / self.camera.rate
        max_speed = min(self.safety.max_speed, self.safety.stop_distance / seconds)
        profile = self.model_copy(update={"safety": self.safety.model_copy(update={"max_speed": max_speed})})
        profile._touches = tuple(things[name] for name in names)
        return profile

    @model_validator(mode="after")
    def _pushables_stand_out(self) -> Self:
        layout = self.layout
        for thing in layout.pushable:
            for name in (*(COLLAR if layout.partner else ()), *(POSTS[0] if layout.cage else ())):
                if thing.looks_like(getattr(self.colours, name)):
                    raise ValueError(
                        f"{thing.name!r} would be taken for a marker's {name}; give it another hue"
                    )
        return self

    @model_validator(mode="after")
    def _robot_fits(self) -> Self:
        if self.world is None and self.arena.size < 10 * self.body.radius:
            raise ValueError("arena.size must be at least 10 times body.radius")
        return self
