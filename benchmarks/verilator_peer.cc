// Streams rows through a core in Verilator. Each is its target and then its inputs, in 32-bit words.
#include <chrono>
#include <cstdio>

#include "Vtlu_core.h"

int main(int, char **arguments) {
    FILE *rows = fopen(arguments[1], "rb");
    Vtlu_core core;
    auto edge = [&] { core.clk = 1, core.eval(), core.clk = 0; };
    core.rst = core.o_ready = core.i_learn = 1;
    core.eval(), edge();
    core.rst = 0;

    auto start = std::chrono::steady_clock::now();
    long clocks = 0, inside = 0, sum_of_classes = 0;
    for (bool taken = true; taken || core.i_valid || inside; clocks++) {
        if (uint32_t target; taken) {
            core.i_valid = fread(&target, 4, 1, rows) && fread(&core.i_x, sizeof core.i_x, 1, rows);
            core.i_target = target & 15;
        }
        core.eval();
        taken = core.i_valid && core.i_ready;
        inside += taken - core.o_valid;
        if (core.o_valid) sum_of_classes += core.o_class;
        edge();
    }
    std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    printf("%f %ld\n", clocks / seconds.count(), sum_of_classes);
}
