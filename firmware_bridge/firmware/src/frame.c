#include "frame.h"

#include <string.h>

/* CRC-16/CCITT-FALSE, bit by bit: a table would take a quarter of an ATmega328P's RAM. */
static uint16_t crc16(const uint8_t *bytes, uint8_t length) {
    uint16_t crc = 0xFFFF;
    while (length--) {
        crc ^= (uint16_t)((uint16_t)*bytes++ << 8);
        for (uint8_t bit = 0; bit < 8; bit++) {
            crc = (uint16_t)(crc & 0x8000 ? (crc << 1) ^ 0x1021 : crc << 1);
        }
    }
    return crc;
}

/* Frames are shorter than 254 bytes, so COBS is a chain: a leading byte and each zero hold the
 * distance to the next zero. Undoes that in place; returns 0 if the chain misses the end. */
static uint8_t unstuff(uint8_t *bytes, uint8_t length) {
    uint16_t link = 0;
    while (link < length) {
        uint8_t distance = bytes[link];
        bytes[link] = 0;
        link += distance;
    }
    if (link != length) return 0;
    memmove(bytes, bytes + 1, length - 1u);
    return length - 1;
}

uint8_t frame_read(FrameReader *reader, uint8_t byte) {
    uint8_t length = reader->length;
    if (byte != 0) {
        if (length < sizeof reader->bytes) reader->bytes[length] = byte;
        if (length <= sizeof reader->bytes) reader->length++;
        return 0;
    }
    reader->length = 0;
    if (length == 0 || length > sizeof reader->bytes) return 0;
    length = unstuff(reader->bytes, length);
    /* Bytes followed by their own CRC, high byte first, have a CRC of zero. */
    return length > 2 && crc16(reader->bytes, length) == 0 ? length - 2 : 0;
}

uint8_t frame_write(uint8_t *wire, const uint8_t *body, uint8_t length) {
    uint16_t crc = crc16(body, length);
    uint8_t end = length + 4;
    wire[0] = wire[1] = wire[end] = 0;
    memcpy(wire + 2, body, length);
    wire[end - 2] = (uint8_t)(crc >> 8);
    wire[end - 1] = (uint8_t)crc;
    for (uint8_t at = end - 1, next_zero = end; at > 0; at--) {
        if (wire[at] == 0) {
            wire[at] = next_zero - at;
            next_zero = at;
        }
    }
    return end + 1;
}
