#include "peripherals.h"

#include <avr/eeprom.h>
#include <avr/sleep.h>
#include <avr/wdt.h>
#include <util/atomic.h>

#include "pins.h"

#if !defined(__AVR_ATmega328P__) || F_CPU != 16000000L
#error "This sketch is for an Uno or a Nano with an ATmega328P at 16 MHz"
#endif

/* Motors. Both bridges take a PWM pin and two direction pins. */

static void write_motor(const MotorPins &pins, int16_t duty) {
    /* With both direction pins high and the PWM low, a TB6612 brakes and an L298N coasts. */
    digitalWrite(pins.in1, duty >= 0);
    digitalWrite(pins.in2, duty <= 0);
    /* Timer0 holds the pin high for one count of 256 more than it is told. */
    int counts = ((uint32_t)abs(duty) * 256 + DUTY_FULL / 2) / DUTY_FULL;
    analogWrite(pins.pwm, counts ? counts - 1 : 0);
}

static void begin_motor(const MotorPins &pins) {
    write_motor(pins, 0);
    pinMode(pins.in1, OUTPUT);
    pinMode(pins.in2, OUTPUT);
}

void write_motors(int16_t left_duty, int16_t right_duty) {
    static int16_t left, right;
    if (left_duty != left) write_motor(LEFT_MOTOR, left = left_duty);
    if (right_duty != right) write_motor(RIGHT_MOTOR, right = right_duty);
}

/* Encoders. Every edge of either line counts, upward when A leads B. */

static volatile uint32_t left_ticks, right_ticks;
static uint8_t last_levels;

static inline __attribute__((always_inline)) void count(volatile uint32_t &ticks, uint8_t levels,
                                                        uint8_t a, uint8_t b) {
    uint8_t changed = (levels ^ last_levels) & (_BV(a) | _BV(b));
    if (changed != _BV(a) && changed != _BV(b)) return;
    bool differ = !(levels & _BV(a)) != !(levels & _BV(b));
    ticks += (changed == _BV(a)) == differ ? 1 : -1;
}

ISR(PCINT2_vect) {
    uint8_t levels = PIND;
    count(left_ticks, levels, LEFT_A, LEFT_B);
    count(right_ticks, levels, RIGHT_A, RIGHT_B);
    last_levels = levels;
}

static void begin_encoders() {
    const uint8_t lines = _BV(LEFT_A) | _BV(LEFT_B) | _BV(RIGHT_A) | _BV(RIGHT_B);
    PORTD |= lines;
    delayMicroseconds(100); /* The pull-ups charge the wires. */
    last_levels = PIND;
    PCMSK2 = lines;
    PCICR = _BV(PCIE2);
}

/* The servo. Timer1 times the pulse and the gap by turns, and moves the pin itself, so other
 * interrupts add no jitter. */

const uint16_t COUNTS_PER_US = 2, SERVO_PERIOD_US = 20000;
const uint8_t RAISE_NEXT = _BV(COM1A1) | _BV(COM1A0), LOWER_NEXT = _BV(COM1A1);

static volatile uint16_t servo_us;

ISR(TIMER1_COMPA_vect) {
    static uint16_t pulse_us;
    if (TCCR1A == RAISE_NEXT) {
        OCR1A = pulse_us * COUNTS_PER_US - 1;
        TCCR1A = LOWER_NEXT;
    } else {
        pulse_us = servo_us;
        OCR1A = (SERVO_PERIOD_US - pulse_us) * COUNTS_PER_US - 1;
        TCCR1A = pulse_us ? RAISE_NEXT : LOWER_NEXT;
    }
}

static void begin_servo() {
    pinMode(SERVO_PIN, OUTPUT);
    TCCR1B = 0;
    TCCR1A = LOWER_NEXT;
    OCR1A = SERVO_PERIOD_US * COUNTS_PER_US - 1;
    TCNT1 = 0;
    TCCR1B = _BV(WGM12) | _BV(CS11);
    TIMSK1 = _BV(OCIE1A);
}

void write_servo(uint16_t pulse_us) {
    ATOMIC_BLOCK(ATOMIC_FORCEON) { servo_us = pulse_us; }
}

/* Inputs. The ADC takes the IR channels in turn, then the battery. */

static uint8_t converting;

static void start_conversion() {
    ADMUX = _BV(REFS0) | (converting < IR_CHANNELS ? IR_INPUTS[converting] : BATTERY_INPUT);
    ADCSRA |= _BV(ADSC);
}

void read_inputs(Inputs *inputs) {
    inputs->stop = digitalRead(STOP_PIN);
    ATOMIC_BLOCK(ATOMIC_FORCEON) {
        inputs->left_ticks = left_ticks;
        inputs->right_ticks = right_ticks;
    }
    if (ADCSRA & _BV(ADSC)) return;
    if (converting < IR_CHANNELS) {
        inputs->analog[converting++] = ADC;
    } else {
        inputs->battery = ADC;
        converting = 0;
    }
    start_conversion();
}

/* A hung program. Timer2 cuts the motors, so that stopping does not depend on a reset or on the
 * bootloader. The chip's watchdog then resets it, even if interrupts are off. */

static volatile bool fed;

ISR(TIMER2_OVF_vect) {
    if (fed) {
        fed = false;
        return;
    }
    write_motor(LEFT_MOTOR, 0);
    write_motor(RIGHT_MOTOR, 0);
    for (;;) {
    }
}

/* A watchdog reset leaves it running at 16 ms, and it stays on while its flag is set. */
static void __attribute__((naked, used, section(".init3"))) stop_watchdog() {
    MCUSR = 0;
    wdt_disable();
}

void feed_watchdog() {
    fed = true;
    wdt_reset();
}

static void begin_watchdog() {
    fed = true;
    TCCR2A = 0;
    TCCR2B = _BV(CS22) | _BV(CS21) | _BV(CS20); /* An overflow every 16 ms. */
    TIFR2 = _BV(TOV2);
    TCNT2 = 0;
    TIMSK2 = _BV(TOIE2);
    wdt_enable(WDTO_60MS);
}

void sleep_until_interrupt() { sleep_mode(); }

void peripherals_begin(Inputs *inputs) {
    begin_motor(LEFT_MOTOR);
    begin_motor(RIGHT_MOTOR);
    pinMode(STOP_PIN, INPUT_PULLUP);
    begin_encoders();
    begin_servo();
    start_conversion();
    do {
        loop_until_bit_is_clear(ADCSRA, ADSC);
        read_inputs(inputs);
    } while (converting != 0);
    set_sleep_mode(SLEEP_MODE_IDLE);
    begin_watchdog();
}

/* What outlasts a reset. */

uint16_t next_session() {
    uint16_t *const boots = 0;
    uint16_t session = eeprom_read_word(boots) + 1;
    eeprom_update_word(boots, session);
    return session;
}

/* RAM is all but certain not to hold this at power-on. */
const uint32_t STOPPED = 0x5701D0A7;
static volatile uint32_t stop_mark __attribute__((section(".noinit")));

bool recall_stop() { return stop_mark == STOPPED; }

void remember_stop(bool latched) { stop_mark = latched ? STOPPED : 0; }
