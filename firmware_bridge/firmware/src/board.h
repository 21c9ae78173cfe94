/* The whole firmware but for its pins. docs/protocol.md describes what it says and does.
 *
 * A port feeds `board_receive` each byte from the host and calls `board_step` every millisecond,
 * never one from within the other. Both return how many bytes of `board->wire` to send; a port
 * with no room for them drops them. After either, it copies `left.duty`, `right.duty` and
 * `neck_pulse_us(&board->neck)` to the pins. */
#ifndef TLRL_BOARD_H
#define TLRL_BOARD_H

#include <stdint.h>

#include "frame.h"
#include "neck.h"
#include "wheel.h"

#define BOARD_MAX_CHANNELS 7

typedef enum { STATE_UNCONFIGURED, STATE_DISARMED, STATE_ARMED, STATE_FAULTED } State;
typedef enum { FAULT_NONE, FAULT_COMMAND_TIMEOUT } Fault;

typedef struct {
    uint32_t left_ticks, right_ticks; /* They count up when driving forward, and wrap. */
    uint16_t battery;
    uint16_t analog[BOARD_MAX_CHANNELS];
} Inputs;

typedef struct {
    Motor motor;
    uint16_t max_speed;
    Servo servo;
    uint16_t timeout_ms;
} Config;

typedef struct {
    uint16_t session;
    uint8_t channels;
    State state;
    Fault fault;
    Config config;
    Wheel left, right;
    Neck neck;
    uint32_t stamp; /* The host's clock in its last message. */
    uint32_t heard_at, commanded_at, controlled_at, reported_at;
    FrameReader reader;
    uint8_t wire[FRAME_MAX_WIRE];
} Board;

/* `session` should differ from boot to boot; `channels` is how many analog sensors are wired. */
void board_init(Board *board, uint16_t session, uint8_t channels);
uint8_t board_receive(Board *board, uint8_t byte, uint32_t now_ms);
uint8_t board_step(Board *board, const Inputs *inputs, uint32_t now_ms);

#endif
