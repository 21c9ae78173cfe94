/* Frames on the wire: a zero, COBS(body, CRC-32 of the body), a zero. */
#ifndef TLRL_FRAME_H
#define TLRL_FRAME_H

#include <stdint.h>

#define FRAME_MAX_BODY 48
/* Two zeros, one byte of COBS overhead and the CRC. */
#define FRAME_MAX_WIRE (FRAME_MAX_BODY + 7)

typedef struct {
    uint8_t bytes[FRAME_MAX_WIRE - 2];
    uint8_t length; /* One more than fits marks a frame that is too long. */
    uint32_t crc;   /* Of the last sound frame. */
} FrameReader;

/* Takes one byte. If it ends a sound frame, returns the length of the body, which is in
 * `reader->bytes` until the next call. Otherwise returns 0. */
uint8_t frame_read(FrameReader *reader, uint8_t byte);

/* Frames a body of at most FRAME_MAX_BODY bytes into `wire`, and returns the frame's length. */
uint8_t frame_write(uint8_t *wire, const uint8_t *body, uint8_t length);

#endif
