"""Which of a Verilog module's ports does each job, and so how the bench must drive it."""

import enum
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tlu.errors import InputError


class TopModule(NamedTuple):
    """Its name, and the width of each port."""

    name: str
    inputs: dict[str, int]
    outputs: dict[str, int]


class Pins(NamedTuple):
    """A port of the module, or some of its bits."""

    port: str
    low: int
    width: int
    inverted: bool = False


class Protocol(enum.StrEnum):
    COMBINATIONAL = "combinational"
    FIXED_LATENCY = "fixed latency"
    START_DONE = "start and done"
    STREAM = "valid and ready"


@dataclass(frozen=True)
class Hookup:
    module: TopModule
    pins: Mapping[str, list[Pins]]
    """For each of the bench's signals that the module has: where, the lowest bits first.

    They are `clk`, `rst`, `i_valid`, `i_ready`, `o_valid`, `o_ready`, and the vectors' columns.
    """
    held: Mapping[str, int] = field(default_factory=dict)
    """Inputs that stay at a value other than 0."""
    latency: int = 0
    """Without `o_valid`, the clocks from a row to its result."""
    refuses_rows_in_reset: bool = False
    """Whether `i_ready` must be low in reset. Otherwise no row is offered then."""

    @property
    def protocol(self) -> Protocol:
        if "clk" not in self.pins:
            return Protocol.COMBINATIONAL
        if "o_valid" not in self.pins:
            return Protocol.FIXED_LATENCY
        if "i_ready" not in self.pins and "o_ready" not in self.pins:
            return Protocol.START_DONE
        return Protocol.STREAM

    @property
    def unused(self) -> list[str]:
        """The module's ports that have no job."""
        used = {each.port for pins in self.pins.values() for each in pins} | set(self.held)
        return [port for port in self.module.inputs | self.module.outputs if port not in used]

    def width_of(self, signal: str) -> int:
        return sum(each.width for each in self.pins[signal])

    def name_of(self, signal: str) -> str:
        """What the module calls a signal, for messages."""
        return self.pins[signal][0].port if signal in self.pins else signal

    def inputs(self) -> dict[str, str]:
        """For each of the module's inputs, the Verilog expression that drives it."""
        pieces: dict[str, dict[int, tuple[int, str]]] = {port: {} for port in self.module.inputs}
        for signal, pins in self.pins.items():
            start = 0
            for port, low, width, inverted in pins:
                if port in pieces:
                    bits = signal if len(pins) == 1 else f"{signal}[{start + width - 1}:{start}]"
                    pieces[port][low] = width, "~" * inverted + bits
                start += width
        return {port: self._filled(port, given) for port, given in pieces.items()}

    def outputs(self) -> dict[str, str]:
        """For each signal that the module drives, its value in terms of the wires `dut_PORT`."""

        def bits(port: str, low: int, width: int, inverted: bool) -> str:
            whole = width == self.module.outputs[port]
            part = "" if whole else f"[{low + width - 1}:{low}]"
            return "~" * inverted + identifier(f"dut_{port}") + part

        return {
            signal: _concatenated([bits(*each) for each in pins])
            for signal, pins in self.pins.items()
            if pins[0].port in self.module.outputs
        }

    def _filled(self, port: str, pieces: dict[int, tuple[int, str]]) -> str:
        """The pieces, each at its lowest bit, with constants in the gaps."""
        parts, low, end = [], 0, self.module.inputs[port]
        while low < end:
            if low in pieces:
                width, text = pieces[low]
            else:
                width = min((start for start in pieces if start > low), default=end) - low
                text = f"{width}'h{(self.held.get(port, 0) >> low) % (1 << width):x}"
            parts.append(text)
            low += width
        return _concatenated(parts)


def pins_named(module: TopModule, text: str) -> list[Pins]:
    """Read a list such as `a,b`, `~reset_n` or `bus[3:0]`. A port's lowest bit is bit 0."""
    widths, found = module.inputs | module.outputs, []
    for item in text.split(","):
        match = re.fullmatch(r"\s*([~!]?)(.*?)(?:\[(\d{1,9})(?::(\d{1,9}))?\])?\s*", item, re.S)
        assert match
        inverted, port, high, low = match.groups()
        if port not in widths:
            raise InputError(f"{module.name} has no port {port!r}: it has {', '.join(widths)}")
        high, low = (int(high), int(low or high)) if high else (widths[port] - 1, 0)
        if not widths[port] > high >= low:
            raise InputError(f"{item.strip()} is not within {port}[{widths[port] - 1}:0]")
        found.append(Pins(port, low, high - low + 1, bool(inverted)))
    return found


def identifier(name: str) -> str:
    """As Verilog must spell it."""
    return name if re.fullmatch(r"[A-Za-z_][\w$]*", name, re.ASCII) else f"\\{name} "


def _concatenated(lowest_first: list[str]) -> str:
    joined = ", ".join(reversed(lowest_first))
    return joined if len(lowest_first) == 1 else f"{{{joined}}}"
