"""Classic Wishbone's rules, for any master that does not change a request while it asks."""

from amaranth import Cat

from tests.formal.prover import Proof, holds_until_taken
from tlu.hdl.bus.wishbone import WishboneCore, WishbonePort

LONGEST_ACCESS = 5
"""Clocks before the answer, with the weights in registers."""


def port():
    """By induction, whatever the registers behind it answer and however long they take."""
    proof, port = Proof(), WishbonePort()
    inside = dict(proof.add("port", port))
    bus, access = port.bus, port.access
    proof.leave_free(access.ready, access.value, access.refused)
    asks = _master(proof, bus)

    asked, passed_on = Cat(bus.we, bus.adr, bus.dat_w), Cat(access.write, access.word, access.data)
    proof.claim("access holds", holds_until_taken(proof, access.valid, access.ready, passed_on))
    proof.claim("access holds", ~access.valid, when=proof.past(access.valid & access.ready))
    proof.claim("own answer", passed_on == asked, when=bus.ack | bus.err)
    proof.claim(
        "own answer", proof.past(access.valid & access.ready & ~access.refused), when=bus.ack
    )
    proof.claim("own answer", bus.dat_r == proof.past(access.value), when=bus.ack)
    proof.claim(
        "inside", proof.past(asks & ~bus.ack & ~bus.err), when=access.valid & inside["wanted"]
    )
    proof.claim("inside", passed_on == proof.past(asked), when=access.valid & inside["wanted"])
    proof.claim("inside", ~access.valid, when=inside["answering"])
    return proof


def whole(settings):
    """The core and its registers, through the ports alone, for a master that never gives up."""
    proof, core = Proof(), WishboneCore(settings)
    proof.add("wishbone", core)
    bus = core.wb
    waiting = _master(proof, bus) & ~bus.ack & ~bus.err
    proof.assume(bus.cyc & bus.stb, when=proof.past(waiting))
    proof.claim("answers", proof.streak(waiting) <= LONGEST_ACCESS)
    proof.covers = {"the longest access": proof.streak(waiting) == LONGEST_ACCESS}
    return proof


def _master(proof, bus):
    """Returns whether it asks."""
    asks, answered = bus.cyc & bus.stb, bus.ack | bus.err
    request = Cat(bus.we, bus.adr, bus.sel, bus.dat_w)
    proof.leave_free(bus.cyc, bus.stb, bus.we, bus.adr, bus.sel, bus.dat_w)
    proof.assume(request == proof.past(request), when=asks & proof.past(asks & ~answered))
    proof.claim("one answer", ~(bus.ack & bus.err))
    proof.claim("one answer", asks & proof.past(asks & ~answered), when=answered)
    return asks
