/* Feed-forward does the driving. Feedback only closes the distance to an ideal wheel given the
 * same targets, so a step winds nothing up, and a motor that fits its description answers just as
 * it would in open loop. Counting distance rather than speed also suits coarse encoders. */
#include "wheel.h"

#include "clamp.h"

/* Keeps the loop stable when the motor is faster than the steps. */
#define DELAY_MARGIN_MS 20

static int16_t duty_for(const Motor *motor, int32_t speed) {
    if (speed == 0) return 0;
    int32_t size = speed < 0 ? -speed : speed;
    int32_t duty = motor->dead_band + size * (DUTY_FULL - motor->dead_band) / motor->top_speed;
    return (int16_t)(speed < 0 ? -duty : duty);
}

void wheel_aim(Wheel *wheel, int16_t target) {
    wheel->target = target;
    if (target == 0) {
        wheel->duty = 0;
        wheel->behind = 0;
    }
}

void wheel_step(Wheel *wheel, const Motor *motor, uint32_t ticks, uint8_t ms) {
    int32_t moved = clamp((int32_t)(ticks - wheel->ticks), -INT16_MAX, INT16_MAX);
    int32_t top = motor->top_speed;
    int32_t target = clamp(wheel->target, -top, top);
    /* The ideal wheel moves before it speeds up, as the real one has yet to feel a new target. */
    int32_t behind = wheel->behind + wheel->ideal_speed * ms / 256 - moved * 1000;
    wheel->ticks = ticks;
    wheel->ideal_speed += (target * 256 - wheel->ideal_speed) * ms / ((int32_t)motor->lag_ms + ms);
    if (target == 0) return;

    /* Closing the distance over twice the lag gives a damping ratio of about 0.75. */
    int32_t catch_up_ms = 2 * (int32_t)motor->lag_ms + DELAY_MARGIN_MS;
    /* A bound on the correction keeps a stalled wheel or a dead encoder from earning full power. */
    int32_t most = (target < 0 ? -target : target) / 2 + top / 8;
    int32_t low = clamp(-top - target, -most, 0);
    int32_t high = clamp(top - target, 0, most);
    wheel->behind = clamp(behind, low * catch_up_ms, high * catch_up_ms);
    wheel->duty = duty_for(motor, target + wheel->behind / catch_up_ms);
}
