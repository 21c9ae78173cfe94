/* Tells a new request from one that is repeated, overtaken or late, by its stamp. */
#ifndef TLRL_FRESHNESS_H
#define TLRL_FRESHNESS_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_REQUESTS_A_STAMP 8

typedef struct {
    uint32_t stamp, heard_at;          /* The newest request. */
    uint32_t prompt_stamp, prompt_at;  /* The one that was least delayed, which dates the others. */
    uint32_t seen[MAX_REQUESTS_A_STAMP]; /* The CRCs of those that bore the newest stamp. */
    uint8_t seen_count;
} Freshness;

/* Forgets the last host's clock, and takes `stamp` for the present. */
void freshness_restart(Freshness *freshness, uint32_t stamp, uint32_t now_ms);

/* Notes a request. False if it has been seen before, or is older than one that has. */
bool freshness_admit(Freshness *freshness, uint32_t stamp, uint32_t crc, uint32_t now_ms);

/* How long the newest request was held up, at the least. */
uint32_t freshness_delay_ms(const Freshness *freshness);

/* What the host's clock reads, or less. */
uint32_t freshness_host_ms(const Freshness *freshness, uint32_t now_ms);

#endif
