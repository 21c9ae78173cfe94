/* The ATmega328P's side of the firmware: what another microcontroller must do in its own way. */
#ifndef TLRL_PERIPHERALS_H
#define TLRL_PERIPHERALS_H

extern "C" {
#include "src/board.h"
}

/* Leaves the motors off, fills `inputs` and starts the watchdog. */
void peripherals_begin(Inputs *inputs);

/* Call it every millisecond: it renews one analog input a time, and so never waits for the ADC. */
void read_inputs(Inputs *inputs);

void write_motors(int16_t left_duty, int16_t right_duty);
void write_servo(uint16_t pulse_us);

/* Unless this is called every 16 ms, the motors are cut and the chip resets. */
void feed_watchdog();

void sleep_until_interrupt();

/* Counts the boots, in EEPROM. */
uint16_t next_session();

/* One flag that outlasts a reset, but not a loss of power. */
bool recall_stop();
void remember_stop(bool latched);

#endif
