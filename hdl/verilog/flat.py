# amaranth: UnusedElaboratable=no
"""Ports as plain vectors, under the names that Verilog users and vendors' tools expect."""

from amaranth import ClockDomain, Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In

from tlu.hdl.core import Core
from tlu.hdl.frozen import FrozenCore
from tlu.settings import CoreSettings


class Flattened(wiring.Component):
    """`core`, with `w_valid` for its `w.valid`, `i_x` for its `i.payload.x`, and so on.

    With `axi_clocking`, `aclk` and the active-low `aresetn` take the place of `clk` and `rst`.
    """

    def __init__(self, core: wiring.Component, *, axi_clocking: bool = False) -> None:
        self.core, self.axi_clocking, self._ports = core, axi_clocking, {}
        members = {"aclk": In(1), "aresetn": In(1)} if axi_clocking else {}
        for path, member, port in core.signature.flatten(core):
            fields = {"_".join(path): port}
            if path[-1] == "payload" and isinstance(port, data.View):
                fields = {f"{path[0]}_{field}": port[field] for field, _ in port.shape()}
            for name, value in fields.items():
                name = name.replace("o_decision", "o_class")
                members[name], self._ports[name] = member.flow(len(Value.cast(value))), value
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = self.core
        if self.axi_clocking:
            m.domains.sync = sync = ClockDomain()
            m.d.comb += [sync.clk.eq(self.aclk), sync.rst.eq(~self.aresetn)]
        for name, inner in self._ports.items():
            outer = getattr(self, name)
            flows_in = self.signature.members[name].flow == In
            m.d.comb += inner.eq(outer) if flows_in else outer.eq(inner)
        return m


def flat_core(settings: CoreSettings) -> Flattened:
    return Flattened(FrozenCore(settings) if settings.frozen else Core(settings))
