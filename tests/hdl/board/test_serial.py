"""The board's UART and frames, against the host's frames and a damaged line."""

import itertools
import struct

import pytest
from amaranth.sim import Simulator
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fpga.damage import contents, damaged, line_noise
from tlu.fpga import link
from tlu.hdl.board import uart
from tlu.hdl.board.link import FrameReader, FrameWriter
from tlu.hdl.board.protocol import MOST_WORDS


def simulate(design, *benches):
    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    for bench in benches:
        simulator.add_testbench(bench, background=bench is not benches[0])
    simulator.run()


def received(levels, divisor):
    """What a receiver makes of a line that holds each level for so many clocks."""
    receiver, got = uart.Receiver(divisor), []

    async def drive(ctx):
        for level, clocks in [(1, 3), *levels, (1, 11 * divisor)]:
            ctx.set(receiver.rx, level)
            await ctx.delay(clocks * 1e-6)

    async def listen(ctx):
        async for *_, valid, byte in ctx.tick().sample(receiver.o.valid, receiver.o.payload):
            got.extend([byte] * valid)

    simulate(receiver, drive, listen)
    return got


def bits(byte, clocks, stop=1):
    return [(level, clocks) for level in (0, *(byte >> k & 1 for k in range(8)), stop)]


@pytest.mark.parametrize("error", [0.97, 1, 1.03])
def test_the_receiver_allows_for_a_clock_that_is_off(error):
    sent = [0x00, 0xFF, 0x55, 0x81]
    assert received([bit for byte in sent for bit in bits(byte, 104 * error)], 104) == sent


def test_the_receiver_ignores_a_glitch_a_missing_stop_bit_and_a_break():
    faults = [(0, 2), (1, 20), *bits(0x42, 8, stop=0), (0, 200), (1, 8)]
    assert received([*faults, *bits(0x17, 8)], 8) == [0x17]


def accepted(line, *, takes=True):
    """The requests that a reader offers, as it holds them."""
    reader, got = FrameReader(), []

    async def bench(ctx):
        for position, byte in enumerate(line, 1):
            ctx.set(reader.i.payload, byte)
            for valid in (1, 0):
                ctx.set(reader.i.valid, valid)
                await ctx.tick()
            if ctx.get(reader.o.valid) and (takes or position == len(line)):
                header = ctx.get(reader.o.payload)
                got.append(header.as_bits().to_bytes(8, "little"))
                for index in range(header.count if header.write else 0):
                    ctx.set(reader.index, index)
                    await ctx.tick()
                    got[-1] += struct.pack("<I", ctx.get(reader.word))
                for ready in (1, 0):
                    ctx.set(reader.o.ready, ready)
                    await ctx.tick()

    simulate(reader, bench)
    return got


def request(data=b"", count=None):
    count = len(data) // 4 if count is None else count
    return struct.pack("<HBBI", 0xDBC0, bool(data), count, 0x0400DCDB) + data


@settings(max_examples=25)
@given(first=contents, second=contents, noise=line_noise, data=st.data())
def test_the_reader_drops_a_damaged_request_and_takes_the_next(first, second, noise, data):
    first, second = request(first), request(second)
    line = noise + data.draw(damaged(link.encode(first))) + link.encode(second)
    assert accepted(line) == [second]


def test_the_reader_takes_only_the_length_that_the_header_states():
    longest = request(bytes(range(4 * MOST_WORDS)))
    wrong = [
        request(bytes(8), count=1),
        request(bytes(8), count=3),
        request(bytes(5)),
        request(count=MOST_WORDS + 1),
        request(bytes(4 * MOST_WORDS + 4)),
        request(bytes(516), count=1),
        b"",
    ]
    assert accepted(b"".join(map(link.encode, [*wrong, longest]))) == [longest]


def test_a_waiting_request_is_not_overwritten():
    first, second = request(b"1234"), request(b"56789abc")
    assert accepted(link.encode(first) + link.encode(second), takes=False) == [first]


@settings(max_examples=10)
@given(sent=st.lists(contents.filter(len), min_size=2, max_size=2), gap=st.integers(0, 2))
def test_the_writer_makes_the_hosts_frames(sent, gap):
    writer, line = FrameWriter(), bytearray()

    async def feed(ctx):
        for content in sent:
            for k, (word,) in enumerate(struct.iter_unpack("<I", content), 1):
                ctx.set(writer.i.payload, word)
                ctx.set(writer.last, 4 * k == len(content))
                ctx.set(writer.i.valid, 1)
                await ctx.tick().until(writer.i.ready)
        ctx.set(writer.i.valid, 0)
        await ctx.tick().repeat(80)

    async def drain(ctx):
        for ready in itertools.cycle([1] + [0] * gap):
            ctx.set(writer.o.ready, ready)
            *_, valid, byte = await ctx.tick().sample(writer.o.valid, writer.o.payload)
            line.extend([byte] * (valid & ready))

    simulate(writer, feed, drain)
    assert line == b"".join(map(link.encode, sent))
