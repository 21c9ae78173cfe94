"""The firmware's own C, built for the host, behind pins and bytes."""

from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset


cdef extern from "board.h":
    enum:
        BOARD_MAX_CHANNELS
        DUTY_FULL

    ctypedef struct Inputs:
        uint32_t left_ticks, right_ticks
        uint16_t battery
        uint16_t analog[BOARD_MAX_CHANNELS]
        bint stop

    ctypedef struct Wheel:
        int16_t duty

    ctypedef struct Neck:
        pass

    ctypedef struct Board:
        uint16_t session
        uint8_t channels
        Wheel left, right
        Neck neck
        uint8_t *wire

    void board_init(Board *board, uint16_t session, uint8_t channels, bint stop_latched)
    bint board_stop_latched(const Board *board)
    uint8_t board_receive(Board *board, uint8_t byte, uint32_t now_ms)
    uint8_t board_step(Board *board, const Inputs *inputs, uint32_t now_ms)
    uint16_t neck_pulse_us(const Neck *neck)


cdef enum:
    # What a Linux terminal holds for a program that is not reading.
    BACKLOG = 4096


cdef uint16_t counts(value) except? 0:
    if not 0 <= value <= 0xFFFF:
        raise ValueError(f"an analog input must be from 0 to 65535 counts, not {value}")
    return value


cdef class VirtualBoard:
    cdef Board board
    cdef Inputs inputs
    cdef uint32_t left_at_boot, right_at_boot
    cdef uint64_t now_us
    cdef char unread[BACKLOG]
    cdef Py_ssize_t unread_length
    cdef bint closed

    def __init__(self, uint16_t session=1, channels=BOARD_MAX_CHANNELS):
        if not 0 <= channels <= BOARD_MAX_CHANNELS:
            raise ValueError(f"a board has 0 to {BOARD_MAX_CHANNELS} analog channels, not {channels}")
        board_init(&self.board, session, channels, False)

    def write(self, bytes data not None):
        cdef uint8_t byte
        self.check_open()
        for byte in data:
            self.transmit(board_receive(&self.board, byte, <uint32_t>(self.now_us // 1000)))

    def read(self):
        self.check_open()
        data = self.unread[:self.unread_length]
        self.unread_length = 0
        return data

    def close(self):
        self.closed = True

    def set_inputs(self, left_ticks, right_ticks, analog, battery):
        cdef Inputs inputs
        if len(analog) > self.board.channels:
            raise ValueError(f"this board has {self.board.channels} analog channels, not {len(analog)}")
        memset(&inputs, 0, sizeof(inputs))
        inputs.left_ticks = (left_ticks - self.left_at_boot) & 0xFFFFFFFF
        inputs.right_ticks = (right_ticks - self.right_at_boot) & 0xFFFFFFFF
        inputs.stop = self.inputs.stop
        inputs.battery = counts(battery)
        for channel in range(len(analog)):
            inputs.analog[channel] = counts(analog[channel])
        self.inputs = inputs

    def set_stop_pin(self, bint pressed):
        self.inputs.stop = pressed

    def reboot(self):
        board_init(&self.board, self.board.session + 1, self.board.channels, board_stop_latched(&self.board))
        self.left_at_boot += self.inputs.left_ticks
        self.right_at_boot += self.inputs.right_ticks
        self.inputs.left_ticks = self.inputs.right_ticks = 0

    def advance(self, long long microseconds):
        if microseconds < 0:
            raise ValueError(f"time cannot go back by {-microseconds} us")
        cdef uint64_t ms = self.now_us // 1000
        self.now_us += microseconds
        while ms < self.now_us // 1000:
            ms += 1
            self.transmit(board_step(&self.board, &self.inputs, <uint32_t>ms))

    @property
    def duty(self):
        return self.board.left.duty / <double>DUTY_FULL, self.board.right.duty / <double>DUTY_FULL

    @property
    def servo_us(self):
        return neck_pulse_us(&self.board.neck)

    cdef check_open(self):
        if self.closed:
            raise OSError("the virtual board is closed")

    cdef void transmit(self, Py_ssize_t length) noexcept:
        length = min(length, BACKLOG - self.unread_length)
        memcpy(self.unread + self.unread_length, self.board.wire, length)
        self.unread_length += length
