"""cocotbext-axi benches for the AXI core. They run inside Icarus, beside a golden model."""

import ctypes
import logging
import random
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamSink,
    AxiStreamSource,
)

from tlu.export import vectors
from tlu.export.weight_words import from_words, to_words
from tlu.golden_model import GoldenModel
from tlu.hdl import timing
from tlu.hdl.axi import records
from tlu.hdl.axi.registers import OFFSETS, REGISTERS, words_per_weight
from tlu.sim.cocotb_runner import arguments

PERIOD_NS = 10
GIVEN = arguments()
SETTINGS = GIVEN["settings"]


def bench(test):
    return cocotb.test(timeout_time=2, timeout_unit="ms")(test)


class System:
    """The core, a processor on its registers, and both ends of its streams."""

    @classmethod
    async def start(cls, dut, pauses=0.0):
        self = cls()
        self.dut = dut
        self.golden = GoldenModel(SETTINGS, compiled=False)
        self.row_size = records.row(SETTINGS).size
        self.result_size = records.result(SETTINGS).size
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        dut.aresetn.value = 0
        Clock(dut.aclk, PERIOD_NS, "ns").start(start_high=False)
        clocking = dut.aclk, dut.aresetn, False
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), *clocking)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), *clocking)
        self.cpu = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), *clocking)
        writes, reads = self.cpu.write_if, self.cpu.read_if
        channels = [self.source, self.sink, reads.ar_channel, reads.r_channel]
        for channel in [*channels, writes.aw_channel, writes.w_channel, writes.b_channel]:
            if pauses:
                channel.set_pause_generator(iter(lambda: random.random() < pauses, None))
        await self.reset()
        return self

    async def reset(self):
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 2)
        self.dut.aresetn.value = 1
        self.golden.reset()
        await RisingEdge(self.dut.aclk)

    async def read(self, register, answer=AxiResp.OKAY):
        response = await self.cpu.read(OFFSETS.get(register, register), 4)
        assert response.resp == answer, register
        return int.from_bytes(response.data, "little")

    async def write(self, register, value, answer=AxiResp.OKAY, size=4):
        data = value.to_bytes(size, "little")
        assert (await self.cpu.write(OFFSETS.get(register, register), data)).resp == answer, (
            register
        )

    async def hold(self):
        await self.write("HOLD", 1)
        while not await self.read("HELD"):
            pass

    async def exchange(self, weights=None):
        """Read every weight, and replace it if there are `weights`. The core must be held."""
        present = []
        words = weights and to_words(SETTINGS, weights)
        shape = SETTINGS.units, SETTINGS.weights_per_unit, words_per_weight(SETTINGS)
        for at, place in enumerate(np.ndindex(shape)):
            for register, value in zip(("UNIT", "INDEX", "WORD"), place, strict=True):
                await self.write(register, value)
            present.append(await self.read("WEIGHT"))
            if words:
                await self.write("WEIGHT", words[at])
        return list(map(list, from_words(SETTINGS, present)))

    def stimulus(self, count, seed=0, shift=0):
        rows, schedule = vectors.stimulus(SETTINGS, count, seed)
        schedule["shift"] = shift
        return rows, schedule

    def send(self, rows, schedule):
        """As one frame."""
        beats = vectors.axi_rows(SETTINGS, rows, schedule)
        self.source.send_nowait(b"".join(beat.to_bytes(self.row_size, "little") for beat in beats))

    def expected(self, rows, schedule):
        beats = vectors.axi_results(SETTINGS, self.golden.run(rows, schedule))
        return b"".join(beat.to_bytes(self.result_size, "little") for beat in beats)

    async def received(self):
        return bytes((await self.sink.recv()).tdata)

    def random_weights(self):
        held, rows = SETTINGS.weight_format, SETTINGS.start_weights
        return [[random.randint(held.lowest, held.highest) for _ in unit] for unit in rows]


@bench
@cocotb.parametrize(pauses=[0, 0.5])
async def learns_as_the_golden_model_does(dut, pauses):
    """Frames keep their lengths, at each shift, while the processor reads a register."""
    system = await System.start(dut, pauses)
    for shift in (0, SETTINGS.max_shift):
        await system.write("SHIFT", shift)
        frames = [system.stimulus(count, count + shift, shift) for count in (1, 24, 2, 9)]
        for frame in frames:
            system.send(*frame)
        for frame in frames:
            assert await system.read("SHIFT") == shift
            assert await system.received() == system.expected(*frame)

    await system.hold()
    assert await system.exchange() == system.golden.read_weights().tolist()
    counters = ("UPDATES", "SATURATIONS", "CLIPPED")
    counted = tuple([await system.read(name) for name in counters])
    assert counted == system.golden.take_counters()
    assert counted[0]
    await system.write("CLEAR", 0)
    assert [await system.read(name) for name in counters] == [0, 0, 0]


@bench
async def runs_at_the_cores_full_rate(dut):
    system = await System.start(dut)
    rows, schedule = system.stimulus(40)
    schedule["learn"] = schedule["last"] = False
    system.send(rows, schedule)
    await RisingEdge(dut.m_axis_tvalid)
    start = get_sim_time("ns")
    assert await system.received() == system.expected(rows, schedule)
    clocks = round((get_sim_time("ns") - start) / PERIOD_NS)
    assert clocks == 1 + 39 * timing.cycles_per_row(SETTINGS, updating=False)


@bench
async def exchanges_weights_between_two_rows(dut):
    """Rows are on offer throughout. Each sees either the whole old set or the whole new one."""
    system = await System.start(dut, 0.3)
    rows, schedule = system.stimulus(60)
    taken = 0

    async def count_rows():
        nonlocal taken
        while True:
            await RisingEdge(dut.aclk)
            taken += bool(dut.s_axis_tvalid.value and dut.s_axis_tready.value)

    cocotb.start_soon(count_rows())
    system.send(rows, schedule)
    while taken < 15:
        await RisingEdge(dut.aclk)
    await system.hold()
    before, weights = taken, system.random_weights()
    assert before < len(schedule)
    expected = system.expected(rows, schedule[:before])
    assert await system.exchange(weights) == system.golden.read_weights().tolist()
    assert taken == before
    await system.write("HOLD", 0)
    system.golden.write_weights(np.array(weights, object))
    assert await system.received() == expected + system.expected(rows, schedule[before:])

    await system.reset()
    await system.hold()
    assert await system.exchange() == system.golden.read_weights().tolist()


@bench
async def answers_while_results_are_not_taken(dut):
    system = await System.start(dut)
    system.sink.pause = True
    frame = system.stimulus(30)
    system.send(*frame)
    await RisingEdge(dut.m_axis_tvalid)
    await system.write("HOLD", 1)
    await ClockCycles(dut.aclk, 100)
    assert await system.read("HELD") == 0
    await system.read("WEIGHT", AxiResp.SLVERR)
    await system.write("WEIGHT", 1, AxiResp.SLVERR)
    await system.write("HOLD", 0)
    system.sink.pause = False
    assert await system.received() == system.expected(*frame)


@bench
async def serves_reads_and_writes_side_by_side(dut):
    """Even while the other direction's response is not being taken."""
    system = await System.start(dut)
    system.cpu.write_if.b_channel.pause = True
    write = cocotb.start_soon(system.write("HOLD", 1))
    await RisingEdge(dut.s_axil_bvalid)
    assert await system.read("HOLD") == 1
    system.cpu.write_if.b_channel.pause = False
    await write

    writes = [cocotb.start_soon(system.write("INDEX", k % 2)) for k in range(8)]
    assert await system.read("INPUTS") == SETTINGS.inputs
    assert not writes[-1].done()
    for write in writes:
        await write
    assert await system.read("INDEX") == 1


@bench
async def follows_the_register_table(dut):
    system = await System.start(dut)
    refused = AxiResp.SLVERR
    await system.read("WEIGHT", refused)
    for register in REGISTERS:
        name = register.name
        if register.access == "r":
            await system.write(name, 1, refused)
        if register.access == "w":
            await system.read(name, refused)
        if register.constant:
            assert await system.read(name) == register.constant(SETTINGS)
        if register.highest:
            highest = register.highest(SETTINGS)
            assert await system.read(name) == 0
            await system.write(name, highest)
            await system.write(name, highest + 1, refused)
            await system.write(name, 1 << 31, refused)
            await system.write(name, 0, refused, size=2)
            assert await system.read(name) == highest
    for unmapped in (4 * len(REGISTERS), 0xFC):
        await system.read(unmapped, refused)
        await system.write(unmapped, 0, refused)

    # WORD is now the highest, where a value that is too large shows.
    await system.write("WEIGHT", 1 << (SETTINGS.weight_format.width - 1) % 32, refused)
    assert await system.exchange() == system.golden.read_weights().tolist()


@cocotb.skipif(SETTINGS.regression, reason="its targets are not classes")
@bench
async def learns_nothing_from_a_target_past_the_last_class(dut):
    system = await System.start(dut)
    rows, schedule = system.stimulus(16)
    rows.target[:] += 64
    system.send(rows, schedule)
    schedule["learn"] = False
    assert await system.received() == system.expected(rows, schedule)
    assert await system.read("UPDATES") == 0


@cocotb.skipif("library" not in GIVEN, reason="no driver was compiled")
@bench
async def serves_the_c_driver(dut):
    """The header's own code, compiled into `library`, on the simulated bus."""
    system, library = await System.start(dut, 0.2), ctypes.CDLL(GIVEN["library"])
    word = ctypes.c_uint32
    read = ctypes.CFUNCTYPE(word, word)(resume(system.read))
    write = ctypes.CFUNCTYPE(None, word, word)(resume(system.write))
    library.attach(read, write)

    @bridge
    def call(function, *values):
        return getattr(library, function)(*values)

    assert await call("matches")
    words = to_words(SETTINGS, system.random_weights())
    new, present = (word * len(words))(*words), (word * len(words))()
    system.sink.clear_pause_generator()
    system.sink.pause = True
    frame = system.stimulus(20)
    system.send(*frame)
    await RisingEdge(dut.m_axis_tvalid)
    assert not await call("exchange", present, new, 5)
    system.sink.pause = False
    assert await system.received() == system.expected(*frame)

    assert await call("exchange", present, new, 5)
    assert list(present) == to_words(SETTINGS, system.golden.read_weights().tolist())
    Path(GIVEN["dump"]).write_bytes(bytes(present))
    assert await call("exchange", present, None, 5)
    assert list(present) == words
    assert await system.read("HOLD") == 0
