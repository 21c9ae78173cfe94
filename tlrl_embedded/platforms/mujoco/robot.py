"""The profile's robot as rigid bodies: a hull on two driven wheels and a caster, with a head on a servo."""

import math

import mujoco
import numpy as np

from tlrl_embedded.model.markers import COLLAR
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.platforms.mujoco.scenery import DRAWN, GHOST, METAL, TYRES, Shape, add_cylinder, ink, rgba
from tlrl_embedded.sim.body import Body

# A profile does not give these. They are those of a small hobby robot, scaled to the body's radius.
KILOGRAMS_PER_SQUARE_METRE = 45.0
WHEEL, CASTER, CLEARANCE = 0.42, 0.12, 0.24
"""As shares of the body's radius, or of its height if that is less."""
TYRE_FRICTION, HULL_FRICTION, CASTER_FRICTION = 0.9, 0.3, 0.03
SERVO_LAG = 0.03
BLACK = (40, 40, 40)


class RigidRobot:
    """Adds itself to a model. Once that is compiled and bound, it works the motors and reads the encoders."""

    def __init__(self, spec: mujoco.MjSpec, profile: Profile, body: Body, name: str, collar: bool) -> None:
        self.body, self.name = body, name
        self._profile = profile
        self._radius = radius = profile.body.radius
        self._mass = KILOGRAMS_PER_SQUARE_METRE * math.pi * radius**2
        self._scale = min(radius, profile.collar.bottom)
        self.sensor_height = 1.25 * CLEARANCE * self._scale
        # The encoders take a tyre to be larger than it is under load, by the profile's slip.
        self._metres_per_radian = WHEEL * self._scale / (1 - profile.wheels.slip)
        self._servo_aim = body.pose.neck

        self.hull = spec.worldbody.add_body(name=name)
        self.hull.add_freejoint(name=name)
        self._add_hull()
        self._wheels = [self._add_wheel(spec, "left", 1), self._add_wheel(spec, "right", -1)]
        self._neck = self._add_head(spec)
        if collar:
            self._add_collar(spec)

    def bind(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._joints = [data.joint(name) for name in (*self._wheels, self._neck)]
        self._actuators = [data.actuator(name) for name in (*self._wheels, self._neck)]
        self._frictions = [model.joint(name).frictionloss for name in self._wheels]
        self._angles = [0.0, 0.0]
        self._neck_read = 0.0

    def drive(self, seconds: float) -> None:
        body, neck = self.body, self._profile.neck
        for wheel, motor, friction in zip(
            (body.left, body.right), self._actuators, self._frictions, strict=False
        ):
            duty = min(max(wheel.duty, -1.0), 1.0)
            motor.ctrl[0] = np.sign(duty) if wheel.always_full_power else duty
            friction[0] = self._stall_torque * (100.0 if wheel.jammed else self._profile.wheels.dead_band)
        if body.pose.neck != self._neck_read:
            self._servo_aim = self._joints[2].qpos[0] = body.pose.neck
        reach, stride = math.radians(neck.range_deg), math.radians(neck.speed_deg) * seconds
        aim = min(max(body.neck_target, -reach), reach)
        self._servo_aim = min(max(aim, self._servo_aim - stride), self._servo_aim + stride)
        self._actuators[2].ctrl[0] = self._servo_aim

    def report(self) -> None:
        for side, wheel in enumerate((self.body.left, self.body.right)):
            angle = float(self._joints[side].qpos[0])
            if not wheel.encoder_dead:
                wheel.travel += (angle - self._angles[side]) * self._metres_per_radian
            wheel.speed = float(self._joints[side].qvel[0]) * self._metres_per_radian
            self._angles[side] = angle
        self.body.pose.neck = self._neck_read = float(self._joints[2].qpos[0])

    def _add_hull(self) -> None:
        radius, scale, hull = self._radius, self._scale, self.hull
        clearance, top = CLEARANCE * scale, self._profile.collar.bottom
        add_cylinder(hull, radius, clearance, top, mass=0, friction=[HULL_FRICTION, 0, 0], rgba=rgba(METAL))
        # The weight lies low, and behind the axle so that the caster carries some.
        hull.explicitinertial = True
        hull.mass, hull.ipos = self._mass, [-0.15 * radius, 0, WHEEL * scale]
        hull.inertia = self._mass * radius**2 * np.array([0.25, 0.25, 0.4])
        for ahead, lift in (-0.76, 0.0), (0.76, 0.03):  # The one in front is a skid, clear of the floor.
            hull.add_geom(
                size=[CASTER * scale, 0, 0],
                pos=[ahead * radius, 0, (CASTER + lift) * scale],
                rgba=rgba(BLACK),
                **_on_the_floor(CASTER_FRICTION),
            )

    def _add_wheel(self, spec: mujoco.MjSpec, side: str, leftwards: int) -> str:
        """A geared DC motor: its torque falls as it speeds up, and its gears' friction is the dead band."""
        wheels, tyre, name = self._profile.wheels, WHEEL * self._scale, f"{self.name} {side}"
        load = self._mass / 2 * tyre**2
        rotor = 1.3 * load
        back_emf = (load + rotor) / wheels.lag
        self._stall_torque = back_emf * wheels.top_speed / self._metres_per_radian / (1 - wheels.dead_band)

        wheel = self.hull.add_body(pos=[0, leftwards * wheels.track / 2, tyre])
        wheel.add_joint(name=name, axis=[0, 1, 0], armature=rotor, damping=back_emf, frictionloss=1.0)
        wheel.add_geom(
            type=Shape.mjGEOM_ELLIPSOID,
            size=[tyre, tyre / 5, tyre],
            mass=self._mass / 50,
            rgba=rgba(BLACK),
            **_on_the_floor(TYRE_FRICTION),
        )
        motor = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        motor.gainprm[0] = self._stall_torque
        return name

    def _add_head(self, spec: mujoco.MjSpec) -> str:
        elevation, name, inertia = self._profile.camera.elevation, f"{self.name} neck", 2e-4
        head = self.hull.add_body(pos=[0, 0, elevation])
        head.add_joint(name=name, axis=[0, 0, 1], armature=inertia)
        add_cylinder(head, 0.012, -elevation / 2, 0.01, rgba=rgba(METAL), **GHOST)
        head.add_geom(
            type=Shape.mjGEOM_BOX,
            size=[0.012, 0.016, 0.01],
            pos=[0, 0, 0.015],
            rgba=rgba(BLACK),
            **GHOST | {"mass": self._mass / 20},
        )
        head.add_camera(name=self.name, quat=[1, 1, -1, -1])  # It looks along the head's x axis.
        stiffness = 4 * inertia / SERVO_LAG**2  # Critically damped.
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=stiffness, kv=stiffness * SERVO_LAG)
        return name

    def _add_collar(self, spec: mujoco.MjSpec) -> None:
        collar, strips = self._profile.collar, 8
        for quadrant, colour in enumerate(COLLAR):
            angles = (quadrant + np.linspace(0, 1, strips + 1).repeat(2)) * math.pi / 2
            outwards = np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])
            corners = outwards * collar.diameter / 2
            corners[:, 2] = np.tile([collar.bottom, collar.bottom + collar.height], strips + 1)
            paper = spec.add_mesh(
                name=f"{self.name} {colour}",
                uservert=corners.ravel(),
                usernormal=outwards.ravel(),
                userface=np.add.outer(2 * np.arange(strips), [0, 2, 1, 1, 2, 3]).ravel(),
                inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
            )
            self.hull.add_geom(
                type=Shape.mjGEOM_MESH, meshname=paper.name, rgba=ink(self._profile, colour), **GHOST
            )


def _on_the_floor(friction: float) -> dict[str, object]:
    return {"contype": TYRES, "conaffinity": 0, "friction": [friction, 0, 0], "group": DRAWN}
