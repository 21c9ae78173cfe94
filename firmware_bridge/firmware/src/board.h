/* The whole firmware but for its pins. docs/protocol.md describes what it says and does.
 *
 * A port feeds `board_receive` each byte from the host and calls `board_step` every millisecond,
 * never one from within the other. Both return how many bytes of `board->wire` to send; a port
 * with no room for them drops them. After either, it copies `left.duty`, `right.duty` and
 * `neck_pulse_us(&board->neck)` to the pins. */
#ifndef TLRL_BOARD_H
#define TLRL_BOARD_H

#include "config.h"
#include "frame.h"
#include "freshness.h"
#include "neck.h"
#include "stop.h"
#include "wheel.h"

#define BOARD_MAX_CHANNELS 7

typedef enum { STATE_UNCONFIGURED, STATE_DISARMED, STATE_ARMED, STATE_FAULTED } State;
typedef enum {
    FAULT_NONE,
    FAULT_COMMAND_TIMEOUT,
    FAULT_STOP_PIN,
    FAULT_LEFT_ENCODER,
    FAULT_RIGHT_ENCODER
} Fault;
enum { BLOCKED_AHEAD = 1, BLOCKED_BEHIND = 2 };

typedef struct {
    uint32_t left_ticks, right_ticks; /* The encoders' counts, which wrap. */
    uint16_t battery;
    uint16_t analog[BOARD_MAX_CHANNELS];
    bool stop; /* The emergency stop is pressed, or its wire is cut. */
} Inputs;

typedef struct {
    uint16_t session;
    uint8_t channels;
    State state;
    Fault fault;
    bool overspeed; /* The fault is a wheel that ran too fast, not backwards. */
    Config config;
    int16_t asked_left, asked_right; /* The last Drive's speeds, before the reflex. */
    uint8_t blocked;
    Wheel left, right;
    Neck neck;
    Stop stop;
    Freshness freshness;
    bool greeted; /* The next Configure may come from a new host, with a clock of its own. */
    uint32_t commanded_at, controlled_at, reported_at;
    FrameReader reader;
    uint8_t wire[FRAME_MAX_WIRE];
} Board;

/* `session` should differ from boot to boot; `channels` is how many analog sensors are wired.
 * `stop_latched` is what `board_stop_latched` said before the reset, since a host can cause one. */
void board_init(Board *board, uint16_t session, uint8_t channels, bool stop_latched);
uint8_t board_receive(Board *board, uint8_t byte, uint32_t now_ms);
uint8_t board_step(Board *board, const Inputs *inputs, uint32_t now_ms);
bool board_stop_latched(const Board *board);

#endif
