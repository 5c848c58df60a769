# amaranth: UnusedElaboratable=no
"""A pipeline's latency is the number of its planned cuts."""

import pytest
from amaranth import Const, Module, Signal
from amaranth.back import rtlil

from tlu.hdl.pipeline import Cut, Pipeline


def test_only_planned_cuts_get_registers_and_none_may_go_unused():
    m = Module()
    p = Pipeline(m, [Cut.SUMS, Cut.VERDICT], advance=Const(1))
    value = Signal(8)
    assert p.register(value, "product", Cut.PRODUCTS) is value
    assert p.register(value, "sum", Cut.SUMS).name == "sum_s1"
    rtlil.convert(m, ports=[value])
    with pytest.raises(AssertionError, match="VERDICT"):
        p.finish()
