#include "neck.h"

#include "clamp.h"

void neck_fit(Neck *neck, const Servo *servo) {
    if (neck->pulse_ns == 0) neck->pulse_ns = (int32_t)servo->centre_us * 1000;
    neck_aim(neck, servo, neck_pulse_us(neck));
}

void neck_aim(Neck *neck, const Servo *servo, uint16_t pulse_us) {
    int32_t centre = servo->centre_us;
    neck->target_ns = clamp(pulse_us, centre - servo->range_us, centre + servo->range_us) * 1000;
}

void neck_hold(Neck *neck) { neck->target_ns = neck->pulse_ns; }

void neck_step(Neck *neck, const Servo *servo, uint8_t ms) {
    int32_t most = (int32_t)servo->slew * ms;
    neck->pulse_ns += clamp(neck->target_ns - neck->pulse_ns, -most, most);
}

uint16_t neck_pulse_us(const Neck *neck) { return (uint16_t)((neck->pulse_ns + 500) / 1000); }
