"""A simulated body behind the Robot protocol, with no board in between."""

from pkgutil import resolve_name
from typing import Protocol

from tlrl_embedded.model.drivers import DRIVERS
from tlrl_embedded.model.limits import Limits
from tlrl_embedded.model.profile import ADC_FULL_SCALE
from tlrl_embedded.model.values import Command, Reading, Scan
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.scanner import Scanner
from tlrl_embedded.sim.sensors import Sensors
from tlrl_embedded.sim.world import World


class SimulatedDrive(Protocol):
    """Made from a profile and a Body, whose wheels it drives as some board would."""

    def send(self, command: Command) -> Command: ...


class SimRobot:
    def __init__(
        self, world: World, body: Body, beacon_receivers: int = 0, scanner: Scanner | None = None
    ) -> None:
        """Its readings have scans only with a `scanner`."""
        self._scanner = scanner if world.profile.sensors else None
        self._no_scans: dict[str, Scan] = {}
        self._world = world
        self._body = body
        self._sensors = Sensors(world, body)
        self._limits = Limits(world.profile)
        self._receivers = beacon_receivers
        self._full_scale = ADC_FULL_SCALE
        self._no_ranges: tuple[float, ...] = ()
        self._drive: SimulatedDrive | None = None
        if body is world.robot:
            profile = world.profile
            drive = DRIVERS[profile.board.protocol].simulated_drive
            if drive:
                self._drive = resolve_name(drive)(profile, body)
            if not profile.driver_settings.has_ranges:
                self._no_ranges = (profile.ir.reach,) * self._sensors.ir_count

    def read(self) -> Reading:
        sensors, units = self._sensors, self._sensors.units
        counts = tuple([sensors.ir(sensor) for sensor in range(sensors.ir_count)])
        ranges = tuple([sensors.curve(at).ir_distance(counts[at]) for at in range(sensors.ir_count)])
        if self._no_ranges:
            ranges, counts = self._no_ranges, ()
        return Reading(
            self._world.time,
            sensors.encoder(self._body.left) / units.ticks_per_metre,
            sensors.encoder(self._body.right) / units.ticks_per_metre,
            self._body.pose.neck,
            ranges,
            tuple([sensors.beacon(receiver) / self._full_scale for receiver in range(self._receivers)]),
            sensors.battery() * units.volts_per_count,
            counts,
            self._no_scans if self._scanner is None else self._scanner.scans(self._world.time),
        )

    def send(self, command: Command) -> Command:
        if self._drive is None:
            applied = self._limits.apply(command)
            self._body.left.aim_for(applied.left)
            self._body.right.aim_for(applied.right)
        else:
            applied = self._drive.send(command)
        self._body.neck_target = applied.neck
        return applied

    def stop(self) -> None:
        self.send(Command(0.0, 0.0, self._body.pose.neck))

    def recover(self) -> None:
        """It has no faults."""
