"""Wires emulated boards' pins to the robots in a simulated scene, as the profile describes."""

import math

from firmware_bridge.emulators import EmulatedBoard
from tlrl_embedded.model.profile import Wheel
from tlrl_embedded.model.values import Scan
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.scanner import Scanner
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.sim.sensors import Sensors
from tlrl_embedded.sim.world import World

STEP_US = 5000


class Wiring:
    """The Clock of boards and scene together: waiting on it moves them all.

    The wheels of a `lifted` robot turn in the air, and its range sensors see nothing.
    """

    def __init__(self, board: EmulatedBoard, scene: Scene, lifted: bool = False) -> None:
        self._scene = scene
        self._elapsed_us = self._origin_us = 0
        self._harnesses = [WiringHarness(board, scene.world, scene.world.robot)]
        self.lift(lifted)

    def add_partner(self, board: EmulatedBoard) -> None:
        """A second board, which drives the scene's partner and reads its beacon receivers."""
        world = self._scene.world
        self._harnesses.append(WiringHarness(board, world, world.partner, world.profile.beacon_channels()))

    def carry_to(self, scene: Scene) -> None:
        """Put the robot's board in a new scene. Its time and its encoders' counts go on."""
        old = self._harnesses[0]
        self._scene, self._origin_us = scene, self._elapsed_us
        self._harnesses = [WiringHarness(old.board, scene.world, scene.world.robot, ticks=old.ticks)]
        self.lift(old.body.lifted)

    def lift(self, up: bool) -> None:
        self._harnesses[0].body.lifted = up

    def scans(self, board: int) -> dict[str, Scan]:
        """What the wire protocol cannot carry, for the robot (0) or its partner (1)."""
        return self._harnesses[board].scanner.scans(self.now())

    @property
    def origin(self) -> float:
        """This clock's time when the scene's was 0."""
        return self._origin_us / 1e6

    def now(self) -> float:
        return self._elapsed_us / 1e6

    def wait_until(self, deadline: float) -> None:
        deadline_us = round(deadline * 1e6)
        while self._elapsed_us < deadline_us:
            step = min(STEP_US - self._elapsed_us % STEP_US, deadline_us - self._elapsed_us)
            self._elapsed_us += step
            for harness in self._harnesses:
                harness.drive()
            self._scene.wait_until((self._elapsed_us - self._origin_us) / 1e6)
            for harness in self._harnesses:
                harness.sense()
                harness.board.advance(step)


class WiringHarness:
    """The wires between one board and one body."""

    def __init__(
        self,
        board: EmulatedBoard,
        world: World,
        body: Body,
        beacon_channels: tuple[int, ...] = (),
        ticks: tuple[int, int] = (0, 0),
    ) -> None:
        self.board, self.body = board, body
        self.ticks = self._ticks_before = ticks
        self._wheels = world.profile.wheels
        self._sensors = Sensors(world, body)
        self.scanner = Scanner(world, body)
        self._beacon_channels = beacon_channels
        self._other_channels = [0] * (max(beacon_channels, default=-1) + 1 - self._sensors.ir_count)
        if board.servo_us:
            body.pose.neck = self._sensors.units.neck_yaw(board.servo_us)

    def drive(self) -> None:
        board, body = self.board, self.body
        left, right = board.duty
        body.left.duty = self._power(left, self._wheels.left)
        body.right.duty = self._power(right, self._wheels.right)
        if board.servo_us:
            body.neck_target = self._sensors.units.neck_yaw(board.servo_us)

    def sense(self) -> None:
        body, sensors = self.body, self._sensors
        left, right = self._ticks_before
        self.ticks = (
            left + self._count(sensors.encoder(body.left), self._wheels.left),
            right + self._count(sensors.encoder(body.right), self._wheels.right),
        )
        analog = [
            int(sensors.idle_ir() if body.lifted else sensors.ir(sensor))
            for sensor in range(sensors.ir_count)
        ]
        analog += self._other_channels
        for receiver, channel in enumerate(self._beacon_channels):
            analog[channel] = int(sensors.beacon(receiver))
        self.board.set_inputs(*self.ticks, analog, sensors.battery())

    def _power(self, duty: float, wheel: Wheel) -> float:
        """The motor is as much weaker than the profile's own as its gain makes up for."""
        useful = max(0.0, abs(duty) - self._wheels.dead_band)
        power = abs(duty) - useful + useful / wheel.gain
        return math.copysign(power, -duty if wheel.motor_reversed else duty)

    def _count(self, ticks: int, wheel: Wheel) -> int:
        if not self._wheels.encoders:
            return 0
        return -ticks if wheel.encoder_reversed else ticks
