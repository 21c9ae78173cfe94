"""The protocol's messages and their bodies: a version, a kind, then little-endian fields.

A `stamp` is the host's clock in milliseconds, modulo 2**32. The board obeys no Configure, Arm or Drive
that repeats an earlier one or is stamped before the newest request, and no Arm or Drive that is late by the
command timeout. A Hello lets the next Configure start the stamps anew.
"""

import struct
from dataclasses import asdict, astuple, dataclass
from enum import IntEnum, IntFlag

VERSION = 1
BAUD = 115200
DUTY_FULL = 10_000
WRAP = 2**32
OVERSPEED_BIT = 4


def difference(later: int, earlier: int) -> int:
    """How far a stamp or an encoder's count moved, either way, across any wrap."""
    return (later - earlier + WRAP // 2) % WRAP - WRAP // 2


class Kind(IntEnum):
    HELLO = 1
    CONFIGURE = 2
    ARM = 3
    DISARM = 4
    DRIVE = 5
    DESCRIPTION = 0x81
    VERDICT = 0x82
    TELEMETRY = 0x83


class State(IntEnum):
    UNCONFIGURED = 0
    DISARMED = 1
    ARMED = 2
    FAULTED = 3


class Fault(IntEnum):
    NONE = 0
    COMMAND_TIMEOUT = 1
    STOP_PIN = 2
    """Outlasts Configure and a reboot, until a person cycles the power, or releases the button,
    holds it down again for a second and releases it. Then Configure clears it."""
    LEFT_ENCODER = 3
    """The wheel ran away: it kept counting against its motor, or else `Telemetry.overspeed` is set."""
    RIGHT_ENCODER = 4


class Blocked(IntFlag):
    """The ways that the IR reflex bars."""

    NONE = 0
    AHEAD = 1
    BEHIND = 2


@dataclass(frozen=True)
class Config:
    """What the board must know of its robot. Speeds are in encoder ticks a second."""

    top_speed: int
    """The wheels' speed at full duty."""
    dead_band: int
    """The duty, out of DUTY_FULL, below which a wheel does not turn."""
    lag_ms: int
    """The motors' time constant."""
    max_speed: int
    neck_centre_us: int = 1500
    neck_range_us: int = 900
    """To each side."""
    neck_slew: int = 2400
    """Microseconds of pulse a second."""
    timeout_ms: int = 200
    """The board stops by itself after this long without a command."""
    ramp_ms: int = 80
    """The least time in which a wheel may gain `top_speed`; 0 for no limit."""
    left_gain: int = 1000
    """Thousandths, by which the duty above the dead band is multiplied."""
    right_gain: int = 1000
    left_motor_reversed: bool = False
    right_motor_reversed: bool = False
    left_encoder_reversed: bool = False
    right_encoder_reversed: bool = False
    open_loop: bool = False
    """There are no encoders, and telemetry counts the ticks that the described motors would make."""
    ir_limit: int = 0xFFFF
    """A guarding sensor that reads more than this sees an obstacle."""
    ir_ahead: int = 0
    """The channels that guard the way ahead, a bit each."""
    ir_behind: int = 0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not isinstance(value, int) or not 0 <= value <= 0xFFFF:
                raise ValueError(f"the board's {name} must be a whole number from 0 to 65535, not {value}")


@dataclass(frozen=True)
class Description:
    session: int
    """Differs from one boot to the next."""
    channels: int
    """How many analog sensors the board reads."""
    firmware: str = "0.0.0"
    """Its version."""


@dataclass(frozen=True)
class OtherVersion:
    """A description by firmware that speaks another version of the protocol."""

    version: int


@dataclass(frozen=True)
class Verdict:
    refused: int
    """The place in Config, from 1, of the first field out of range; 0 if the board took it."""


@dataclass(slots=True)
class Telemetry:
    stamp: int
    """When it was sampled, or earlier."""
    session: int
    state: State
    fault: Fault
    left: int
    """The encoder's count, modulo 2**32."""
    right: int
    neck_us: int
    battery: int
    analog: tuple[int, ...]
    """Seven channels, of which the description says how many are wired."""
    blocked: Blocked = Blocked.NONE
    overspeed: bool = False
    """The wheel that `fault` names ran too fast, however far its duty was cut."""


Reply = Description | OtherVersion | Verdict | Telemetry


def hello() -> bytes:
    return bytes([VERSION, Kind.HELLO])


def configure(stamp: int, config: Config) -> bytes:
    return struct.pack("<BBI19H", VERSION, Kind.CONFIGURE, stamp, *astuple(config))


def arm(stamp: int) -> bytes:
    return struct.pack("<BBI", VERSION, Kind.ARM, stamp)


def disarm(stamp: int) -> bytes:
    return struct.pack("<BBI", VERSION, Kind.DISARM, stamp)


def drive(stamp: int, left: int, right: int, neck_us: int) -> bytes:
    try:
        return struct.pack("<BBIhhH", VERSION, Kind.DRIVE, stamp, left, right, neck_us)
    except struct.error:
        raise ValueError(
            f"speeds must be whole numbers within ±32767 and the pulse within 0-65535, "
            f"not {left}, {right} and {neck_us}"
        ) from None


def parse(body: bytes) -> Reply:
    """The message that a board sent. Raises ValueError if it is none."""
    version, kind = body[:2]
    try:
        if version != VERSION:
            if kind == Kind.DESCRIPTION:
                return OtherVersion(version)
        elif kind == Kind.TELEMETRY:
            stamp, session, state, fault, left, right, neck_us, battery, *analog, flags = struct.unpack(
                "<xxIHBBIIHH7HB", body
            )
            sensors = left, right, neck_us, battery, tuple(analog)
            blocked, overspeed = Blocked(flags & 3), bool(flags & OVERSPEED_BIT)
            return Telemetry(stamp, session, State(state), Fault(fault), *sensors, blocked, overspeed)
        elif kind == Kind.DESCRIPTION:
            session, channels, *firmware = struct.unpack("<xxHB3B", body)
            return Description(session, channels, ".".join(map(str, firmware)))
        elif kind == Kind.VERDICT:
            return Verdict(*struct.unpack("<xxB", body))
    except struct.error:
        raise ValueError(f"a message of kind {kind} cannot be {len(body)} bytes long") from None
    raise ValueError(f"no board sends a message of version {version} and kind {kind}")
