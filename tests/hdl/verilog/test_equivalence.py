# amaranth: UnusedElaboratable=no
"""Yosys proves that the readable Verilog does what Amaranth's own netlist does."""

from dataclasses import replace
from fractions import Fraction

import pytest
from amaranth import EnableInserter, Module, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from tests.hdl.verilog.equivalence import proved_equal
from tests.hdl.verilog.random_design import RandomDesign
from tests.hdl.verilog.style import assert_readable
from tests.strategies import frame, tables
from tlu.export.design import Design
from tlu.hdl.board.link import FrameWriter
from tlu.hdl.verilog import Flattened, to_verilog
from tlu.settings import CoreSettings, RawInput
from tlu.spec.formats import Code, Format

# Narrow numbers, since a proof about multipliers is slow.
SMALL = CoreSettings(
    inputs=2,
    input_format=Format(3, 1),
    weight_format=Format(4, 1),
    rate=Fraction(1, 2),
    counter_width=3,
    init=((3, -2, 1),),
)
THREE = {"classes": 3, "init": ((3, -2, 1), (0, 1, -4), (-1, 2, 2))}
TABLES = {"tables": tables(2, Format(3, 1), count=2, bits=1), "init": ((1, -2, 3, 0),)}
RAW = RawInput(Code(4, False), (5, 9), (Fraction(3, 8), Fraction(1, 4)))
CORES = {
    "parallel": {"margin": Fraction(1), "max_shift": 1},
    "joint": {"multiclass": "joint", **THREE},
    "in logic": {"logic_multipliers": True},
    "lookahead": {"lookahead": True, "pipeline": 3},
    "batch": {"rule": "delta", "batch": 2, "pipeline": 3},
    "folded": {"lanes": 1},
    "stages": {"inputs": 2, "raw_input": RAW, "degree": 2, "init": None, "pipeline": 1},
    "tables": TABLES,
    "hebb": {**TABLES, "rule": "hebb", "rate": 1, "floor": 1, "init": None},
    "frame": {"frame": frame(2, Format(3, 1), length=4, count=2), "init": None},
    "frozen adders": {"frozen": True, **THREE},
    "frozen serial": {"frozen": True, "optimize": "area", **THREE},
    "frozen tables": {"frozen": True, **TABLES},
}


class Library(wiring.Component):
    """A queue and a ROM with both kinds of port, under an enable and a reset of their own."""

    value: In(3)
    push: In(1)
    pop: In(1)
    enable: In(1)
    restart: In(1)
    oldest: Out(3)
    at_once: Out(4)
    later: Out(4)

    def elaborate(self, platform):
        m, inner = Module(), Module()
        inner.submodules.queue = queue = SyncFIFO(width=3, depth=3)
        inner.submodules.rom = rom = Memory(shape=4, depth=8, init=[9, 0, 15, 4, 7, 1, 2, 12])
        at_once, later = rom.read_port(domain="comb"), rom.read_port()
        inner.d.comb += [queue.w_data.eq(self.value), queue.w_en.eq(self.push)]
        inner.d.comb += [queue.r_en.eq(self.pop), self.oldest.eq(queue.r_data)]
        inner.d.comb += [at_once.addr.eq(queue.r_data), self.at_once.eq(at_once.data)]
        inner.d.comb += [later.addr.eq(self.value), self.later.eq(later.data)]
        m.submodules.inner = ResetInserter(self.restart)(EnableInserter(self.enable)(inner))
        return m


def assert_proved(make_design, folder):
    assert proved_equal(make_design, to_verilog(make_design()), folder)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_and_statements(seed, tmp_path):
    assert_proved(lambda: RandomDesign(seed), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("kind", CORES)
def test_a_small_core_of_each_engine(kind, tmp_path):
    settings = replace(SMALL, **CORES[kind])
    assert_readable(Design(settings).verilog())
    assert_proved(lambda: Design(settings)._component, tmp_path)


@pytest.mark.parametrize(
    "wrapping", [{"plain": True}, {"bus": "axi"}, {"bus": "wishbone"}], ids=str
)
@pytest.mark.slow
def test_the_plain_unit_and_the_buses(wrapping, tmp_path):
    assert_proved(
        lambda: Design(replace(SMALL, pipeline=1, rate=1), **wrapping)._component, tmp_path
    )


@pytest.mark.slow
def test_queues_memories_enables_and_resets(tmp_path):
    assert_proved(Library, tmp_path)


@pytest.mark.slow
def test_a_state_machine_with_a_crc(tmp_path):
    assert_proved(lambda: Flattened(FrameWriter()), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("reg signed [3:0] weight_0_0", "reg [3:0] weight_0_0"),
        ("spare_empty = 1'b1", "spare_empty = 0"),
    ],
)
def test_a_wrong_sign_or_first_value_fails_the_proof(right, wrong, tmp_path):
    verilog = to_verilog(Design(SMALL)._component)
    assert right in verilog
    assert not proved_equal(
        lambda: Design(SMALL)._component, verilog.replace(right, wrong), tmp_path
    )


def test_what_has_no_verilog_is_refused():
    class Divider(wiring.Component):
        a: In(4)
        y: Out(4)

        def elaborate(self, platform):
            m = Module()
            m.d.comb += self.y.eq(self.a // Signal(2, init=3))
            return m

    with pytest.raises(NotImplementedError, match="//"):
        to_verilog(Divider())
