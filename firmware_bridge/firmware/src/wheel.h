/* One wheel's speed loop. Speeds are in encoder ticks a second. */
#ifndef TLRL_WHEEL_H
#define TLRL_WHEEL_H

#include <stdint.h>

#define DUTY_FULL 10000

typedef struct {
    uint16_t top_speed; /* At full duty. */
    uint16_t dead_band; /* The duty below which the wheel does not turn. */
    uint16_t lag_ms;    /* The motor's time constant. */
} Motor;

typedef struct {
    int16_t target;
    int16_t duty;
    uint32_t ticks;      /* The encoder at the last step. */
    int32_t ideal_speed; /* Of a wheel that is exactly its Motor, in 1/256 ticks a second. */
    int32_t behind;      /* How far the real wheel trails that one, in 1/1000 ticks. */
} Wheel;

/* Sets the target speed. Zero cuts the duty at once; any other acts at the next step. */
void wheel_aim(Wheel *wheel, int16_t target);

/* Updates the duty from the encoder's count, `ms` (1 to 100) after the last step. */
void wheel_step(Wheel *wheel, const Motor *motor, uint32_t ticks, uint8_t ms);

#endif
