# amaranth: UnusedElaboratable=no
"""A core on its way out, and its Verilog."""

import re
import textwrap
from functools import cached_property
from typing import Any, Literal

from amaranth.lib.wiring import Component, In, Member

from tlu import templates
from tlu.build import costs
from tlu.build.parts import power_up_clocks
from tlu.errors import OptionError, spelled
from tlu.hdl import ports
from tlu.hdl.axi import AxiCore
from tlu.hdl.bus.records import Records
from tlu.hdl.bus.wishbone import WishboneCore
from tlu.hdl.chain import Timing
from tlu.hdl.timing import cause_of_delay, timing_of
from tlu.hdl.verilog import Flattened, flat_core, to_verilog
from tlu.hdl.verilog.flat import PlainUnit
from tlu.hdl.verilog.module import COLUMNS
from tlu.hdl.verilog.wires import KEYWORDS
from tlu.model import Model
from tlu.settings import CoreSettings
from tlu.wording import counted

Bus = Literal["axi", "wishbone"]
WISHBONE_ACCESS_CLOCKS = 3


class Design:
    """`model` gives the inputs and classes their names. `command` is quoted in every file."""

    def __init__(
        self,
        settings: CoreSettings,
        model: Model | None = None,
        *,
        bus: Bus | None = None,
        stream_bits: int | None = None,
        plain: bool = False,
        name: str | None = None,
        command: str = "",
    ) -> None:
        if stream_bits is not None and bus != "axi":
            raise OptionError("stream_bits", f"goes with {spelled('bus', 'axi')}, for its streams")
        if settings.frozen and bus:
            raise OptionError("frozen", f"cannot go with {spelled('bus')}, whose core learns")
        if plain and bus:
            raise OptionError("plain", f"cannot go with {spelled('bus')}: it has no handshake")
        self.settings, self.model, self.command = settings, model, command
        self.bus, self.stream_bits, self.plain = bus, stream_bits, plain
        self.records = Records.of(settings.spec, stream_bits)
        self.name = f"tlu_{'plain' if plain else bus or 'core'}" if name is None else name
        _require_module_name(self.name)

    @cached_property
    def ports(self) -> dict[str, Member]:
        """Each has a `flow`, and its width as its `shape`."""
        clocking = {} if self.bus == "axi" else {"clk": In(1), "rst": In(1)}
        return clocking | dict(self._component.signature.members)

    @property
    def summary(self) -> str:
        """Its size and speed, in a line."""
        spec, build = self.settings.spec, self.settings.build
        if self.plain:
            return f"One unit of {spec.weights_per_unit} weights, 1 clock per row"
        multipliers = list(costs.multipliers(spec, build))
        size = counted(sum(each.count for each in multipliers if not each.in_logic), "multiplier")
        if build.frozen:
            products = f"{size} for products of inputs, " if multipliers else ""
            return f"{products}{self._component.core.engine.summary}, {self._speed()}"
        if in_logic := sum(each.count for each in multipliers if each.in_logic):
            size += f" and {in_logic:,} in logic"
        bits = sum(ram.count * ram.depth * ram.width for ram in costs.rams(spec, build))
        return f"{size}, {counted(bits, 'RAM bit')}, {self._speed()}"

    def _speed(self) -> str:
        _, fastest, slowest = self._timing
        speed = f"{counted(fastest, 'clock')} per {self.settings.spec.row_name}"
        if slowest > fastest:
            cause: str = cause_of_delay(self.settings)
            if cause == "updates" and self.settings.spec.rule.is_delta:
                cause = "learns"  # under this rule, every training row updates
            speed += f" ({slowest:,} if it {cause})"
        if bus_speed := self._bus_speed():
            return f"{bus_speed}; the core alone takes {speed}"
        return speed

    def _bus_speed(self) -> str | None:
        """Where the bus carries a row in pieces, and so may be slower than the core."""
        row, result = self.records
        if self.bus == "wishbone":
            clocks = WISHBONE_ACCESS_CLOCKS * row.words
            pieces = f"{counted(row.words, 'word')} to write, before any result is read"
        elif self.stream_bits:
            clocks = max(row.beats, result.beats)
            pieces = f"{counted(row.beats, 'beat')} in and {result.beats:,} out"
        else:
            return None
        clocks = max(clocks, self._timing.fastest)
        return f"at least {counted(clocks, 'clock')} per {self.settings.spec.row_name} ({pieces})"

    def verilog(self) -> str:
        module = to_verilog(self._component, name=self.name)
        if self.name in self.ports:
            raise OptionError("name", f": {self.name!r} is also one of the ports")
        comment = self.render(
            "comment.v",
            ports=self.ports,
            summary=self.summary,
            bus_speed=self._bus_speed(),
            **self._timing._asdict(),
            power_up_clocks=power_up_clocks(self.settings.build, self.settings.part),
            net_width=ports.net_shape(self.settings.spec).width,
        )
        # The dots keep the rest of a user's text from being read as a tool's directive.
        wrapper = textwrap.TextWrapper(COLUMNS, subsequent_indent="//       ... ")
        return "\n".join([*map(wrapper.fill, comment.splitlines()), module])

    def render(self, template: str, **values: Any) -> str:
        shared = ("model", "bus", "plain", "records", "name", "command")
        values = {key: getattr(self, key) for key in shared} | values
        return templates.render(template, s=self.settings, spec=self.settings.spec, **values)

    @cached_property
    def _timing(self) -> Timing:
        return timing_of(self.settings)

    @cached_property
    def _component(self) -> Component:
        if self.bus == "axi":
            return Flattened(AxiCore(self.settings, self.stream_bits), axi_clocking=True)
        if self.bus == "wishbone":
            return Flattened(WishboneCore(self.settings))
        return PlainUnit(self.settings) if self.plain else flat_core(self.settings)


def _require_module_name(name: str) -> None:
    """The name also starts every name in the C header, so it must suit both languages."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
        allowed = "up to 100 ASCII letters, digits and underscores, with no digit first"
        raise OptionError("name", f": {name!r} is not an identifier: use {allowed}")
    if name in KEYWORDS:
        raise OptionError("name", f": {name!r} is a Verilog keyword; try {name}_core")
