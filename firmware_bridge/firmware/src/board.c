#include "board.h"

#include <string.h>

#include "clamp.h"
#include "messages.h"

#define CONTROL_MS 5
#define TELEMETRY_MS 10
#define LONGEST_STEP_MS 100
/* No host can ask for the motors to run on for longer than this. */
#define MAX_TIMEOUT_MS 250
/* The host's clock is carried on for no longer than this, since ours drifts from it. */
#define MAX_CARRY_MS 250
#define SHORTEST_PULSE_US 400
#define LONGEST_PULSE_US 2600

static uint32_t at_most(uint32_t value, uint32_t limit) { return value < limit ? value : limit; }

static bool outside(int32_t value, int32_t low, int32_t high) { return value < low || value > high; }

/* The place of the first field that is out of range, counting from 1; or 0. */
static uint8_t refused_field(const Config *config) {
    int32_t centre = config->servo.centre_us, range = config->servo.range_us;
    if (outside(config->motor.top_speed, 1, INT16_MAX)) return 1;
    if (config->motor.dead_band >= DUTY_FULL) return 2;
    if (config->motor.lag_ms > 5000) return 3;
    if (outside(config->max_speed, 1, INT16_MAX)) return 4;
    if (outside(centre, SHORTEST_PULSE_US, LONGEST_PULSE_US)) return 5;
    if (centre - range < SHORTEST_PULSE_US || centre + range > LONGEST_PULSE_US) return 6;
    if (config->servo.slew == 0) return 7;
    if (outside(config->timeout_ms, 1, MAX_TIMEOUT_MS)) return 8;
    return 0;
}

static void halt(Board *board, State state, Fault fault) {
    wheel_aim(&board->left, 0);
    wheel_aim(&board->right, 0);
    neck_hold(&board->neck);
    board->state = state;
    board->fault = fault;
}

static uint8_t configure(Board *board, const Config *config) {
    uint8_t refused = refused_field(config);
    if (!refused) {
        halt(board, STATE_DISARMED, FAULT_NONE);
        board->config = *config;
        neck_fit(&board->neck, &config->servo);
    }
    return write_verdict(board, refused);
}

static void drive(Board *board, const Request *request) {
    int32_t limit = board->config.max_speed;
    wheel_aim(&board->left, (int16_t)clamp(request->left, -limit, limit));
    wheel_aim(&board->right, (int16_t)clamp(request->right, -limit, limit));
    neck_aim(&board->neck, &board->config.servo, request->neck_us);
}

void board_init(Board *board, uint16_t session, uint8_t channels) {
    memset(board, 0, sizeof *board);
    board->session = session;
    board->channels = channels;
}

uint8_t board_receive(Board *board, uint8_t byte, uint32_t now_ms) {
    Request request;
    uint8_t length = frame_read(&board->reader, byte);
    if (!parse_request(&request, board->reader.bytes, length)) return 0;
    if (request.kind == HELLO) return write_description(board);

    board->stamp = request.stamp;
    board->heard_at = now_ms;
    if (request.kind == CONFIGURE) return configure(board, &request.config);
    if (request.kind == ARM && board->state == STATE_DISARMED) {
        board->state = STATE_ARMED;
        board->commanded_at = now_ms;
    } else if (request.kind == DRIVE && board->state == STATE_ARMED) {
        drive(board, &request);
        board->commanded_at = now_ms;
    } else if (request.kind == DISARM && board->state == STATE_ARMED) {
        halt(board, STATE_DISARMED, FAULT_NONE);
    }
    return 0;
}

uint8_t board_step(Board *board, const Inputs *inputs, uint32_t now_ms) {
    if (board->state == STATE_ARMED && now_ms - board->commanded_at >= board->config.timeout_ms) {
        halt(board, STATE_FAULTED, FAULT_COMMAND_TIMEOUT);
    }

    uint8_t ms = (uint8_t)at_most(now_ms - board->controlled_at, LONGEST_STEP_MS);
    if (ms >= CONTROL_MS) {
        board->controlled_at = now_ms;
        wheel_step(&board->left, &board->config.motor, inputs->left_ticks, ms);
        wheel_step(&board->right, &board->config.motor, inputs->right_ticks, ms);
        neck_step(&board->neck, &board->config.servo, ms);
    }

    uint32_t since_report = now_ms - board->reported_at;
    if (since_report < TELEMETRY_MS) return 0;
    /* Stay on the grid, so that a late step does not lower the rate. */
    board->reported_at = now_ms - since_report % TELEMETRY_MS;
    return write_telemetry(board, inputs, board->stamp + at_most(now_ms - board->heard_at, MAX_CARRY_MS));
}
