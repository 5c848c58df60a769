"""AXI's handshake rules, for any manager that keeps its own side of them."""

from amaranth import Cat, Mux, Signal
from amaranth.lib import wiring

from tests.formal.prover import Proof, holds_until_taken, moves
from tlu.hdl.axi import AxiCore, Gatherer, LitePort, axi_stream
from tlu.hdl.bus.records import Record

LONGEST_ACCESS = 6
"""Clocks from a request being taken to its response."""


def lite_port():
    """By induction, whatever the registers behind it answer and however long they take."""
    proof, port = Proof(), LitePort()
    registers = dict(proof.add("lite", port))
    bus, access = port.bus, port.access
    proof.leave_free(access.ready, access.value, access.refused)
    writes, reads = _lite_rules(proof, bus)

    busy, taking = registers["busy"], bus.awready | bus.arready
    serving = busy & ~taking
    proof.claim("inside", writes == (serving & access.write) + bus.bvalid)
    proof.claim("inside", reads == (serving & ~access.write) + bus.rvalid)
    proof.claim("inside", busy & access.write & bus.awvalid & bus.wvalid, when=bus.awready)
    proof.claim("inside", busy & ~access.write & bus.arvalid, when=bus.arready)
    proof.claim("inside", ~bus.bvalid, when=busy & access.write)
    proof.claim("inside", ~bus.rvalid, when=busy & ~access.write)
    return proof


def whole(settings):
    """The core with its streams and its registers, through the ports alone."""
    proof, axi = Proof(), AxiCore(settings)
    proof.add("axi", axi)
    rows, results, bus = axi.s_axis, axi.m_axis, axi.s_axil
    writes, reads = _lite_rules(proof, bus)
    waiting = (writes != 0) & ~bus.bvalid | (reads != 0) & ~bus.rvalid
    proof.claim("answers", proof.streak(waiting) <= LONGEST_ACCESS)

    proof.leave_free(rows.tvalid, rows.tdata, rows.tlast, results.tready)
    payload = Cat(results.tdata, results.tlast)
    proof.claim("stream holds", holds_until_taken(proof, results.tvalid, results.tready, payload))
    proof.claim("reset", ~rows.tready, when=proof.reset)
    enters, leaves = rows.tvalid & rows.tready, results.tvalid & results.tready
    packets = _outstanding(proof, enters & rows.tlast, leaves & results.tlast)
    inside = _outstanding(proof, enters, leaves)
    proof.claim("tlast", (inside != 0) & (packets >= results.tlast), when=results.tvalid)
    proof.claim("tlast", packets <= inside)

    proof.covers = {
        "a stalled tlast": results.tvalid & ~results.tready & results.tlast,
        "two waiting responses": bus.bvalid & bus.rvalid,
        "a weight access": moves(axi.peripheral.core.w),
    }
    return proof


def beats():
    """A row is the last three beats, and only when no `tlast` came before the third."""
    proof, gatherer = Proof(), Gatherer(Record((), size=3, beats=3))
    narrow, rows = axi_stream(8).create(), gatherer.o
    proof.add("gatherer", gatherer)
    wiring.connect(proof.m, narrow, gatherer.i)
    proof.leave_free(narrow.tvalid, narrow.tdata, narrow.tlast, rows.tready)

    earlier, count, moving = Signal(16), Signal(2), narrow.tvalid & narrow.tready
    with proof.m.If(moving):
        proof.m.d.sync += earlier.eq(Cat(earlier[8:], narrow.tdata))
        proof.m.d.sync += count.eq(Mux(narrow.tlast | (count == 2), 0, count + 1))
    takes = rows.tvalid & rows.tready & ~proof.reset
    proof.claim("whole rows", takes == (moving & (count == 2)))
    proof.claim("whole rows", rows.tdata == Cat(earlier, narrow.tdata), when=takes)
    proof.claim("dropped", gatherer.dropped == (moving & narrow.tlast & (count != 2)))
    return proof


def _lite_rules(proof, bus):
    """Returns the writes and the reads that were taken and are not yet answered."""

    def channel(name, *payload):
        valid, ready = getattr(bus, f"{name}valid"), getattr(bus, f"{name}ready")
        holds = holds_until_taken(proof, valid, ready, Cat(payload))
        if name in ("b", "r"):
            proof.leave_free(ready)
            proof.claim("responses hold", holds)
        else:
            proof.leave_free(valid, *payload)
            proof.assume(holds)
        return valid & ready

    address, data = channel("aw", bus.awaddr), channel("w", bus.wdata, bus.wstrb)
    writes = _outstanding(proof, address, channel("b", bus.bresp))
    reads = _outstanding(proof, channel("ar", bus.araddr), channel("r", bus.rdata, bus.rresp))
    proof.claim("asked first", address == data)
    proof.claim("asked first", writes != 0, when=bus.bvalid)
    proof.claim("asked first", reads != 0, when=bus.rvalid)
    running = proof.past(1)
    proof.claim("reset", ~bus.bvalid & ~bus.rvalid, when=~running)
    return writes, reads


def _outstanding(proof, begins, ends):
    count = Signal(4)
    proof.m.d.sync += count.eq(count + begins - ends)
    return count
