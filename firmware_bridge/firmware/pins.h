/* The wiring of an Uno or a Nano. docs/hardware.md shows it for a TB6612 and for an L298N. */
#ifndef TLRL_PINS_H
#define TLRL_PINS_H

#include <Arduino.h>

struct MotorPins {
    uint8_t pwm, in1, in2;
};

/* The PWM pins are Timer0's, since the servo has Timer1. */
const MotorPins LEFT_MOTOR = {5, 10, 11};
const MotorPins RIGHT_MOTOR = {6, 12, 13};

/* These four must stay among D2 to D7, which share one interrupt. */
const uint8_t LEFT_A = 2, LEFT_B = 3, RIGHT_A = 4, RIGHT_B = 7;

/* Tied to ground through a normally closed button, so a cut wire stops the robot too. */
const uint8_t STOP_PIN = 8;

/* Timer1's output A; no other pin will do. */
const uint8_t SERVO_PIN = 9;

/* ADC inputs: 5 is A5. An Uno has no A6 or A7, and so has five IR channels. */
const uint8_t BATTERY_INPUT = 5;
const uint8_t IR_INPUTS[] = {0, 1, 2, 3, 4, 6, 7};
const uint8_t IR_CHANNELS = NUM_ANALOG_INPUTS - 1;

#endif
