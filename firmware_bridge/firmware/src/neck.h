/* The neck's servo, moved at a known rate so that its pulse tells where it is. */
#ifndef TLRL_NECK_H
#define TLRL_NECK_H

#include <stdint.h>

#include "config.h"

typedef struct {
    int32_t pulse_ns; /* 0, for no pulses at all, until the neck is fitted to a servo. */
    int32_t target_ns;
} Neck;

/* Centres a neck that had no pulse; any other stays as near to where it is as the range allows. */
void neck_fit(Neck *neck, const Servo *servo);
void neck_aim(Neck *neck, const Servo *servo, uint16_t pulse_us);
void neck_hold(Neck *neck);
void neck_step(Neck *neck, const Servo *servo, uint8_t ms);
uint16_t neck_pulse_us(const Neck *neck);

#endif
