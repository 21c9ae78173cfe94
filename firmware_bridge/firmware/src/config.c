#include "config.h"

#include "bytes.h"

/* No host can have the motors run on for longer than this, */
#define MAX_TIMEOUT_MS 250
/* even counting the time that a command takes to arrive and the pins take to follow. */
#define LONGEST_WAIT_MS 240
#define SHORTEST_PULSE_US 400
#define LONGEST_PULSE_US 2600

typedef struct {
    const uint8_t *settings;
    uint8_t taken, refused;
} Cursor;

static uint16_t next(Cursor *cursor, uint16_t low, uint16_t high) {
    uint16_t value = get16(cursor->settings + 2 * cursor->taken++);
    if (!cursor->refused && (value < low || value > high)) cursor->refused = cursor->taken;
    return value;
}

uint8_t config_read(Config *config, const uint8_t *settings, uint8_t channels) {
    Cursor cursor = {settings, 0, 0};
    Config read;
    read.top_speed = next(&cursor, 1, INT16_MAX);
    read.dead_band = next(&cursor, 0, DUTY_FULL - 1);
    read.lag_ms = next(&cursor, 0, 5000);
    read.max_speed = next(&cursor, 1, INT16_MAX);
    read.servo.centre_us = next(&cursor, SHORTEST_PULSE_US, LONGEST_PULSE_US);
    uint16_t below = read.servo.centre_us - SHORTEST_PULSE_US, above = LONGEST_PULSE_US - read.servo.centre_us;
    read.servo.range_us = next(&cursor, 0, below < above ? below : above);
    read.servo.slew = next(&cursor, 1, UINT16_MAX);
    read.timeout_ms = next(&cursor, 1, MAX_TIMEOUT_MS);
    if (read.timeout_ms > LONGEST_WAIT_MS) read.timeout_ms = LONGEST_WAIT_MS;
    read.ramp_ms = next(&cursor, 0, UINT16_MAX);
    read.left.gain = next(&cursor, 500, 2000);
    read.right.gain = next(&cursor, 500, 2000);
    read.left.motor_reversed = next(&cursor, 0, 1);
    read.right.motor_reversed = next(&cursor, 0, 1);
    read.left.encoder_reversed = next(&cursor, 0, 1);
    read.right.encoder_reversed = next(&cursor, 0, 1);
    read.open_loop = next(&cursor, 0, 1);
    read.ir_limit = next(&cursor, 0, UINT16_MAX);
    uint16_t wired = (uint16_t)((1u << channels) - 1);
    read.ir_ahead = (uint8_t)next(&cursor, 0, wired);
    read.ir_behind = (uint8_t)next(&cursor, 0, wired);
    if (!cursor.refused) *config = read;
    return cursor.refused;
}
