#include "freshness.h"

/* Our clock may gain one part in this many on the host's. A ceramic resonator gains one in 200. */
#define DRIFT 32
/* Telemetry carries the host's clock on for no longer than this. */
#define MAX_CARRY_MS 250

static int32_t lateness(const Freshness *freshness) {
    uint32_t elapsed = freshness->heard_at - freshness->prompt_at;
    return (int32_t)(freshness->prompt_stamp + elapsed - elapsed / DRIFT - freshness->stamp);
}

void freshness_restart(Freshness *freshness, uint32_t stamp, uint32_t now_ms) {
    freshness->stamp = freshness->prompt_stamp = stamp;
    freshness->heard_at = freshness->prompt_at = now_ms;
    freshness->seen_count = 0;
}

bool freshness_admit(Freshness *freshness, uint32_t stamp, uint32_t crc, uint32_t now_ms) {
    int32_t newer_by = (int32_t)(stamp - freshness->stamp);
    if (newer_by < 0) return false;
    if (newer_by > 0) freshness->seen_count = 0;
    if (freshness->seen_count == MAX_REQUESTS_A_STAMP) return false;
    for (uint8_t at = 0; at < freshness->seen_count; at++) {
        if (freshness->seen[at] == crc) return false;
    }
    freshness->seen[freshness->seen_count++] = crc;
    freshness->stamp = stamp;
    freshness->heard_at = now_ms;
    if (lateness(freshness) < 0) {
        freshness->prompt_stamp = stamp;
        freshness->prompt_at = now_ms;
    }
    return true;
}

uint32_t freshness_delay_ms(const Freshness *freshness) { return (uint32_t)lateness(freshness); }

uint32_t freshness_host_ms(const Freshness *freshness, uint32_t now_ms) {
    uint32_t elapsed = now_ms - freshness->heard_at;
    return freshness->stamp + (elapsed < MAX_CARRY_MS ? elapsed : MAX_CARRY_MS);
}
