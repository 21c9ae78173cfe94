#include "messages.h"

#define VERSION 1

enum { DESCRIPTION = 0x81, VERDICT, TELEMETRY };

static uint16_t get16(const uint8_t *at) { return (uint16_t)(at[0] | (uint16_t)at[1] << 8); }

static uint8_t *put16(uint8_t *at, uint16_t value) {
    *at++ = (uint8_t)value;
    *at++ = (uint8_t)(value >> 8);
    return at;
}

static uint8_t *put32(uint8_t *at, uint32_t value) {
    return put16(put16(at, (uint16_t)value), (uint16_t)(value >> 16));
}

bool parse_request(Request *request, const uint8_t *body, uint8_t length) {
    if (length < 2) return false;
    request->kind = (RequestKind)body[1];
    /* A host of any version may ask, so that it can tell its user what is wrong. */
    if (body[1] == HELLO) return true;
    if (body[0] != VERSION || length < 6) return false;
    request->stamp = get16(body + 2) | (uint32_t)get16(body + 4) << 16;
    const uint8_t *fields = body + 6;
    length -= 6;
    switch (body[1]) {
    case CONFIGURE:
        if (length != 16) return false;
        request->config = (Config){
            .motor = {get16(fields), get16(fields + 2), get16(fields + 4)},
            .max_speed = get16(fields + 6),
            .servo = {get16(fields + 8), get16(fields + 10), get16(fields + 12)},
            .timeout_ms = get16(fields + 14),
        };
        return true;
    case DRIVE:
        if (length != 6) return false;
        request->left = (int16_t)get16(fields);
        request->right = (int16_t)get16(fields + 2);
        request->neck_us = get16(fields + 4);
        return true;
    case ARM:
    case DISARM:
        return length == 0;
    default:
        return false;
    }
}

uint8_t write_description(Board *board) {
    uint8_t body[5] = {VERSION, DESCRIPTION};
    *put16(body + 2, board->session) = board->channels;
    return frame_write(board->wire, body, sizeof body);
}

uint8_t write_verdict(Board *board, uint8_t refused) {
    uint8_t body[] = {VERSION, VERDICT, refused};
    return frame_write(board->wire, body, sizeof body);
}

uint8_t write_telemetry(Board *board, const Inputs *inputs, uint32_t stamp) {
    uint8_t body[FRAME_MAX_BODY] = {VERSION, TELEMETRY};
    uint8_t *at = put32(body + 2, stamp);
    at = put16(at, board->session);
    *at++ = (uint8_t)board->state;
    *at++ = (uint8_t)board->fault;
    at = put32(at, inputs->left_ticks);
    at = put32(at, inputs->right_ticks);
    at = put16(at, neck_pulse_us(&board->neck));
    at = put16(at, inputs->battery);
    for (uint8_t channel = 0; channel < BOARD_MAX_CHANNELS; channel++) {
        at = put16(at, inputs->analog[channel]);
    }
    return frame_write(board->wire, body, (uint8_t)(at - body));
}
