/* Feeds the firmware junk, damaged frames and sound frames with wild contents, and checks what must
 * hold whatever arrives. Usage: fuzz_board SEED ROUNDS. Prints how many rounds ended with a motor on. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "board.h"
#include "bytes.h"

static uint64_t state;

static uint32_t below(uint32_t bound) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((state >> 32) * bound >> 32);
}

static bool one_in(uint32_t times) { return below(times) == 0; }

/* Mostly within the range, and often at its ends, where arithmetic overflows. */
static uint16_t about(uint16_t low, uint16_t high) {
    if (one_in(100)) return (uint16_t)below(65536);
    return one_in(2) ? (one_in(2) ? low : high) : (uint16_t)(low + below(high - low + 1u));
}

static uint8_t make_body(uint8_t *body, uint32_t stamp) {
    static const uint16_t ranges[CONFIG_SETTINGS][2] = {
        {1, 32767}, {0, 9999},  {0, 5000},   {1, 32767},  {1300, 1700}, {0, 900}, {1, 65535},
        {1, 250},   {0, 65535}, {500, 2000}, {500, 2000}, {0, 1},       {0, 1},   {0, 1},
        {0, 1},     {0, 1},     {0, 65535},  {0, 127},    {0, 127},
    };
    for (int at = 0; at < FRAME_MAX_BODY; at++) body[at] = (uint8_t)below(256);
    if (one_in(20)) return (uint8_t)below(FRAME_MAX_BODY + 1);
    body[0] = 1;
    body[1] = (uint8_t)(one_in(2) ? 5 : one_in(2) ? 3 : 1 + below(4));
    if (!one_in(500)) put32(body + 2, stamp - below(3));
    for (int at = 0; at < CONFIG_SETTINGS; at++) {
        put16(body + 6 + 2 * at, body[1] == 2 ? about(ranges[at][0], ranges[at][1]) : about(32767, 32768));
    }
    if (body[1] == 5 && one_in(2)) put32(body + 6, below(UINT32_MAX));
    if (one_in(20)) return (uint8_t)below(FRAME_MAX_BODY + 1);
    return body[1] == 2 ? 6 + 2 * CONFIG_SETTINGS : body[1] == 5 ? 12 : 6;
}

static void check(const Board *board, uint8_t sent) {
    uint16_t pulse = neck_pulse_us(&board->neck);
    assert(sent <= FRAME_MAX_WIRE);
    assert(board->reader.length <= sizeof board->reader.bytes + 1);
    assert(abs(board->left.duty) <= DUTY_FULL && abs(board->right.duty) <= DUTY_FULL);
    assert(board->state == STATE_ARMED || (board->left.duty == 0 && board->right.duty == 0));
    assert(pulse == 0 || (pulse >= 400 && pulse <= 2600));
}

int main(int argc, char **argv) {
    assert(argc == 3);
    state = strtoull(argv[1], NULL, 10);
    Board board;
    Inputs inputs = {0};
    uint32_t now = UINT32_MAX - 5000, heard_at = now;
    long moving = 0;
    board_init(&board, 1, BOARD_MAX_CHANNELS, false);
    for (long rounds = atol(argv[2]); rounds > 0; rounds--) {
        uint8_t body[FRAME_MAX_BODY], wire[300];
        unsigned length = frame_write(wire, body, make_body(body, now + 12345));
        if (one_in(10)) wire[below(length)] = (uint8_t)below(256);
        if (one_in(20)) length = below(length);
        if (one_in(20)) {
            length = below(sizeof wire);
            for (unsigned at = 0; at < length; at++) wire[at] = (uint8_t)below(256);
        } else if (body[1] == 3 || body[1] == 5) {
            heard_at = now;
        }
        for (unsigned at = 0; at < length; at++) check(&board, board_receive(&board, wire[at], now));

        now += one_in(50) ? below(400) : below(8);
        inputs.left_ticks += one_in(50) ? below(UINT32_MAX) : below(5) - 2;
        inputs.right_ticks += one_in(50) ? below(UINT32_MAX) : below(5) - 2;
        inputs.analog[below(BOARD_MAX_CHANNELS)] = one_in(10) ? about(0, 65535) : 0;
        inputs.stop = one_in(3000);
        check(&board, board_step(&board, &inputs, now));
        assert(board.state != STATE_ARMED || (!inputs.stop && now - heard_at < 240));
        moving += board.left.duty != 0;
        if (one_in(500)) board_init(&board, 1, BOARD_MAX_CHANNELS, false);
    }
    printf("%ld\n", moving);
    return 0;
}
