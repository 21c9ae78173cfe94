/* An ATmega328P in simavr, wired as docs/hardware.md says, for avr.py. It sees the firmware only
 * through the chip's pins. */
#include <simavr/avr_adc.h>
#include <simavr/avr_extint.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_timer.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_hex.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define CYCLES_PER_US 16
#define SUPPLY_MV 5000
#define HOST_BYTE_CYCLES 1389 /* Ten bits at 115200 baud. */
#define EDGE_CYCLES (30 * CYCLES_PER_US)
#define PWM_CYCLES (1024 * CYCLES_PER_US)
#define SERVO_CYCLES (20000 * CYCLES_PER_US)
#define FLASH_BYTES 32768
#define BACKLOG 4096
#define ADC_INPUTS 8
#define MCUSR 0x54
#define EXTRF 1
#define TCCR0A 0x44
#define TCCR1A 0x80

typedef avr_cycle_count_t Cycles;

typedef struct {
    avr_t *avr;
    avr_irq_t *irq;
    avr_regbit_t timed; /* Set while a timer has the pin. */
    bool high;
    Cycles changed_at, pulse;
} Probe;

typedef struct {
    Probe pwm, in1, in2;
    uint32_t ticks, wanted_ticks;
} Wheel;

typedef struct {
    avr_io_t io; /* As one of the chip's peripherals, the harness hears of every reset. */
    avr_t *avr;
    avr_uart_t *uart;
    bool was_reset, stop;
    Cycles until;
    Wheel wheels[2];
    Probe servo;
    uint8_t to_board[BACKLOG], to_host[BACKLOG];
    size_t delivered, written, unread;
} Harness;

static avr_irq_t *pin(avr_t *avr, char port, int bit) {
    return avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(port), bit);
}

static void on_edge(avr_irq_t *irq, uint32_t value, void *param) {
    Probe *probe = param;
    Cycles now = probe->avr->cycle;
    bool high = value & 1;
    if (high == probe->high) return;
    if (!high) probe->pulse = now - probe->changed_at;
    probe->high = high;
    probe->changed_at = now;
}

/* In simavr, unlike the chip, a write to a port also moves the pins that timers have. */
static void on_port_write(avr_irq_t *irq, uint32_t value, void *param) {
    Probe *probe = param;
    if (!avr_regbit_get(probe->avr, probe->timed)) on_edge(irq, value, probe);
}

static void attach(Probe *probe, avr_t *avr, char port, int bit) {
    probe->avr = avr;
    probe->irq = pin(avr, port, bit);
    probe->irq->flags &= ~IRQ_FLAG_FILTERED;
    avr_irq_register_notify(probe->irq, on_port_write, probe);
}

static void attach_timer(Probe *probe, char timer, int output) {
    avr_t *avr = probe->avr;
    avr_irq_t *irq = avr_io_getirq(avr, AVR_IOCTL_TIMER_GETIRQ(timer), TIMER_IRQ_OUT_COMP + output);
    probe->timed = (avr_regbit_t)AVR_IO_REGBITS(timer == '0' ? TCCR0A : TCCR1A, 6 - 2 * output, 3);
    irq->flags &= ~IRQ_FLAG_FILTERED;
    avr_irq_register_notify(irq, on_edge, probe);
}

/* An outside level must be declared as such, or the chip's pull-up beats it. */
static void hold_pins(avr_t *avr, char port, uint8_t mask, uint8_t levels) {
    avr_ioport_external_t external = {.name = port, .mask = mask, .value = levels};
    avr_ioctl(avr, AVR_IOCTL_IOPORT_SET_EXTERNAL(port), &external);
    for (int bit = 0; bit < 8; bit++) {
        if (mask >> bit & 1) avr_raise_irq(pin(avr, port, bit), levels >> bit & 1);
    }
}

static uint8_t quadrature(uint32_t ticks, int a, int b) {
    return ((ticks + 1) >> 1 & 1) << a | (ticks >> 1 & 1) << b;
}

static void hold_encoders(Harness *h, uint8_t inverted) {
    uint8_t levels = quadrature(h->wheels[0].ticks, 2, 3) | quadrature(h->wheels[1].ticks, 4, 7);
    hold_pins(h->avr, 'D', 1 << 2 | 1 << 3 | 1 << 4 | 1 << 7, levels ^ inverted);
}

static Cycles turn_encoders(avr_t *avr, Cycles when, void *param) {
    Harness *h = param;
    bool turned = false;
    for (Wheel *wheel = h->wheels; wheel < h->wheels + 2; wheel++) {
        int32_t ahead = (int32_t)(wheel->wanted_ticks - wheel->ticks);
        wheel->ticks += (ahead > 0) - (ahead < 0);
        turned |= ahead != 0;
    }
    if (!turned) return 0;
    hold_encoders(h, 0);
    return when + EDGE_CYCLES;
}

static Cycles deliver_byte(avr_t *avr, Cycles when, void *param) {
    Harness *h = param;
    if (h->delivered == h->written) return 0;
    avr_raise_irq(h->uart->io.irq + UART_IRQ_INPUT, h->to_board[h->delivered++ % BACKLOG]);
    return when + HOST_BYTE_CYCLES;
}

static void on_byte(avr_irq_t *irq, uint32_t value, void *param) {
    Harness *h = param;
    if (h->unread < BACKLOG) h->to_host[h->unread++] = (uint8_t)value;
}

/* simavr counts a parity bit whether there is one or not. */
static void on_baud(avr_irq_t *irq, uint32_t value, void *param) {
    Harness *h = param;
    int divisor = avr_regbit_get(h->avr, h->uart->ubrrh) << 8 | avr_regbit_get(h->avr, h->uart->ubrrl);
    h->uart->cycles_per_byte = 10 * (divisor + 1) * (avr_regbit_get(h->avr, h->uart->u2x) ? 8 : 16);
}

static Cycles wake(avr_t *avr, Cycles when, void *param) { return 0; }

static void skip_sleep(avr_t *avr, Cycles cycles) {}

static void stay_quiet(avr_t *avr, int level, const char *format, va_list arguments) {}

static void on_reset(avr_io_t *io) { ((Harness *)io)->was_reset = true; }

static void keep_running(Harness *h, avr_cycle_timer_t timer) {
    if (!avr_cycle_timer_status(h->avr, timer, h)) avr_cycle_timer_register(h->avr, 1, timer, h);
}

/* A reset lets go of the outputs, and simavr forgets its inputs and options. */
static void rewire(Harness *h) {
    avr_t *avr = h->avr;
    h->was_reset = false;
    h->uart->flags = 0;
    avr->run_cycle_limit = 1000;
    avr_extint_set_strict_lvl_trig(avr, 0, 0);
    avr_extint_set_strict_lvl_trig(avr, 1, 0);
    for (Wheel *wheel = h->wheels; wheel < h->wheels + 2; wheel++) {
        avr_raise_irq(wheel->pwm.irq, 0);
        avr_raise_irq(wheel->in1.irq, 0);
        avr_raise_irq(wheel->in2.irq, 0);
        wheel->ticks = wheel->wanted_ticks;
    }
    avr_raise_irq(h->servo.irq, 0);
    h->servo.pulse = 0;
    /* It passes on only levels that differ from the last. */
    hold_encoders(h, 0xFF);
    hold_encoders(h, 0);
    hold_pins(avr, 'B', 1, !h->stop);
    hold_pins(avr, 'B', 1, h->stop);
}

void harness_reset(Harness *h) {
    avr_reset(h->avr);
    h->avr->data[MCUSR] = 1 << EXTRF;
    rewire(h);
}

Harness *harness_open(const char *hex_path) {
    uint32_t size, start;
    avr_global_logger_set(stay_quiet);
    uint8_t *code = read_ihex_file(hex_path, &size, &start);
    if (!code || start > FLASH_BYTES || size > FLASH_BYTES - start) {
        free(code);
        return NULL;
    }
    Harness *h = calloc(1, sizeof *h);
    avr_t *avr = h->avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    avr_loadcode(avr, code, size, start);
    free(code);
    avr->reset_pc = start;
    avr->codeend = avr->flashend;
    avr->frequency = CYCLES_PER_US * 1000000;
    avr->vcc = avr->avcc = avr->aref = SUPPLY_MV;
    avr->sleep = skip_sleep;
    for (avr_io_t *io = avr->io_port; io; io = io->next) {
        if (strcmp(io->kind, "uart") == 0) h->uart = (avr_uart_t *)io;
    }
    avr_irq_register_notify(h->uart->io.irq + UART_IRQ_OUTPUT, on_byte, h);
    avr_irq_register_notify(avr_iomem_getirq(avr, h->uart->r_ucsrb, NULL, AVR_IOMEM_IRQ_ALL), on_baud, h);
    for (int side = 0; side < 2; side++) {
        attach(&h->wheels[side].pwm, avr, 'D', 5 + side);
        attach(&h->wheels[side].in1, avr, 'B', 2 + 2 * side);
        attach(&h->wheels[side].in2, avr, 'B', 3 + 2 * side);
    }
    attach(&h->servo, avr, 'B', 1);
    attach_timer(&h->wheels[0].pwm, '0', AVR_TIMER_COMPB);
    attach_timer(&h->wheels[1].pwm, '0', AVR_TIMER_COMPA);
    attach_timer(&h->servo, '1', AVR_TIMER_COMPA);
    h->io = (avr_io_t){.kind = "harness", .reset = on_reset};
    avr_register_io(avr, &h->io);
    harness_reset(h);
    return h;
}

void harness_free(Harness *h) {
    avr_terminate(h->avr);
    free(h->avr);
    free(h);
}

/* False if the chip crashed. */
bool harness_advance(Harness *h, uint64_t microseconds) {
    avr_t *avr = h->avr;
    h->until += microseconds * CYCLES_PER_US;
    while (avr->cycle < h->until) {
        keep_running(h, turn_encoders);
        keep_running(h, deliver_byte);
        avr_cycle_timer_register(avr, h->until - avr->cycle, wake, h);
        while (avr->cycle < h->until && !h->was_reset) {
            avr->run(avr);
            if (avr->state != cpu_Running && avr->state != cpu_Sleeping) return false;
        }
        if (h->was_reset) rewire(h);
    }
    return true;
}

/* Sends the program into an endless loop, in flash that the image leaves empty. */
void harness_hang(Harness *h, bool interrupts) {
    static const uint8_t jump_to_itself[] = {0xFF, 0xCF};
    avr_t *avr = h->avr;
    while (avr->state == cpu_Running && harness_advance(h, 1)) {
    }
    avr->pc = avr->flashend - 1;
    memcpy(avr->flash + avr->pc, jump_to_itself, sizeof jump_to_itself);
    avr->sreg[S_I] = interrupts;
    avr->state = cpu_Running;
}

/* Takes what there is room for. */
void harness_write(Harness *h, const uint8_t *bytes, size_t length) {
    while (length-- && h->written - h->delivered < BACKLOG) h->to_board[h->written++ % BACKLOG] = *bytes++;
}

size_t harness_read(Harness *h, uint8_t bytes[BACKLOG]) {
    size_t length = h->unread;
    memcpy(bytes, h->to_host, length);
    h->unread = 0;
    return length;
}

void harness_set_inputs(Harness *h, uint32_t left, uint32_t right, const uint16_t counts[ADC_INPUTS]) {
    avr_irq_t *inputs = avr_io_getirq(h->avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0);
    h->wheels[0].wanted_ticks = left;
    h->wheels[1].wanted_ticks = right;
    for (int input = 0; input < ADC_INPUTS; input++) {
        int millivolts = (counts[input] * SUPPLY_MV + 1022) / 1023;
        avr_raise_irq(inputs + input, millivolts < SUPPLY_MV ? millivolts : SUPPLY_MV);
    }
}

void harness_set_stop_pin(Harness *h, bool open) {
    h->stop = open;
    hold_pins(h->avr, 'B', 1, open);
}

double harness_duty(const Harness *h, int side) {
    const Wheel *wheel = &h->wheels[side];
    const Probe *pwm = &wheel->pwm;
    bool steady = h->avr->cycle - pwm->changed_at > PWM_CYCLES;
    /* simavr moves a pin between instructions, a few cycles off; the timer counts in 64s. */
    Cycles counts = (pwm->pulse + 32) / 64;
    double share = steady ? pwm->high : counts < 256 ? counts / 256.0 : 1;
    return (wheel->in1.high - wheel->in2.high) * share;
}

int harness_servo_us(const Harness *h) {
    if (h->avr->cycle - h->servo.changed_at > 2 * SERVO_CYCLES) return 0;
    return (int)((h->servo.pulse + CYCLES_PER_US / 2) / CYCLES_PER_US);
}

/* RAM starts as zeros, so the lowest other byte above the variables marks the deepest call. */
int harness_stack_bytes(const Harness *h, int static_bytes) {
    int at = 0x100 + static_bytes;
    while (at <= h->avr->ramend && h->avr->data[at] == 0) at++;
    return h->avr->ramend + 1 - at;
}
