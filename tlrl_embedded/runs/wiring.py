"""Wires an emulated board's pins to the robot in a simulated scene, as the profile describes."""

import math

from firmware_bridge.emulators import EmulatedBoard
from tlrl_embedded.model.profile import Wheel
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.sim.sensors import Sensors

STEP_US = 5000


class Wiring:
    """The Clock of board and scene together: waiting on it moves both.

    The wheels of a `lifted` robot turn in the air, and its IR sensors see nothing.
    """

    def __init__(self, board: EmulatedBoard, scene: Scene, lifted: bool = False) -> None:
        self._board = board
        self._wheels = scene.profile.wheels
        self._lifted = lifted
        self._elapsed_us = 0
        self._ticks = 0, 0
        self.carry_to(scene)

    def carry_to(self, scene: Scene) -> None:
        """Put the same board in a new scene. Its time and its encoders' counts go on."""
        self._scene = scene
        self._body = scene.world.robot
        self._body.lifted = self._lifted
        self._sensors = Sensors(scene.world, self._body)
        self._origin_us, self._ticks_before = self._elapsed_us, self._ticks
        if self._board.servo_us:
            self._body.pose.neck = self._sensors.units.neck_yaw(self._board.servo_us)

    def lift(self, up: bool) -> None:
        self._lifted = self._body.lifted = up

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
            self._move()
            self._sense()
            self._board.advance(step)

    def _move(self) -> None:
        board, body = self._board, self._body
        left, right = board.duty
        body.left.duty = self._power(left, self._wheels.left)
        body.right.duty = self._power(right, self._wheels.right)
        if board.servo_us:
            body.neck_target = self._sensors.units.neck_yaw(board.servo_us)
        self._scene.wait_until((self._elapsed_us - self._origin_us) / 1e6)

    def _sense(self) -> None:
        body, sensors = self._body, self._sensors
        left, right = self._ticks_before
        self._ticks = (
            left + self._count(sensors.encoder(body.left), self._wheels.left),
            right + self._count(sensors.encoder(body.right), self._wheels.right),
        )
        analog = [0 if self._lifted else int(sensors.ir(sensor)) for sensor in range(sensors.ir_count)]
        self._board.set_inputs(*self._ticks, analog, sensors.battery)

    def _power(self, duty: float, wheel: Wheel) -> float:
        """The motor is as much weaker than the profile's own as its gain makes up for."""
        useful = max(0.0, abs(duty) - self._wheels.dead_band)
        power = abs(duty) - useful + useful / wheel.gain
        return math.copysign(power, -duty if wheel.motor_reversed else duty)

    def _count(self, ticks: int, wheel: Wheel) -> int:
        if not self._wheels.encoders:
            return 0
        return -ticks if wheel.encoder_reversed else ticks
