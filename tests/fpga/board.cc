// A board's top level in CXXRTL, with a serial port at the other end of its wires.
#include "design.h"  // which also defines DIVISOR

struct Board {
    p_top top;
    int since_start_bit = -1, arriving = 0;
    uint8_t *heard = nullptr;

    void hold_line(bool level, int clocks) {
        top.p_rx.set(level);
        while (clocks--) {
            top.eval();
            top.commit();
            listen(top.p_tx.get<bool>());
        }
    }

    void listen(bool level) {
        if (since_start_bit < 0 && level) return;
        if (++since_start_bit % DIVISOR != DIVISOR / 2) return;
        arriving = arriving >> 1 | level << 9;
        if (since_start_bit / DIVISOR < 9) return;
        *heard++ = arriving >> 1;
        since_start_bit = -1;
    }
};

extern "C" {
Board *power_on() {
    auto board = new Board;
    board->top.reset();
    return board;
}

void power_off(Board *board) { delete board; }

// Sends `count` bytes and then waits. Returns how many bytes it put into `heard`.
int run(Board *board, const uint8_t *sent, int count, int idle_clocks, uint8_t *heard) {
    board->heard = heard;
    for (int k = 0; k < count; k++)
        for (int bit = 0; bit < 10; bit++)
            board->hold_line((0x200 | sent[k] << 1) >> bit & 1, DIVISOR);
    board->hold_line(true, idle_clocks);
    return board->heard - heard;
}
}
