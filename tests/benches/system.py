"""A core on either bus inside Icarus, with others' drivers around it and a golden model beside."""

import logging
import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, Timer
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamSink,
    AxiStreamSource,
)
from cocotbext.wishbone.driver import WBOp, WishboneMaster

from tests import strategies
from tests.cocotb_runner import arguments
from tlu.export.weights import from_words, to_words
from tlu.golden_model import GoldenModel
from tlu.golden_model.classes import rejection
from tlu.hdl.bus.records import Records
from tlu.hdl.bus.registers import register_table, words_per_weight
from tlu.verify.bench import row_tables

PERIOD_NS = 10
GIVEN = arguments()
SETTINGS = GIVEN["settings"]
ROW, RESULT = RECORDS = Records.of(SETTINGS.spec, GIVEN.get("stream_bits"))
REGISTERS = register_table(SETTINGS, RECORDS)
OFFSETS = {register.name: offset for offset, register in REGISTERS.items()}


def bench(test):
    return cocotb.test(timeout_time=1, timeout_unit="ms")(test)


async def power_on(dut, pauses=0.0):
    """Every driver pauses at random, in about this share of the clocks."""
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
    await Timer(1, "ns")  # Icarus disconnects an input that a driver sets at once, at time 0
    system = (AxiSystem if hasattr(dut, "aclk") else WishboneSystem)(dut, pauses)
    Clock(system.clock, PERIOD_NS, "ns").start(start_high=False)
    await system.reset()
    if SETTINGS.tables:  # which still hold what the last test taught them
        await system.hold()
        await system.exchange(SETTINGS.start_weights)
        await system.write("HOLD", 0)
        await system.reset()
    return system


class System:
    """What a processor does with the registers. A subclass supplies `access` and `set_reset`."""

    def __init__(self, clock):
        self.settings = SETTINGS  # with the floor that the register holds
        self.clock, self.golden = clock, GoldenModel(SETTINGS, compiled=False)
        self.set_reset(True)

    async def reset(self):
        self.set_reset(True)
        await ClockCycles(self.clock, 2)
        self.set_reset(False)
        self.golden.reset()
        await RisingEdge(self.clock)

    async def read(self, register, *, refused=False):
        value, was_refused = await self.access(OFFSETS.get(register, register))
        assert was_refused == refused, register
        return value

    async def write(self, register, value, *, refused=False, size=4):
        _, was_refused = await self.access(OFFSETS.get(register, register), value, size)
        assert was_refused == refused, register

    async def wait_for(self, register):
        while not await self.read(register):
            pass

    async def hold(self):
        await self.write("HOLD", 1)
        await self.wait_for("HELD")

    async def exchange(self, weights=None):
        """Read every weight, and replace it if there are `weights`. The core must be held."""
        present, chosen = [], {}
        words = weights and to_words(SETTINGS, weights)
        shape = SETTINGS.spec.units, SETTINGS.spec.weights_per_unit, words_per_weight(SETTINGS)
        for at, place in enumerate(np.ndindex(shape)):
            for register, value in zip(("UNIT", "INDEX", "WORD"), place, strict=True):
                if chosen.get(register) != value:
                    chosen[register] = value
                    await self.write(register, value)
            present.append(await self.read("WEIGHT"))
            if words:
                await self.write("WEIGHT", words[at])
        return list(map(list, from_words(SETTINGS, present)))

    async def mail(self, row):
        """Send the bytes of one row through the registers."""
        for at in range(0, len(row), 4):
            await self.write("ROW", int.from_bytes(row[at : at + 4], "little"))
        await self.write("START", 1)

    async def reply(self):
        await self.wait_for("DONE")
        words = [await self.read("RESULT") for _ in range(RESULT.words)]
        return np.array(words, "<u4").tobytes()[: RESULT.size]

    def stimulus(self, count, seed=0, shift=0):
        rows, schedule = strategies.stimulus(SETTINGS, count, seed)
        schedule["shift"] = shift
        return rows, schedule

    def packed(self, rows, schedule):
        return ROW.pack(**row_tables(rows, schedule)).tobytes()

    def expected(self, rows, schedule):
        nets, classes = self.golden.run(rows, schedule)
        return RESULT.pack(decision=classes, net=nets, **rejection(self.settings, nets)).tobytes()

    def random_weights(self):
        held, rows = SETTINGS.weight_format, SETTINGS.start_weights
        return [[random.randint(held.lowest, held.highest) for _ in unit] for unit in rows]


class AxiSystem(System):
    """With both ends of the streams."""

    def __init__(self, dut, pauses):
        self.dut = dut
        super().__init__(dut.aclk)
        clocking = dut.aclk, dut.aresetn, False
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), *clocking)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), *clocking)
        self.cpu = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), *clocking)
        writes, reads = self.cpu.write_if, self.cpu.read_if
        channels = [self.source, self.sink, reads.ar_channel, reads.r_channel]
        for channel in [*channels, writes.aw_channel, writes.w_channel, writes.b_channel]:
            if pauses:
                channel.set_pause_generator(iter(lambda: random.random() < pauses, None))

    def set_reset(self, active):
        self.dut.aresetn.value = not active

    async def access(self, offset, value=None, size=4):
        if value is None:
            response = await self.cpu.read(offset, 4)
            value = int.from_bytes(response.data, "little")
        else:
            response = await self.cpu.write(offset, value.to_bytes(size, "little"))
        return value, {AxiResp.OKAY: False, AxiResp.SLVERR: True}[response.resp]

    def send(self, rows, schedule):
        """As one frame."""
        self.source.send_nowait(self.packed(rows, schedule))

    async def received(self):
        return bytes((await self.sink.recv()).tdata)


class WishboneSystem(System):
    ACK, ERR = 1, 2

    def __init__(self, dut, pauses):
        self.dut, self.pauses = dut, pauses
        super().__init__(dut.clk)
        names = {name: name for name in ("cyc", "stb", "we", "adr", "ack")}
        names |= {"datwr": "dat_w", "datrd": "dat_r"}
        self.cpu = WishboneMaster(dut, "wb", dut.clk, timeout=100, signals_dict=names)

    def set_reset(self, active):
        self.dut.rst.value = active

    async def access(self, offset, value=None, size=4):
        """Half the time, a read of ID follows within the same bus cycle."""
        ops = [WBOp(offset // 4, value, idle=self._pause(), sel=(1 << size) - 1)]
        ops += [WBOp(0, idle=self._pause())] * random.randint(0, 1)
        first, *others = await self.cpu.send_cycle(ops)
        assert [(r.ack, int(r.datrd)) for r in others] == [(self.ACK, 0x544C5531)] * len(ops[1:])
        return int(first.datrd), {self.ACK: False, self.ERR: True}[first.ack]

    def _pause(self):
        return random.randint(1, 4) if random.random() < self.pauses else 0
