"""Buses' ports under the names that Verilog users and vendors' tools expect."""

from amaranth import ClockDomain, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In


class Flattened(wiring.Component):
    """`inner`, with a port such as `s_axis_tdata` for each of its own, such as `s_axis.tdata`.

    With `axi_clocking`, `aclk` and the active-low `aresetn` take the place of `clk` and `rst`.
    """

    def __init__(self, inner: wiring.Component, *, axi_clocking: bool = False) -> None:
        self.inner, self.axi_clocking = inner, axi_clocking
        members = {"aclk": In(1), "aresetn": In(1)} if axi_clocking else {}
        self._ports = {}
        for path, member, port in inner.signature.flatten(inner):
            members["_".join(path)], self._ports["_".join(path)] = member, port
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.inner = self.inner
        if self.axi_clocking:
            m.domains.sync = sync = ClockDomain()
            m.d.comb += [sync.clk.eq(self.aclk), sync.rst.eq(~self.aresetn)]
        for name, inner in self._ports.items():
            outer = getattr(self, name)
            flows_in = self.signature.members[name].flow == In
            m.d.comb += inner.eq(outer) if flows_in else outer.eq(inner)
        return m
