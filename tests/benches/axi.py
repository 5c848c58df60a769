"""Benches for what only the AXI core has: streams, and reads beside writes."""

import cocotb
import numpy as np
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge

from tests.benches.system import PERIOD_NS, RESULT, ROW, SETTINGS, bench, power_on
from tlu.hdl import timing


@bench
@cocotb.parametrize(pauses=[0, 0.5])
async def learns_as_the_golden_model_does(dut, pauses):
    """Frames keep their lengths, at each shift, while the processor reads a register."""
    system = await power_on(dut, pauses)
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
    system = await power_on(dut)
    rows, schedule = system.stimulus(40)
    schedule["learn"] = schedule["last"] = False
    system.send(rows, schedule)
    await RisingEdge(dut.m_axis_tvalid)
    start = get_sim_time("ns")
    assert await system.received() == system.expected(rows, schedule)
    clocks = round((get_sim_time("ns") - start) / PERIOD_NS)
    per_row = max(timing.cycles_per_row(SETTINGS, updating=False), ROW.beats, RESULT.beats)
    # An engine with its weights in RAM stands still while a result's earlier beats go out.
    stalls = RESULT.beats - 1 if SETTINGS.build.weights_in_ram else 0
    filling = timing.latency(SETTINGS) if RESULT.beats > 1 else 0
    assert 39 * per_row <= clocks - RESULT.beats <= 39 * (per_row + stalls) + filling


@bench
async def exchanges_weights_between_two_rows(dut):
    """Rows are on offer throughout. Each sees either the whole old set or the whole new one."""
    system = await power_on(dut, 0.3)
    rows, schedule = system.stimulus(60)
    entered = watch_rows(dut)
    system.send(rows, schedule)
    while entered() < 15:
        await RisingEdge(dut.aclk)
    await system.hold()
    before, weights = entered(), system.random_weights()
    assert before < len(schedule)
    expected = system.expected(rows, schedule[:before])
    assert await system.exchange(weights) == system.golden.read_weights().tolist()
    assert entered() == before
    await system.write("HOLD", 0)
    system.golden.write_weights(np.array(weights, object))
    assert await system.received() == expected + system.expected(rows, schedule[before:])

    await system.reset()
    await system.hold()
    assert await system.exchange() == system.golden.read_weights().tolist()


@bench
async def answers_while_results_are_not_taken(dut):
    system = await power_on(dut)
    system.sink.pause = True
    frame = system.stimulus(30)
    system.send(*frame)
    await RisingEdge(dut.m_axis_tvalid)
    await system.write("HOLD", 1)
    await ClockCycles(dut.aclk, 100)
    assert await system.read("HELD") == 0
    await system.read("WEIGHT", refused=True)
    await system.write("WEIGHT", 1, refused=True)
    await system.write("HOLD", 0)
    system.sink.pause = False
    assert await system.received() == system.expected(*frame)


@bench
async def serves_reads_and_writes_side_by_side(dut):
    """Even while the other direction's response is not being taken."""
    system = await power_on(dut)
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
async def keeps_streamed_and_mailed_rows_apart(dut):
    """Every mailed row learns, so each streamed result shows where they came between."""
    system = await power_on(dut, 0.3)
    rows, schedule = system.stimulus(65)
    streamed, mailed = schedule[:60], np.split(schedule[60:], 5)
    mailed_after, replies = [], []
    entered = watch_rows(dut)
    system.send(rows, streamed)
    await system.write("HOLD", 1)
    for one in mailed:
        # Held, the core takes no streamed row, and afterwards the mailed one goes first.
        one["learn"] = True
        await system.mail(system.packed(rows, one))
        mailed_after.append(entered())
        await system.write("HOLD", 0)
        replies.append(await system.reply())
        await system.write("HOLD", 1)
    await system.write("HOLD", 0)
    assert mailed_after[0] < mailed_after[1] < len(streamed)

    *parts, rest = np.split(streamed, mailed_after)
    expected = b""
    for part, one, reply in zip(parts, mailed, replies, strict=True):
        expected += system.expected(rows, part)
        assert reply == system.expected(rows, one)
    assert await system.received() == expected + system.expected(rows, rest)
    assert system.sink.empty()


@cocotb.skipif(ROW.beats == 1, reason="a row of one beat cannot be cut short")
@bench
async def drops_a_row_that_is_cut_short(dut):
    system = await power_on(dut, 0.3)
    rows, schedule = system.stimulus(2 * ROW.beats)
    schedule["learn"] = True
    for beats in range(1, ROW.beats):
        short, whole = np.split(schedule[2 * beats : 2 * beats + 2], 2)
        system.source.send_nowait(system.packed(rows, short)[: beats * ROW.beat_bits // 8])
        system.send(rows, whole)
        assert await system.received() == system.expected(rows, whole)
    await system.hold()
    assert await system.exchange() == system.golden.read_weights().tolist()
    assert await system.read("SHORT_ROWS") == ROW.beats - 1
    await system.write("CLEAR", 0)
    assert await system.read("SHORT_ROWS") == 0


def watch_rows(dut):
    """Returns a function that says how many whole rows the stream has brought so far."""
    beats = 0

    async def count():
        nonlocal beats
        while True:
            await RisingEdge(dut.aclk)
            beats += bool(dut.s_axis_tvalid.value and dut.s_axis_tready.value)

    cocotb.start_soon(count())
    return lambda: beats // ROW.beats
