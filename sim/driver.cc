// Pumps arrays through the compiled harness. See `Simulator._pump`.
#include "design.h"
#ifdef WAVEFORM
#include <fstream>
#include <cxxrtl/cxxrtl_vcd.h>
#endif

namespace {

constexpr uint8_t IDLE = 1, STALL = 2;

struct Presentation {
    uint32_t row, control;
};

// CXXRTL makes an output a `wire` or a `value`, depending on what drives it.
template <size_t N> const cxxrtl::value<N> &now(const cxxrtl::value<N> &port) { return port; }
template <class Wire> const auto &now(const Wire &port) { return port.curr; }

struct Simulation {
    p_top top;

#ifdef WAVEFORM
    cxxrtl::vcd_writer vcd;
    std::ofstream file;
    uint64_t time = 0;

    void open(const char *path) {
        cxxrtl::debug_items items;
        top.debug_info(&items, nullptr, "");
        vcd.timescale(1, "ns");
        vcd.add_without_memories(items);
        file.open(path);
    }

    void record() {
        vcd.sample(time);
        time += 5;
        file << vcd.buffer;
        vcd.buffer.clear();
    }

    bool close() { return bool(file.flush()); }
#else
    void open(const char *) {}
    void record() {}
    bool close() { return true; }
#endif

#ifdef SETTLES_IN_ONE_PASS
    // A constructor for thousands of values would take long to compile, and they all start as 0.
    static Simulation *create() { return static_cast<Simulation *>(calloc(1, sizeof(Simulation))); }
    void destroy() { free(this); }
    void before_edge() { top.eval(); }
    void edge() { top.commit(); }
#else
    static Simulation *create() { return new Simulation; }
    void destroy() { delete this; }
    void settle(bool clock) {
        top.p_clk.set(clock);
        top.step();
        top.step();
        record();
    }
    void before_edge() { settle(false); }
    void edge() { settle(true); }
#endif
};

}  // namespace

extern "C" Simulation *tlu_open(const char *waveform) {
    auto simulation = Simulation::create();
    simulation->top.reset();
    simulation->open(waveform);
    return simulation;
}

extern "C" bool tlu_close(Simulation *simulation) {
    bool written = simulation->close();
    simulation->destroy();
    return written;
}

extern "C" int64_t tlu_pump(Simulation *simulation, uint32_t mode, const uint32_t *requests,
                            int64_t stride, const Presentation *schedule, int64_t count,
                            const uint8_t *pauses, int64_t pause_count, uint32_t *replies,
                            int64_t reply_count, int64_t patience) {
    auto &top = simulation->top;
#define SEND(port) top.port.data[0] = *word++;
#define RECEIVE(port) *replies++ = now(top.port).data[0];
    top.p_mode.set(mode);
    int64_t sent = 0, received = 0, clocks = 0, waited = 0, next_pause = 0;
    bool offering = false;
    while (sent < count || received < reply_count) {
        uint8_t pause = pauses[next_pause];
        if (++next_pause == pause_count) next_pause = 0;
        if (!offering && sent < count && !(pause & IDLE)) {
            if (sent + 8 < count) __builtin_prefetch(requests + schedule[sent + 8].row * stride);
            const uint32_t *word = requests + schedule[sent].row * stride;
            REQUEST_WORDS(SEND)
            top.p_control.set(schedule[sent].control);
            offering = true;
        }
        top.p_request__valid.set(offering);
        top.p_reply__ready.set(!(pause & STALL));
        simulation->before_edge();
        if (offering && now(top.p_request__ready)) offering = false, sent++, waited = 0;
        if (now(top.p_reply__valid) && !(pause & STALL)) {
            if (received == reply_count) return -1;
            REPLY_WORDS(RECEIVE)
            received++, waited = 0;
        }
        simulation->edge();
        clocks++;
        if (++waited > patience) return -1;
    }
    return clocks;
}
