#include "frame.h"

#include <stdbool.h>
#include <string.h>

#include "bytes.h"

#define CRC_BYTES 4

/* zlib's CRC-32, bit by bit: a table would take half of an ATmega328P's RAM. */
static uint32_t crc32(const uint8_t *bytes, uint8_t length) {
    uint32_t crc = 0xFFFFFFFF;
    while (length--) {
        crc ^= *bytes++;
        for (uint8_t bit = 0; bit < 8; bit++) {
            bool odd = crc & 1;
            crc >>= 1;
            if (odd) crc ^= 0xEDB88320;
        }
    }
    return ~crc;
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
    if (length <= CRC_BYTES) return 0;
    length -= CRC_BYTES;
    reader->crc = get32(reader->bytes + length);
    return reader->crc == crc32(reader->bytes, length) ? length : 0;
}

uint8_t frame_write(uint8_t *wire, const uint8_t *body, uint8_t length) {
    uint8_t end = 2 + length + CRC_BYTES;
    wire[0] = wire[1] = wire[end] = 0;
    memcpy(wire + 2, body, length);
    put32(wire + 2 + length, crc32(body, length));
    for (uint8_t at = end - 1, next_zero = end; at > 0; at--) {
        if (wire[at] == 0) {
            wire[at] = next_zero - at;
            next_zero = at;
        }
    }
    return end + 1;
}
