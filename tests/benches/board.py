"""A cocotb bench for a board's top level: the host's own code, over cocotbext-uart."""

import logging

import cocotb
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles
from cocotbext.uart import UartSink, UartSource

from tests.cocotb_runner import arguments
from tlu.fpga import link
from tlu.fpga.remote import RemoteTrainer
from tlu.hdl.board.protocol import BAUD
from tlu.training.board import compare


class Port:
    """As much of `serial.Serial` as a link needs."""

    name, in_waiting = "dut", 0

    def __init__(self, dut):
        source, sink = UartSource(dut.rx, baud=BAUD), UartSink(dut.tx, baud=BAUD)
        source.log.setLevel(logging.WARNING)
        sink.log.setLevel(logging.WARNING)
        self.write, self.read = resume(source.write), resume(sink.read)


@cocotb.test(timeout_time=1, timeout_unit="sec")
async def trains(dut):
    given = arguments()
    link.PATIENCE = float("inf")  # the test's own timeout counts simulated time
    dut.rst.value = dut.rx.value = 1
    Clock(dut.clk, 2 * round(1e9 / BAUD / given["divisor"] / 2), "ns").start(start_high=False)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    connection, leds = link.Link(Port(dut)), set()

    async def watch_leds():
        while True:
            await dut.leds.value_change
            leds.add(int(dut.leds.value))

    def host():
        board = RemoteTrainer(connection)
        assert board.description == given["description"]
        return board.train(given["rows"], given["start"], given["order"], lambda epochs: None)

    cocotb.start_soon(watch_leds())
    compare(*await bridge(host)(), given["expected"])
    assert 0b01 in leds
    assert not dut.leds.value[0]
