/* The emergency stop's latch. A press sets it. To undo it a person releases the button, holds it
 * down again for a second, and releases it: something that no message and no bouncing contact does. */
#ifndef TLRL_STOP_H
#define TLRL_STOP_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { STOP_CLEAR, STOP_AWAITS_RELEASE, STOP_AWAITS_HOLD, STOP_AWAITS_LAST_RELEASE } StopStage;

typedef struct {
    StopStage stage;
    bool pressed;
    uint32_t changed_at;
} Stop;

void stop_step(Stop *stop, bool pressed, uint32_t now_ms);

#endif
