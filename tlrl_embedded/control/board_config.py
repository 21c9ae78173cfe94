"""The robot profile in the board's raw counts."""

import math

from firmware_bridge.messages import DUTY_FULL, Config
from tlrl_embedded.model.profile import Profile

MAX_TICK_RATE = 32767


def board_config(profile: Profile) -> Config:
    wheels, neck, safety = profile.wheels, profile.neck, profile.safety
    top_speed = round(wheels.top_speed * wheels.ticks_per_metre)
    if not 1 <= top_speed <= MAX_TICK_RATE:
        raise ValueError(
            f"wheels.top_speed times wheels.ticks_per_metre is {top_speed} ticks a second, "
            f"and the board counts 1 to {MAX_TICK_RATE}"
        )
    angles = list(enumerate(profile.ir.angles_deg))
    return Config(
        top_speed=top_speed,
        dead_band=round(wheels.dead_band * DUTY_FULL),
        lag_ms=round(wheels.lag * 1000),
        max_speed=min(math.ceil(safety.max_speed * wheels.ticks_per_metre), top_speed),
        neck_centre_us=round(neck.centre_us),
        neck_range_us=round(neck.range_deg * abs(neck.us_per_deg)),
        neck_slew=math.ceil(neck.speed_deg * abs(neck.us_per_deg)),
        timeout_ms=round(safety.command_timeout * 1000),
        ramp_ms=math.ceil(1000 * wheels.top_speed / safety.max_acceleration),
        left_gain=round(wheels.left.gain * 1000),
        right_gain=round(wheels.right.gain * 1000),
        left_motor_reversed=wheels.left.motor_reversed,
        right_motor_reversed=wheels.right.motor_reversed,
        left_encoder_reversed=wheels.left.encoder_reversed,
        right_encoder_reversed=wheels.right.encoder_reversed,
        open_loop=not wheels.encoders,
        ir_limit=math.floor(profile.ir_limit),
        ir_ahead=sum(1 << channel for channel, angle in angles if abs(angle) < 90),
        ir_behind=sum(1 << channel for channel, angle in angles if abs(angle) > 90),
    )
