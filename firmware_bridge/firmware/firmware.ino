/* tlrl-embedded's firmware for the Arduino Uno and Nano. Upload it from the IDE, or with `tlrl flash`.
 * The wiring is in pins.h, and all that does not depend on the chip is in src/. */
#include "peripherals.h"
#include "pins.h"

static Board board;
static Inputs inputs;
static uint32_t stepped_at;

/* Waiting for room would hold up the motors, so a frame that does not fit is dropped. */
static void send(uint8_t length) {
    if (length && Serial.availableForWrite() >= length) Serial.write(board.wire, length);
}

void setup() {
    board_init(&board, next_session(), IR_CHANNELS, recall_stop());
    Serial.begin(115200);
    peripherals_begin(&inputs);
}

void loop() {
    uint32_t now = millis();
    if (now != stepped_at) {
        stepped_at = now;
        read_inputs(&inputs);
        send(board_step(&board, &inputs, now));
        remember_stop(board_stop_latched(&board));
        write_motors(board.left.duty, board.right.duty);
        write_servo(neck_pulse_us(&board.neck));
        feed_watchdog();
    } else if (Serial.available()) {
        /* One byte a pass, so that no flood of them can starve the step. */
        send(board_receive(&board, Serial.read(), now));
    } else {
        sleep_until_interrupt();
    }
}
