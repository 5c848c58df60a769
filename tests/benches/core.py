"""cocotb benches for the plain core. They run inside Icarus, and know only its ports."""

import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

from tests.cocotb_runner import arguments

INPUTS = "i_valid i_x i_target i_learn i_last i_shift o_ready clear"
WEIGHT_INPUTS = "w_valid w_write w_unit w_index w_data"


async def reset(dut):
    for name in f"{INPUTS} {WEIGHT_INPUTS}".split():
        if hasattr(dut, name):
            dut[name].value = 0
    dut.rst.value = 1
    Clock(dut.clk, 10, "ns").start(start_high=False)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0


async def send(dut, rows, idle):
    for row in rows:
        while random.random() < idle:
            dut.i_valid.value = 0
            dut.i_x.value = random.getrandbits(len(dut.i_x))
            await RisingEdge(dut.clk)
        for port, value in (row | {"i_valid": 1}).items():
            dut[port].value = value
        await RisingEdge(dut.clk)
        while not dut.i_ready.value:
            await RisingEdge(dut.clk)
    dut.i_valid.value = 0


async def check(dut, results, stall):
    """A result is compared on every clock that it waits, so it must also hold still."""
    for number, expected in enumerate(results, start=1):
        seen = False
        while not (seen and dut.o_ready.value):
            dut.o_ready.value = random.random() >= stall
            await RisingEdge(dut.clk)
            assert dut.o_valid.value or not seen, f"row {number} was withdrawn"
            if seen := bool(dut.o_valid.value):
                assert {port: int(dut[port].value) for port in expected} == expected, number


async def read_weight(dut, unit, index):
    dut.w_unit.value, dut.w_index.value, dut.w_valid.value = unit, index, 1
    await RisingEdge(dut.clk)
    while not dut.w_ready.value:
        await RisingEdge(dut.clk)
    return dut.w_value.value.to_signed()


@cocotb.test(timeout_time=2, timeout_unit="ms")
@cocotb.parametrize((("idle", "stall"), [(0, 0), (0.5, 0), (0, 0.5), (0.4, 0.7)]))
async def streams(dut, idle, stall):
    """`rows` must give `results`, and leave `weights`."""
    given = arguments()
    await reset(dut)
    cocotb.start_soon(send(dut, given["rows"], idle))
    await check(dut, given["results"], stall)
    for unit, weights in enumerate(given["weights"]):
        assert [await read_weight(dut, unit, k) for k in range(len(weights))] == list(weights)
    assert not dut.o_valid.value
