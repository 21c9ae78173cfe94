/* What the host tells the board of its robot. Speeds are in encoder ticks a second. */
#ifndef TLRL_CONFIG_H
#define TLRL_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

#define CONFIG_SETTINGS 19
#define DUTY_FULL 10000

typedef struct {
    uint16_t centre_us;
    uint16_t range_us; /* To each side. */
    uint16_t slew;     /* Microseconds of pulse a second. */
} Servo;

typedef struct {
    uint16_t gain; /* In thousandths. */
    bool motor_reversed, encoder_reversed;
} Side;

typedef struct {
    uint16_t top_speed; /* At full duty. */
    uint16_t dead_band; /* The duty below which a wheel does not turn. */
    uint16_t lag_ms;    /* The motors' time constant. */
    uint16_t max_speed;
    Servo servo;
    uint16_t timeout_ms;
    uint16_t ramp_ms; /* The least time in which to gain `top_speed`. */
    Side left, right;
    bool open_loop;
    uint16_t ir_limit;
    uint8_t ir_ahead, ir_behind; /* A bit for each channel that guards that way. */
} Config;

/* Takes a Configure's settings and returns 0; or changes nothing and returns the place of the
 * first that is out of range, counting from 1. */
uint8_t config_read(Config *config, const uint8_t *settings, uint8_t channels);

#endif
