#include "stop.h"

#define RELEASE_MS 100
#define HOLD_MS 1000

void stop_step(Stop *stop, bool pressed, uint32_t now_ms) {
    if (pressed != stop->pressed) stop->changed_at = now_ms;
    stop->pressed = pressed;
    bool settled = now_ms - stop->changed_at >= (pressed ? HOLD_MS : RELEASE_MS);
    switch (stop->stage) {
    case STOP_CLEAR:
        if (pressed) stop->stage = STOP_AWAITS_RELEASE;
        break;
    case STOP_AWAITS_RELEASE:
        if (!pressed && settled) stop->stage = STOP_AWAITS_HOLD;
        break;
    case STOP_AWAITS_HOLD:
        if (pressed && settled) stop->stage = STOP_AWAITS_LAST_RELEASE;
        break;
    case STOP_AWAITS_LAST_RELEASE:
        if (!pressed && settled) stop->stage = STOP_CLEAR;
        break;
    }
}
