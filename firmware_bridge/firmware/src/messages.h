/* Message bodies: the protocol's version, a kind, then little-endian fields. */
#ifndef TLRL_MESSAGES_H
#define TLRL_MESSAGES_H

#include <stdbool.h>

#include "board.h"

typedef enum { HELLO = 1, CONFIGURE, ARM, DISARM, DRIVE } RequestKind;

typedef struct {
    RequestKind kind;
    uint32_t stamp;          /* All but HELLO. */
    const uint8_t *settings; /* CONFIGURE; it points into the body. */
    int16_t left, right;     /* DRIVE, with `neck_us`. */
    uint16_t neck_us;
} Request;

/* False if the body is of another version, an unknown kind or the wrong length. */
bool parse_request(Request *request, const uint8_t *body, uint8_t length);

/* Each frames a message into `board->wire` and returns its length. */
uint8_t write_description(Board *board);
uint8_t write_verdict(Board *board, uint8_t refused);
uint8_t write_telemetry(Board *board, const Inputs *inputs, uint32_t stamp);

#endif
