/* One wheel's speed loop. Speeds are in encoder ticks a second. */
#ifndef TLRL_WHEEL_H
#define TLRL_WHEEL_H

#include "config.h"

typedef struct {
    int16_t target;
    int16_t duty;        /* For the pins, so reversed if the motor is. */
    uint32_t ticks;      /* The encoder at the last step. */
    int32_t ideal_speed; /* Of a wheel that is exactly as described, in 1/256 ticks a second. */
    int32_t behind;      /* How far the real wheel trails that one, in 1/1000 ticks. */
    uint32_t reckoned;   /* In open loop, the ideal wheel's travel, */
    int16_t fraction;    /* and the thousandths of a tick left over. */
    uint16_t silent_ms;  /* How long it has been driven without a tick. */
    int32_t contrary;    /* The ticks it has made, one after another, against its target. */
    int32_t surplus;     /* In this window, its travel beyond what is plausible, in 1/1000 ticks. */
    uint16_t window_ms;  /* How long it has been driven in this window. */
    uint8_t strikes;     /* Rises with each window that has a surplus, and falls with each other. */
} Wheel;

typedef enum {
    RUNAWAY_NONE,
    RUNAWAY_BACKWARDS, /* Its encoder counts against its motor. */
    RUNAWAY_OVERSPEED  /* Less duty does not slow it. */
} Runaway;

/* Sets the target speed. Zero cuts the duty at once; any other acts at the next step. */
void wheel_aim(Wheel *wheel, int16_t target);

/* Gives up the distance that the wheel has yet to make good. */
void wheel_forgive(Wheel *wheel);

/* Updates the duty from the encoder's count, `ms` (1 to 100) after the last step. */
Runaway wheel_step(Wheel *wheel, const Config *config, const Side *side, uint32_t ticks, uint8_t ms);

/* The count to report, which rises when the wheel drives forward. */
uint32_t wheel_travel(const Wheel *wheel, const Config *config, const Side *side, uint32_t ticks);

#endif
