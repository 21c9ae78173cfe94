#include "messages.h"

#include "bytes.h"

#define VERSION 1
#define FIRMWARE_MAJOR 1
#define FIRMWARE_MINOR 1
#define FIRMWARE_PATCH 0
/* Not a fault of its own, which a host that knows only firmware 1.0 would take for a damaged frame. */
#define OVERSPEED_BIT 4

enum { DESCRIPTION = 0x81, VERDICT, TELEMETRY };

bool parse_request(Request *request, const uint8_t *body, uint8_t length) {
    if (length < 2) return false;
    request->kind = (RequestKind)body[1];
    /* A host of any version may ask, so that it can tell its user what is wrong. */
    if (body[1] == HELLO) return true;
    if (body[0] != VERSION || length < 6) return false;
    request->stamp = get32(body + 2);
    const uint8_t *fields = body + 6;
    length -= 6;
    switch (body[1]) {
    case CONFIGURE:
        if (length != 2 * CONFIG_SETTINGS) return false;
        request->settings = fields;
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
    uint8_t body[] = {
        VERSION, DESCRIPTION, 0, 0, board->channels, FIRMWARE_MAJOR, FIRMWARE_MINOR, FIRMWARE_PATCH,
    };
    put16(body + 2, board->session);
    return frame_write(board->wire, body, sizeof body);
}

uint8_t write_verdict(Board *board, uint8_t refused) {
    uint8_t body[] = {VERSION, VERDICT, refused};
    return frame_write(board->wire, body, sizeof body);
}

uint8_t write_telemetry(Board *board, const Inputs *inputs, uint32_t stamp) {
    const Config *config = &board->config;
    uint8_t body[FRAME_MAX_BODY] = {VERSION, TELEMETRY};
    uint8_t *at = put32(body + 2, stamp);
    at = put16(at, board->session);
    *at++ = (uint8_t)board->state;
    *at++ = (uint8_t)board->fault;
    at = put32(at, wheel_travel(&board->left, config, &config->left, inputs->left_ticks));
    at = put32(at, wheel_travel(&board->right, config, &config->right, inputs->right_ticks));
    at = put16(at, neck_pulse_us(&board->neck));
    at = put16(at, inputs->battery);
    for (uint8_t channel = 0; channel < BOARD_MAX_CHANNELS; channel++) {
        at = put16(at, inputs->analog[channel]);
    }
    *at++ = (uint8_t)(board->blocked | (board->overspeed ? OVERSPEED_BIT : 0));
    return frame_write(board->wire, body, (uint8_t)(at - body));
}
