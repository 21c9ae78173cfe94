"""ROSArduinoBridge's commands, replies and units."""

BAUD = 57600
FRAME_SECONDS = 0.033
"""Speeds are in ticks per frame. The firmware's "30 Hz" is a whole number of milliseconds."""
AUTO_STOP_SECONDS = 2.0
INVALID = b"Invalid Command"
SERVO_MIN_US, SERVO_MAX_US = 544, 2400
"""The pulses that Arduino's Servo library gives for 0 and 180 degrees."""
SERVO_US_PER_DEGREE = (SERVO_MAX_US - SERVO_MIN_US) / 180
SERVOS_TAKE_PWM = "on an Uno or Nano, servos take the PWM from D9 and D10, which drive the wheels forward"

ASK_BAUD = b"b\r"
ASK_ENCODERS = b"e\r"
# The first CR ends any half-received command, which would swallow the stop. The repeats leave out their
# arguments, which then count as 0, so they have no digit that noise could turn into a speed.
STOP = b"\rm 0 0\rm\rm\r"

MAX_LINE = 32


def command(letter: str, *arguments: int) -> bytes:
    return " ".join([letter, *map(str, arguments)]).encode() + b"\r"


def numbers(line: bytes) -> tuple[int, ...]:
    """The integers in a reply; none if it holds anything else."""
    words = line.split()
    return tuple(map(int, words)) if all(word.removeprefix(b"-").isdigit() for word in words) else ()


class Lines:
    """Cuts the board's bytes into replies, however they arrive."""

    def __init__(self) -> None:
        self._unfinished = b""

    def receive(self, data: bytes) -> list[bytes]:
        *finished, rest = (self._unfinished + data).split(b"\r\n")
        self._unfinished = rest[-MAX_LINE - 2 :]
        return [line if len(line) <= MAX_LINE else b"" for line in finished]
