"""A core on its way out, and its Verilog."""

from dataclasses import replace
from importlib.metadata import version
from typing import Any, NamedTuple

from amaranth.lib.wiring import In

from tlu.export import text
from tlu.export.names import require_module_name
from tlu.hdl import ports, timing
from tlu.hdl.axi import FlatAxiCore, records
from tlu.hdl.verilog import FlatCore, to_verilog
from tlu.model import Model
from tlu.settings import CoreSettings
from tlu.training.configure import DEFAULT_MAX_SHIFT


class Port(NamedTuple):
    is_input: bool
    width: int


class Design:
    """`model` gives the inputs and classes their names. `command` is quoted in every file."""

    def __init__(
        self,
        settings: CoreSettings,
        model: Model | None = None,
        *,
        axi: bool = False,
        name: str | None = None,
        command: str = "",
    ) -> None:
        self.settings, self.model, self.axi, self.command = settings, model, axi, command
        self.name = ("tlu_axi" if axi else "tlu_core") if name is None else name
        self.component = FlatAxiCore(settings) if axi else FlatCore(settings)
        self.ports = {} if axi else dict.fromkeys(("clk", "rst"), Port(True, 1))
        for port, member in self.component.signature.members.items():
            self.ports[port] = Port(member.flow == In, len(getattr(self.component, port)))
        require_module_name(self.name, self.ports)

    def verilog(self) -> str:
        comment = self.render(
            "comment.v",
            latency=timing.latency(self.settings),
            fastest=timing.cycles_per_row(self.settings, updating=False),
            slowest=timing.cycles_per_row(self.settings, updating=True),
            net_width=ports.net_shape(self.settings).width,
        )
        return comment + to_verilog(self.component, name=self.name)

    def render(self, template: str, **values: Any) -> str:
        streams = {"row": records.row(self.settings), "result": records.result(self.settings)}
        release = version("amaranth-tlu")
        return text.render(template, **vars(self), records=streams, version=release, **values)


def with_shift(settings: CoreSettings) -> CoreSettings:
    """Give a core as many halvings of its rate as leave it able to learn from an input of 1."""
    steps = int(settings.rate * settings.weight_format.one)
    halvings = min(max(steps.bit_length() - 1, 1), DEFAULT_MAX_SHIFT)
    return replace(settings, max_shift=settings.max_shift or halvings)
