/* Feed-forward does the driving. Feedback only closes the distance to an ideal wheel given the
 * same targets, so a step winds nothing up, and a motor that fits its description answers just as
 * it would in open loop. Counting distance rather than speed also suits coarse encoders. */
#include "wheel.h"

#include "clamp.h"

/* Keeps the loop stable when the motor is faster than the steps. */
#define DELAY_MARGIN_MS 20
/* A wheel driven for this long without a tick is stalled, or its encoder is dead. */
#define SILENCE_MS 100
/* Speed is judged over windows long enough for a coarse encoder. */
#define WINDOW_MS 200
/* A window that is too fast counts double, so that turning about does not hide a fault. */
#define STRIKES_OUT 6

static int32_t size_of(int32_t value) { return value < 0 ? -value : value; }

static int32_t larger(int32_t a, int32_t b) { return a > b ? a : b; }

static int16_t duty_for(const Config *config, const Side *side, int32_t speed) {
    if (speed == 0) return 0;
    int32_t span = (int32_t)(DUTY_FULL - config->dead_band) * side->gain / 1000;
    int32_t duty = clamp(config->dead_band + size_of(speed) * span / config->top_speed, 0, DUTY_FULL);
    return (int16_t)((speed < 0) != side->motor_reversed ? -duty : duty);
}

/* A motor accelerates in proportion to its target's lead over its speed, so bounding that lead
 * bounds the acceleration. A target that slows the wheel is never cut. */
static int32_t ramped_target(const Wheel *wheel, const Config *config, uint8_t ms) {
    int32_t top = config->top_speed, speed = wheel->ideal_speed / 256;
    int32_t target = clamp(wheel->target, -top, top);
    if (target == 0 || config->ramp_ms == 0) return target;
    int32_t lead = top * (config->lag_ms + ms) / config->ramp_ms + 1;
    return clamp(target, (speed < 0 ? speed : 0) - lead, (speed > 0 ? speed : 0) + lead);
}

/* Returns how far the ideal wheel went, in 1/1000 ticks. It moves before it speeds up, as the real
 * one has yet to feel a new target. */
static int32_t roll_ideal(Wheel *wheel, const Config *config, int32_t target, uint8_t ms) {
    int32_t travel = wheel->ideal_speed * ms / 256;
    int32_t change = (target * 256 - wheel->ideal_speed) * ms / ((int32_t)config->lag_ms + ms);
    wheel->ideal_speed = change ? wheel->ideal_speed + change : target * 256;
    return travel;
}

static void reckon(Wheel *wheel, int32_t travel) {
    travel += wheel->fraction;
    wheel->reckoned += (uint32_t)(travel / 1000);
    wheel->fraction = (int16_t)(travel % 1000);
}

static void watch_encoder(Wheel *wheel, int32_t target, int32_t moved, uint8_t ms) {
    if (moved != 0) {
        wheel->silent_ms = 0;
        wheel->contrary = (moved < 0) == (target < 0) ? 0 : wheel->contrary + size_of(moved);
    } else if (wheel->silent_ms < SILENCE_MS) {
        wheel->silent_ms += ms;
    }
}

/* A bridge for which any duty is full power keeps a wheel fast however far the loop cuts the duty.
 * `driven` is the speed that the duty should give. */
static void watch_speed(Wheel *wheel, const Config *config, int32_t driven, int32_t moved, uint8_t ms) {
    /* Shifts, since an AVR takes 40 us to divide. */
    int32_t ideal = size_of(wheel->ideal_speed) >> 8;
    int32_t on_target = ideal + (ideal >> 3);
    int32_t strong_motor = clamp(size_of(driven) * 5 >> 1, 0, 2 * size_of(wheel->target));
    int32_t coasting = config->top_speed / 2;
    int32_t plausible = larger(on_target, larger(strong_motor, coasting));
    int32_t gained = (wheel->ideal_speed < 0 ? -moved : moved) * 1000 - plausible * ms;
    wheel->surplus = clamp(wheel->surplus + gained, -INT32_MAX / 2, INT32_MAX / 2);
    wheel->window_ms += ms;
    if (wheel->window_ms < WINDOW_MS) return;
    /* Where the window's ends fall between ticks is worth up to one. */
    if (wheel->surplus > 1000) wheel->strikes += 2;
    else if (wheel->strikes) wheel->strikes--;
    wheel->surplus = wheel->window_ms = 0;
}

static int32_t correction(Wheel *wheel, const Config *config, int32_t target, int32_t lost) {
    int32_t top = config->top_speed, most = top / 8, fastest = top;
    /* A silent wheel may be turning freely, so it gets only a nudge, within the speed limit. */
    if (wheel->silent_ms < SILENCE_MS) most += size_of(target) / 2;
    else if (config->max_speed < top) fastest = config->max_speed;
    int32_t low = clamp(-fastest - target, -most, 0);
    int32_t high = clamp(fastest - target, 0, most);
    /* Closing the distance over twice the lag gives a damping ratio of about 0.75. */
    int32_t catch_up_ms = 2 * (int32_t)config->lag_ms + DELAY_MARGIN_MS;
    wheel->behind = clamp(wheel->behind + lost, low * catch_up_ms, high * catch_up_ms);
    return wheel->behind / catch_up_ms;
}

void wheel_aim(Wheel *wheel, int16_t target) {
    wheel->target = target;
    if (target == 0) {
        wheel->duty = 0;
        wheel->contrary = 0;
        wheel_forgive(wheel);
    }
}

void wheel_forgive(Wheel *wheel) { wheel->behind = 0; }

Runaway wheel_step(Wheel *wheel, const Config *config, const Side *side, uint32_t ticks, uint8_t ms) {
    int32_t moved = clamp((int32_t)(ticks - wheel->ticks), -INT16_MAX, INT16_MAX);
    if (side->encoder_reversed) moved = -moved;
    wheel->ticks = ticks;
    int32_t speed = ramped_target(wheel, config, ms);
    int32_t ideal_travel = roll_ideal(wheel, config, speed, ms);
    if (config->open_loop) {
        reckon(wheel, ideal_travel);
    } else if (speed != 0) {
        watch_encoder(wheel, speed, moved, ms);
        speed += correction(wheel, config, speed, ideal_travel - moved * 1000);
        watch_speed(wheel, config, speed, moved, ms);
    }
    wheel->duty = duty_for(config, side, speed);
    if (wheel->strikes >= STRIKES_OUT) {
        wheel->strikes = 0;
        return RUNAWAY_OVERSPEED;
    }
    /* Farther than a wheel at full speed coasts in twice its lag, and then some. */
    if (wheel->contrary && wheel->contrary > (int32_t)config->top_speed * (config->lag_ms + 30) / 500 + 4) {
        return RUNAWAY_BACKWARDS;
    }
    return RUNAWAY_NONE;
}

uint32_t wheel_travel(const Wheel *wheel, const Config *config, const Side *side, uint32_t ticks) {
    if (config->open_loop) return wheel->reckoned;
    return side->encoder_reversed ? 0 - ticks : ticks;
}
