// Watches a motor, and goes on learning. Half way, it saves the weights and resets the system.

#include <stddef.h>
#include <stdint.h>

#include "csr.h"       // from LiteX
#include "mem.h"
#include "motor.h"     // from tlu verilog
#include "readings.h"  // in place of a converter and an operator

#define CORE ((volatile void *)LEARNER_BASE)
#define LITEX(address) (*(volatile uint32_t *)(address))
#define POLLS 100
#define SAVED 0x53415645u

// This RAM keeps its contents through a reset. A product would use flash.
static struct {
    uint32_t mark, weights[MOTOR_SET_WORDS];
} kept __attribute__((section(".noinit")));

static void put(char letter)
{
    while (LITEX(CSR_UART_TXFULL_ADDR)) {}
    LITEX(CSR_UART_RXTX_ADDR) = (uint32_t)letter;
}

static void print(const char *text)
{
    while (*text) put(*text++);
}

static void print_weights(const char *title)
{
    uint32_t words[MOTOR_SET_WORDS];
    print(title);
    if (motor_exchange_weights(CORE, words, NULL, POLLS))
        for (int k = 0; k < MOTOR_SET_WORDS; k++) {
            print(" 0x");
            for (int bit = 28; bit >= 0; bit -= 4) put("0123456789abcdef"[words[k] >> bit & 15]);
        }
    put('\n');
}

static void teach(int row)
{
    if (motor_learn(CORE, readings[row].codes, readings[row].state) < 0) print("no result\n");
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
    if (motor_exchange_weights(CORE, kept.weights, NULL, POLLS)) kept.mark = SAVED;
    while (!LITEX(CSR_UART_TXEMPTY_ADDR)) {}
    LITEX(CSR_CTRL_RESET_ADDR) = 1;
    for (;;) {}
}

int main(void)
{
    MOTOR_WRITE(CORE, MOTOR_REG_ID, 0);  // refused, to show that a refusal does not stall the processor
    if (!motor_matches(CORE)) {
        print("this is not the core that motor.h describes\n");
    } else if (kept.mark != SAVED) {
        for (int row = 0; row < TAUGHT; row++) teach(row);
        watch("classes before the reset: ", TAUGHT, ROWS / 2);
        print_weights("weights saved:");
        save_and_reset();
    } else {
        print_weights("weights after the reset:");
        motor_exchange_weights(CORE, NULL, kept.weights, POLLS);
        print_weights("weights restored:");
        watch("classes after the reset: ", ROWS / 2, ROWS);
        print_weights("weights at the end:");
    }
    put(4);
    return 0;
}
