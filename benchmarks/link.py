"""Sends frames each way over a line that corrupts, loses and duplicates them: link.py [FRAMES [SEED]].

The firmware's C takes the commands, and what it accepted is read off its pins. The host's parser takes
the firmware's telemetry. Exits with 1 if either accepts what was not sent, or misses two clean frames
running.
"""

import random
import sys
import time
from collections import Counter, deque

from firmware_bridge import Config, messages
from firmware_bridge.emulators.virtual_board import VirtualBoard
from firmware_bridge.frames import frame, unframe
from firmware_bridge.session import Session

PERIOD_MS = 10
REMEMBERED = 8
# With these the duty is the commanded speed, and the neck gets to its pulse within a period.
TRANSPARENT = Config(10_000, 0, 0, 10_000, neck_slew=65_535, ramp_ms=0, open_loop=True)
HARMS = {"clean": 70, "flip": 6, "burst": 4, "cut": 4, "insert": 4, "lose": 6, "repeat": 3, "replay": 3}


class Line:
    """Harms frames, and judges the receiver by what it then accepts."""

    def __init__(self, rng):
        self.counts = Counter(frames=0, accepted=0, never_sent=0, clean_missed=0, missed_twice=0)
        self._rng = rng
        self._sent = deque(maxlen=REMEMBERED)
        self._clean = self._missed = False

    def carry(self, message, data):
        rng = self._rng
        self._sent.append((message, data))
        (harm,) = rng.choices(list(HARMS), list(HARMS.values()))
        self.counts.update(["frames", harm])
        self._clean = harm == "clean"
        at, length = rng.randrange(len(data)), rng.randint(1, 12)
        match harm:
            case "flip":
                bits = sum(1 << bit for bit in rng.sample(range(8 * len(data)), rng.randint(1, 4)))
                return (int.from_bytes(data) ^ bits).to_bytes(len(data))
            case "burst":
                return data[:at] + rng.randbytes(length) + data[at + length :]
            case "cut":
                return data[:at] + data[at + length :]
            case "insert":
                return data[:at] + rng.randbytes(length) + data[at:]
            case "lose":
                return b""
            case "repeat":
                return data * 2
            case "replay":
                return data + rng.choice(self._sent)[1]
        return data

    def judge(self, accepted):
        sent = [message for message, _ in self._sent]
        self.counts["accepted"] += len(accepted)
        self.counts["never_sent"] += sum(message not in sent for message in accepted)
        missed = self._clean and sent[-1] not in accepted
        self.counts["clean_missed"] += missed
        self.counts["missed_twice"] += missed and self._missed
        self._missed = missed


def outputs(pins):
    return *(round(duty * messages.DUTY_FULL) for duty in pins.duty), pins.servo_us


def measure(frames, seed):
    rng, pins, session = random.Random(seed), VirtualBoard(), Session()
    commands, telemetry = Line(rng), Line(rng)
    pins.write(frame(messages.configure(0, TRANSPARENT)) + frame(messages.arm(0)))
    pins.read()
    for stamp in range(0, frames * PERIOD_MS, PERIOD_MS):
        before = outputs(pins)
        command = rng.randint(-9999, 9999), rng.randint(-9999, 9999), rng.randint(1200, 1800)
        pins.write(commands.carry(command, frame(messages.drive(stamp, *command))))
        pins.set_inputs(0, 0, [rng.getrandbits(10) for _ in range(7)], rng.getrandbits(10))
        pins.advance(PERIOD_MS * 1000)
        commands.judge([outputs(pins)] if outputs(pins) != before else [])

        report = pins.read()
        telemetry.judge(session.receive(telemetry.carry(messages.parse(unframe(report[1:-1])), report)))
    return {"commands": commands.counts, "telemetry": telemetry.counts}


def main(frames=1_000_000, seed=0):
    started = time.process_time()
    results = measure(frames, seed)
    for direction, counts in results.items():
        print(f"{direction}:", ", ".join(f"{name} {count:,}" for name, count in counts.items()))
    print(f"{time.process_time() - started:.1f} s of CPU")
    return any(counts["never_sent"] or counts["missed_twice"] for counts in results.values())


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
