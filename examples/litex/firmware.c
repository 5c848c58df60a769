// Watches a motor, and goes on learning. Half way, it saves the weights and resets the system.

#include <stddef.h>
#include <stdint.h>

#include "csr.h"       // from LiteX
#include "mem.h"
#include "motor.h"     // from tlu verilog
#include "readings.h"  // in place of a converter and an operator

#define CORE ((volatile void *)LEARNER_BASE)
#define LITEX(address) (*(volatile uint32_t *)(address))

// This RAM keeps its contents through a reset. A product would use flash.
static uint8_t kept[MOTOR_SAVED_BYTES] __attribute__((section(".noinit")));

static void put(char letter)
{
    while (LITEX(CSR_UART_TXFULL_ADDR)) {}
    LITEX(CSR_UART_RXTX_ADDR) = (uint32_t)letter;
}

static void print(const char *text)
{
    while (*text) put(*text++);
}

static int print_byte(void *unused, uint32_t at, uint8_t *byte)
{
    (void)unused, (void)at;
    put("0123456789abcdef"[*byte / 16]);
    put("0123456789abcdef"[*byte % 16]);
    return 1;
}

// The saved bytes go straight from the core to the serial port, with no buffer.
static void print_weights(const char *title)
{
    print(title);
    motor_save_to(CORE, print_byte, NULL);
    put('\n');
}

// With --window, the last argument would be the present window.
static void teach(int row)
{
    if (!motor_learn_past(CORE, readings[row].codes, readings[row].state, NULL)) print("not taught\n");
}

// Each row is classified at once, and learned when its state becomes known.
static void watch(const char *title, int first, int end)
{
    print(title);
    for (int row = first; row < end; row++) {
        put((char)('0' + motor_classify(CORE, readings[row].codes)));
        if (row - DELAY >= TAUGHT) teach(row - DELAY);
    }
    put('\n');
}

static void save_and_reset(void)
{
    if (!motor_save(CORE, kept)) print("not saved\n");
    while (!LITEX(CSR_UART_TXEMPTY_ADDR)) {}
    LITEX(CSR_CTRL_RESET_ADDR) = 1;
    for (;;) {}
}

int main(void)
{
    MOTOR_WRITE(CORE, MOTOR_REG_ID, 0);  // refused, to show that a refusal does not stall the processor
    print_weights("weights at the start: ");
    if (!motor_matches(CORE)) {
        print("this is not the core that motor.h describes\n");
    } else if (!motor_restore(CORE, kept)) {  // at power-up, nothing has been saved
        for (int row = 0; row < TAUGHT; row++) teach(row);
        watch("classes before the reset: ", TAUGHT, ROWS / 2);
        print_weights("weights saved: ");
        save_and_reset();
    } else {
        print_weights("weights restored: ");
        watch("classes after the reset: ", ROWS / 2, ROWS);
        print_weights("weights at the end: ");
    }
    put(4);
    return 0;
}
