"""The shipped image in simavr: its size, how soon its pins go off, and what its serial line sustains."""

import subprocess
import time

from firmware_bridge import flashing, messages
from firmware_bridge.emulators.avr import AvrBoard
from firmware_bridge.frames import frame
from firmware_bridge.messages import Config, State
from firmware_bridge.session import Session

FLASH, RAM = 30720, 2048  # A Nano's flash less its bootloader; an Uno has more.
STEP_US = 50
SECONDS = 60


def driving(board="nano", timeout_ms=200, phase_us=0):
    pins = AvrBoard(board)
    config = Config(2450, 1200, 60, 1750, timeout_ms=timeout_ms, ir_limit=307, ir_ahead=1)
    pins.write(frame(messages.configure(0, config)) + frame(messages.arm(0)))
    pins.write(frame(messages.drive(0, 700, 700, 1500)))
    pins.advance(30_000 + phase_us)
    pins.write(frame(messages.drive(30 + phase_us // 1000, 700, 700, 1500)))
    assert min(pins.duty) > 0
    return pins


def worst_stop_ms(event, timeout_ms=200):
    """From the event, at 100 phases of the firmware's timers. The host's last write is at the same moment."""
    worst = 0
    for phase_us in range(0, 33_700, 337):
        pins, waited = driving("nano", timeout_ms, phase_us), 0
        event(pins)
        while pins.duty != (0, 0):
            pins.advance(STEP_US)
            waited += STEP_US
        worst = max(worst, waited)
    return worst / 1000


def sustain(board):
    pins, session, samples = driving(board), Session(), []
    pins.read()
    started = time.process_time()
    for step in range(1, 100 * SECONDS + 1):
        pins.set_inputs(7 * step, 7 * step, [], 500)
        pins.advance(10_000)
        pins.write(frame(messages.drive(30 + 10 * step, 700, 700, 1500)))
        samples += session.receive(pins.read())
    speed = SECONDS / (time.process_time() - started)
    armed = sum(sample.state is State.ARMED for sample in samples)
    sizes = subprocess.check_output(["avr-size", flashing.build(board).with_suffix(".elf")], text=True)
    text, data, bss = map(int, sizes.split()[6:9])
    stack = pins.stack_bytes(data + bss)
    print(f"{board}: flash {text + data} B ({(text + data) / FLASH:.0%})", end=", ")
    print(f"RAM {data + bss} B and {stack} B of stack ({(data + bss + stack) / RAM:.0%})")
    print(f"  at 100 commands/s: {armed / SECONDS:.1f} samples/s, emulated at {speed:.0f}x real time")


sustain("uno")
sustain("nano")
print("Worst time until both motors' pins are off:")
for name, *case in [
    ("silence, default timeout", lambda pins: None),
    ("silence, longest timeout", lambda pins: None, 250),
    ("stop pin", lambda pins: pins.set_stop_pin(True)),
    ("obstacle", lambda pins: pins.set_inputs(0, 0, [400], 0)),
    ("firmware hangs", lambda pins: pins.hang()),
    ("firmware hangs, interrupts off", lambda pins: pins.hang(interrupts=False)),
]:
    print(f"  {name:32}{worst_stop_ms(*case):6.1f} ms")
