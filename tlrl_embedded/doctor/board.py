"""Checks of the board and its sensors. None of them arms it."""

import math
from collections.abc import Iterator

import numpy as np

from firmware_bridge.board import NEEDS_A_PERSON
from firmware_bridge.messages import Fault
from tlrl_embedded.doctor.finding import Finding, failed, ok, skipped
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock, Robot
from tlrl_embedded.model.units import Units
from tlrl_embedded.model.values import Reading
from tlrl_embedded.platforms.base import Platform

CHECKS = "port", "firmware", "stop pin", "link", "round trip", "battery", "IR"
LISTEN_SECONDS, POLL_SECONDS = 1.0, 0.01
MAX_DAMAGED, MIN_RATE_SHARE = 0.03, 0.7
# Shares of the nominal voltage. A lithium pack is full at 1.14 and nearly empty at 0.9.
UNWIRED, FLAT, OVERFULL = 0.2, 0.9, 1.25


def check_board(profile: Profile, platform: Platform) -> Iterator[Finding]:
    reached: set[str] = set()
    for finding in _until_the_board_fails(profile, platform):
        reached.add(finding.check)
        yield finding
    checks = *CHECKS, *sensor_checks(profile)
    yield from skipped("needs a working board", *(check for check in checks if check not in reached))


def sensor_checks(profile: Profile) -> list[str]:
    return [f"sensors.{name}" for name in profile.sensors]


def _until_the_board_fails(profile: Profile, platform: Platform) -> Iterator[Finding]:
    opened = ok("port", f"open ({profile.board.robot or profile.board.port})")
    answered = False
    try:
        with platform.connect(profile) as robot:
            answered = True
            yield opened
            yield ok("firmware", f"{robot.firmware or 'your own robot'} answers, and accepts the profile")
            readings = _listen(robot, platform.clock)
            statistics, counts = robot.statistics(), robot.message_counts()
    except OSError as error:
        check = "link" if answered else "port"
        yield failed(check, str(error), "Check the cable, and board.port in robot.toml.")
        return
    except (RobotError, ValueError) as error:
        if not answered:
            yield opened
        yield _refusal(error, answered)
        return
    if robot.has_stop_pin:
        yield ok("stop pin", "closed")
    else:
        yield from skipped("this board has none that can be read", "stop pin")
    yield _link(counts)
    if robot.stamps_messages:
        yield _round_trip(statistics, profile)
    else:
        yield from skipped("this board stamps no messages", "round trip")
    yield _battery(readings, profile)
    yield _infrared(readings, profile)
    for name in profile.sensors:
        yield _sensor(name, readings, profile)


def _listen(robot: Robot, clock: Clock) -> list[Reading]:
    readings, end = [], clock.now() + LISTEN_SECONDS
    while clock.now() < end:
        clock.wait_until(clock.now() + POLL_SECONDS)
        readings.append(robot.read())
    return readings


def _refusal(error: Exception, answered: bool) -> Finding:
    if str(error) == NEEDS_A_PERSON[Fault.STOP_PIN]:
        return failed(
            "stop pin",
            "the stop button has been pressed, or its wire is open",
            "D8 must reach ground through the released button. Then cycle the board's power.",
        )
    if answered:
        return failed("link", str(error), "Check the cable and the board's supply.")
    if isinstance(error, ValueError):
        return failed("firmware", str(error), "Make robot.toml and the board's firmware agree.")
    return failed("firmware", str(error), "Run `tlrl flash`, or correct board.protocol and board.baud.")


def _link(counts: tuple[int, int] | None) -> Finding:
    if counts is None:
        return Finding("link", "skipped", "this board keeps no count")
    whole, damaged = counts
    detail = f"{whole} messages came whole and {damaged} did not"
    if damaged > MAX_DAMAGED * whole:
        return failed("link", detail, "Use a short, shielded cable, away from the motors' wires.")
    return ok("link", detail)


def _round_trip(statistics: dict[str, int], profile: Profile) -> Finding:
    # The board's statistics leave out trips that are too long to tell from a pause.
    median = statistics.get("round_trip_p50_ms", math.inf)
    detail = f"{median} ms" if median < math.inf else "too long to measure"
    if median > 1000 * profile.safety.command_timeout / 3:
        return failed(
            "round trip",
            f"{detail}, over a third of safety.command_timeout",
            "Plug the board straight into the computer, and close busy programs.",
        )
    return ok("round trip", detail)


def _battery(readings: list[Reading], profile: Profile) -> Finding:
    volts, nominal = float(np.median([reading.battery for reading in readings])), profile.battery.volts
    detail = f"{volts:.1f} V, where battery.volts is {nominal:g}"
    if math.isnan(volts):
        return Finding("battery", "skipped", "this board does not measure it")
    if volts < UNWIRED * nominal:
        return failed("battery", detail, "Switch the battery on, and check the divider that measures it.")
    if volts < FLAT * nominal:
        return failed("battery", detail, "Charge it.")
    if volts > OVERFULL * nominal:
        return failed("battery", detail, "Correct battery.volts, or battery.full_scale_volts.")
    return ok("battery", detail)


def _infrared(readings: list[Reading], profile: Profile) -> Finding:
    if not (profile.ir.angles_deg and profile.driver_settings.has_ranges):
        return Finding("IR", "skipped", "the profile wires none to the board")
    try:
        profile.ir.check_guards(profile.safety.stop_distance)
    except ValueError as error:
        return failed("IR", str(error), "Then run `tlrl-calibrate ir`, which measures where they go blind.")
    ranges = np.array([reading.ir for reading in readings]).T
    medians = np.median(ranges, axis=1)
    faults = []
    for sensor, angle in enumerate(profile.ir.angles_deg):
        name = f"sensor {sensor} (at {angle:g} degrees)"
        scatter = np.std(list(map(Units(profile, sensor).ir_counts, ranges[sensor])))
        counts = [reading.ir_counts[sensor] for reading in readings if reading.ir_counts]
        if counts and np.median(counts) < profile.ir.unplugged_below:
            faults.append(f"{name} gives no signal")
        elif not scatter <= 4 * profile.ir.noise + 10:
            faults.append(f"{name} jumps about by {scatter:.0f} counts")
        elif medians[sensor] < profile.safety.stop_distance:
            faults.append(f"{name} reads {medians[sensor]:.2f} m, within safety.stop_distance")
    if faults:
        fix = "Clear the floor around the robot. If that does not help, check the sensor's three wires."
        return failed("IR", "; ".join(faults), fix)
    return ok("IR", ", ".join(f"{d:.2f} m" if d < profile.ir.reach else "clear" for d in medians))


def _sensor(name: str, readings: list[Reading], profile: Profile) -> Finding:
    check, sensor, last = f"sensors.{name}", profile.sensors[name], readings[-1]
    scans = {scan.time: scan for reading in readings if (scan := reading.scans.get(name))}
    ranges = [scan.nearest for scan in scans.values() if not math.isnan(scan.nearest)]
    if not ranges:
        return failed(
            check, "gives no signal", "Check its wires, and that the robot's `read` gives its scans."
        )
    if not abs(age := last.time - max(scans)) <= profile.safety.max_age + 1 / sensor.rate:
        fix = "Check that it still measures, and stamp each Scan with `clock.now()` as it arrives."
        return failed(check, f"its newest scan is {age:.2f} s old", fix)
    if len(scans) < MIN_RATE_SHARE * min(sensor.rate * LISTEN_SECONDS, len(readings)):
        detail = f"{len(scans)} scans in {LISTEN_SECONDS:g} s, where its rate is {sensor.rate:g}"
        return failed(check, detail, f"Correct sensors.{name}.rate, by which the reflex brakes.")
    nearest = float(np.median(ranges))
    if nearest < max(sensor.blind / 2, profile.safety.stop_distance):
        fix = "Clear the floor around the robot, and check that the sensor does not see the robot itself."
        return failed(check, f"reads only {nearest:.2f} m", fix)
    return ok(check, f"{sensor.kind}, " + (f"nearest {nearest:.2f} m" if nearest < sensor.reach else "clear"))
