"""CXXRTL's statements, reordered, do what Amaranth's simulator does."""

import ctypes

import numpy as np
import pytest
from amaranth import Cat, Module, Mux, Signal, sim
from amaranth.back import rtlil
from amaranth.lib.memory import Memory

from tests.emitted import slow_after
from tlu.sim import compiler, reordering, translate

DRIVER = """
#include "design.h"
extern "C" void run(const uint32_t *given, uint32_t *seen, int clocks) {
    auto top = new p_top;
    top->reset();
    for (int k = 0; k < clocks; k++) {
        top->p_given.set(given[k]);
        top->eval();
        seen[k] = top->p_seen.get<uint32_t>();
        top->commit();
    }
    delete top;
}
"""


def tangle(rng):
    """Registers that read and enable each other at random, around two memories."""
    m, given, seen = Module(), Signal(32, name="given"), Signal(32, name="seen")
    registers = [Signal(8, name=f"r{k}", init=int(rng.integers(2) * k)) for k in range(40)]
    values = [*registers, given[:8], given[8:16]]

    def pick(choices):
        return choices[rng.integers(len(choices))]

    for name, transparent in (("old", False), ("new", True)):
        m.submodules[name] = memory = Memory(shape=8, depth=4, init=[0, 7, 0, 9])
        write = memory.write_port(granularity=4)
        ports = [memory.read_port(transparent_for=[write] * transparent)]
        ports.append(memory.read_port(domain="comb"))
        m.d.comb += [write.data.eq(pick(values)), write.en.eq(given[20:22])]
        m.d.comb += [port.addr.eq(pick(registers)) for port in (write, *ports)]
        values += [port.data for port in ports]
    conditions = [given[30], given[31], registers[0][0], registers[1][1]]
    for register in registers:
        with m.If(pick(conditions)):
            other = pick([register, pick(values), pick(values) + pick(values)])
            m.d.sync += register.eq(Mux(pick(conditions), pick(values) ^ given[16:24], other))
    m.d.comb += seen.eq(sum(Cat(registers).word_select(k, 32) for k in range(10)))
    return m, given, seen


@pytest.mark.skipif(not compiler.find_compiler(), reason=compiler.HOW_TO_INSTALL)
@pytest.mark.parametrize("seed", slow_after(1, range(2)))
def test_a_tangle_of_registers_and_memories(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("TLU_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(reordering, "STATEMENTS_PER_FUNCTION", 7)  # cut within shared conditions
    inputs = np.random.default_rng(seed).integers(1 << 32, size=300, dtype=np.uint32)
    m, given, seen = tangle(np.random.default_rng(seed))
    design = translate.fastest(rtlil.convert(m, ports=[given, seen]))
    assert len(design.functions) > 6
    (tmp_path / "driver.cc").write_text(DRIVER)
    library = compiler.load_or_build("tangle", lambda: design, tmp_path / "driver.cc")
    outputs = np.zeros_like(inputs)
    library.run(*(ctypes.c_void_p(each.ctypes.data) for each in (inputs, outputs)), len(inputs))

    m, given, seen = tangle(np.random.default_rng(seed))
    expected = []

    async def bench(ctx):
        for value in inputs.tolist():
            ctx.set(given, value)
            expected.append(ctx.get(seen))
            await ctx.tick()

    simulator = sim.Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert outputs.tolist() == expected
    assert len(set(expected)) > 100
