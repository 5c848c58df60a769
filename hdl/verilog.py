"""The core as one plain Verilog file."""

import os
import re

from amaranth import Module, Value
from amaranth._toolchain.yosys import YosysBinary, find_yosys
from amaranth.back import verilog
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl.core import Core
from tlu.settings import CoreSettings


class FlatCore(wiring.Component):
    """A `Core` with a plain vector for each field: `i_valid`, `i_x`, `o_class` and so on."""

    def __init__(self, settings: CoreSettings) -> None:
        self.core = core = Core(settings)
        self._inputs = {"i_valid": core.i.valid}
        self._inputs |= {f"i_{name}": core.i.payload[name] for name, _ in core.i.payload.shape()}
        self._inputs |= {"o_ready": core.o.ready, "clear": core.clear}
        self._outputs = {"i_ready": core.i.ready, "o_valid": core.o.valid}
        self._outputs |= {"o_class": core.o.payload.decision, "o_net": core.o.payload.net}
        self._outputs |= {name: getattr(core, name) for name in ("idle", *core.counters)}
        for name, member in core.w.signature.members.items():
            side = self._inputs if member.flow == In else self._outputs
            side[f"w_{name}"] = getattr(core.w, name)
        super().__init__(
            {name: In(len(Value.cast(port))) for name, port in self._inputs.items()}
            | {name: Out(len(Value.cast(port))) for name, port in self._outputs.items()}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = self.core
        m.d.comb += [port.eq(getattr(self, name)) for name, port in self._inputs.items()]
        m.d.comb += [getattr(self, name).eq(port) for name, port in self._outputs.items()]
        return m


def builtin_yosys() -> YosysBinary:
    """The Yosys that installs with Amaranth, so that results do not depend on the machine."""
    os.environ["AMARANTH_USE_YOSYS"] = "builtin"
    return find_yosys(lambda version: True)


def to_verilog(design: wiring.Component, *, name: str = "tlu_core") -> str:
    builtin_yosys()
    text: str = verilog.convert(design, name=name, emit_src=False)
    # Some Yosys releases assert on nets named like their own (`\$12`).
    text = re.sub(r"\\\$(\d+) ", r"_n\1_ ", text)
    # Under -g2012 an initializer wakes no `always @*` block, which leaves its outputs at X.
    return re.sub(r"reg (\\\$auto\$verilog_backend\S*) += 0;", r"reg \1 ; initial \1  = 0;", text)
