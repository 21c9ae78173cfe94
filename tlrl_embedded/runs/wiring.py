"""Wires an emulated board's pins to the robot in a simulated scene."""

from firmware_bridge.emulators.virtual_board import VirtualBoard
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.sim.sensors import Sensors

STEP_US = 5000


class Wiring:
    """The Clock of board and scene together: waiting on it moves both."""

    def __init__(self, board: VirtualBoard, scene: Scene) -> None:
        self._board = board
        self._scene = scene
        self._body = scene.world.robot
        self._sensors = Sensors(scene.world, self._body)
        self._elapsed_us = 0

    def now(self) -> float:
        return self._scene.now()

    def wait_until(self, deadline: float) -> None:
        board, body, sensors = self._board, self._body, self._sensors
        deadline_us = round(deadline * 1e6)
        while self._elapsed_us < deadline_us:
            step = min(STEP_US - self._elapsed_us % STEP_US, deadline_us - self._elapsed_us)
            self._elapsed_us += step
            body.left.duty, body.right.duty = board.duty
            if board.servo_us:
                body.neck_target = sensors.units.neck_yaw(board.servo_us)
            self._scene.wait_until(self._elapsed_us / 1e6)
            analog = [int(sensors.ir(sensor)) for sensor in range(sensors.ir_count)]
            board.set_inputs(sensors.encoder(body.left), sensors.encoder(body.right), analog, sensors.battery)
            board.advance(step)
