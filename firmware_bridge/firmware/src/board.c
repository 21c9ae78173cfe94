#include "board.h"

#include <string.h>

#include "clamp.h"
#include "messages.h"

#define CONTROL_MS 5
#define TELEMETRY_MS 10
#define LONGEST_STEP_MS 100

/* The IR reflex drops any travel toward an obstacle. A round robot may still turn, or leave. */
static void aim_wheels(Board *board) {
    int32_t left = board->asked_left, right = board->asked_right;
    uint8_t heading = left + right > 0 ? BLOCKED_AHEAD : left + right < 0 ? BLOCKED_BEHIND : 0;
    if (board->blocked & heading) {
        right = (right - left) / 2;
        left = -right;
        /* Making good lost distance would creep on toward it. */
        wheel_forgive(&board->left);
        wheel_forgive(&board->right);
    }
    wheel_aim(&board->left, (int16_t)left);
    wheel_aim(&board->right, (int16_t)right);
}

static uint8_t blocked_ways(const Config *config, const Inputs *inputs) {
    uint8_t near = 0;
    for (uint8_t channel = BOARD_MAX_CHANNELS; channel--;) {
        near = (uint8_t)(near << 1 | (inputs->analog[channel] > config->ir_limit));
    }
    return (near & config->ir_ahead ? BLOCKED_AHEAD : 0) | (near & config->ir_behind ? BLOCKED_BEHIND : 0);
}

static void halt(Board *board, State state, Fault fault) {
    board->asked_left = board->asked_right = 0;
    aim_wheels(board);
    neck_hold(&board->neck);
    board->state = state;
    board->fault = fault;
    board->overspeed = false;
}

static void halt_runaway(Board *board, Runaway runaway, Fault fault) {
    if (runaway == RUNAWAY_NONE) return;
    halt(board, STATE_FAULTED, fault);
    board->overspeed = runaway == RUNAWAY_OVERSPEED;
}

static uint8_t configure(Board *board, const Request *request) {
    uint8_t refused = config_read(&board->config, request->settings, board->channels);
    if (!refused && !board_stop_latched(board)) {
        halt(board, STATE_DISARMED, FAULT_NONE);
        neck_fit(&board->neck, &board->config.servo);
    }
    return write_verdict(board, refused);
}

static void drive(Board *board, const Request *request) {
    int32_t limit = board->config.max_speed;
    board->asked_left = (int16_t)clamp(request->left, -limit, limit);
    board->asked_right = (int16_t)clamp(request->right, -limit, limit);
    aim_wheels(board);
    neck_aim(&board->neck, &board->config.servo, request->neck_us);
}

static void control(Board *board, const Inputs *inputs, uint8_t ms) {
    const Config *config = &board->config;
    board->blocked = blocked_ways(config, inputs);
    aim_wheels(board);
    Runaway left = wheel_step(&board->left, config, &config->left, inputs->left_ticks, ms);
    Runaway right = wheel_step(&board->right, config, &config->right, inputs->right_ticks, ms);
    halt_runaway(board, left, FAULT_LEFT_ENCODER);
    halt_runaway(board, right, FAULT_RIGHT_ENCODER);
    neck_step(&board->neck, &config->servo, ms);
}

void board_init(Board *board, uint16_t session, uint8_t channels, bool stop_latched) {
    memset(board, 0, sizeof *board);
    board->session = session;
    board->channels = channels;
    board->greeted = true;
    board->stop.stage = stop_latched ? STOP_AWAITS_RELEASE : STOP_CLEAR;
}

bool board_stop_latched(const Board *board) { return board->stop.stage != STOP_CLEAR; }

uint8_t board_receive(Board *board, uint8_t byte, uint32_t now_ms) {
    Request request;
    uint8_t length = frame_read(&board->reader, byte);
    if (!parse_request(&request, board->reader.bytes, length)) return 0;
    if (request.kind == HELLO) {
        board->greeted = true;
        return write_description(board);
    }
    /* A stop is obeyed however old it is. */
    if (request.kind == DISARM && board->state == STATE_ARMED) halt(board, STATE_DISARMED, FAULT_NONE);
    if (request.kind == CONFIGURE && board->greeted) {
        board->greeted = false;
        freshness_restart(&board->freshness, request.stamp, now_ms);
    }
    if (!freshness_admit(&board->freshness, request.stamp, board->reader.crc, now_ms)) return 0;
    if (request.kind == CONFIGURE) return configure(board, &request);

    /* The timeout runs from when a command was sent, so one that is held up gains no time. */
    uint32_t delay_ms = freshness_delay_ms(&board->freshness);
    if (delay_ms >= board->config.timeout_ms) return 0;
    if (request.kind == ARM && board->state == STATE_DISARMED) {
        board->state = STATE_ARMED;
        board->commanded_at = now_ms - delay_ms;
    } else if (request.kind == DRIVE && board->state == STATE_ARMED) {
        drive(board, &request);
        board->commanded_at = now_ms - delay_ms;
    }
    return 0;
}

uint8_t board_step(Board *board, const Inputs *inputs, uint32_t now_ms) {
    stop_step(&board->stop, inputs->stop, now_ms);
    if (board_stop_latched(board)) {
        halt(board, STATE_FAULTED, FAULT_STOP_PIN);
    } else if (board->state == STATE_ARMED && now_ms - board->commanded_at >= board->config.timeout_ms) {
        halt(board, STATE_FAULTED, FAULT_COMMAND_TIMEOUT);
    }

    uint32_t since_control = now_ms - board->controlled_at;
    if (since_control >= CONTROL_MS) {
        board->controlled_at = now_ms;
        control(board, inputs, since_control < LONGEST_STEP_MS ? (uint8_t)since_control : LONGEST_STEP_MS);
    }

    uint32_t since_report = now_ms - board->reported_at;
    if (since_report < TELEMETRY_MS) return 0;
    /* Stay on the grid, so that a late step does not lower the rate. */
    board->reported_at = now_ms - since_report % TELEMETRY_MS;
    return write_telemetry(board, inputs, freshness_host_ms(&board->freshness, now_ms));
}
