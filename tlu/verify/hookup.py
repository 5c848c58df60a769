"""Which of a Verilog module's ports does each job, and so how the bench must drive it."""

import enum
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tlu.errors import InputError
from tlu.templates import identifier


class TopModule(NamedTuple):
    """Its name, the width of each port, and what a simulation of it needs."""

    name: str
    inputs: dict[str, int]
    outputs: dict[str, int]
    integers: list[str] = []  # noqa: RUF012
    """VHDL's integer ports. Each has 32 bits, and takes a value of any width up to that."""
    files: Sequence[Path] = ()
    """in Verilog"""
    partner: Sequence[str] = ()
    """A command that must run beside the files, with its input and output piped to theirs."""

    @property
    def ports(self) -> dict[str, int]:
        return self.inputs | self.outputs

    def port_called(self, name: str) -> str:
        """`name` itself, or else a port that differs from it only in case."""
        alike = (port for port in self.ports if port.lower() == name.lower())
        return name if name in self.ports else next(alike, name)


class Pins(NamedTuple):
    """A port of the module, or some of its bits."""

    port: str
    low: int
    width: int
    inverted: bool = False
    signed: bool = False
    """Whether the highest of these bits is repeated in the rest of the port."""


class Protocol(enum.StrEnum):
    COMBINATIONAL = "combinational"
    FIXED_LATENCY = "fixed latency"
    SETTLING = "settling"
    START_DONE = "start and done"
    STREAM = "valid and ready"


@dataclass(frozen=True)
class Hookup:
    module: TopModule
    pins: Mapping[str, list[Pins]]
    """For each of the bench's signals that the module has: where, the lowest bits first.

    They are `clk`, `rst`, `i_valid`, `i_ready`, `o_valid`, `o_ready`, and the vectors' columns.
    """
    constants: Mapping[str, int] = field(default_factory=dict)
    """Inputs that stay at a value other than 0."""
    latency: int = 0
    """Without `o_valid`, the clocks from a row to its result."""
    holds_rows: bool = False
    """Whether a row stays at the inputs for those clocks. Otherwise one may come on each."""
    refuses_rows_in_reset: bool = False
    """Whether `i_ready` must be low in reset. Otherwise no row is offered then."""

    @property
    def protocol(self) -> Protocol:
        if "clk" not in self.pins:
            return Protocol.COMBINATIONAL
        if "o_valid" not in self.pins:
            return Protocol.SETTLING if self.holds_rows else Protocol.FIXED_LATENCY
        if "i_ready" not in self.pins and "o_ready" not in self.pins:
            return Protocol.START_DONE
        return Protocol.STREAM

    @property
    def unused(self) -> list[str]:
        """The module's ports that have no job."""
        used = {each.port for pins in self.pins.values() for each in pins} | set(self.constants)
        return [port for port in self.module.ports if port not in used]

    def width_of(self, signal: str) -> int:
        return sum(each.width for each in self.pins[signal])

    def name_of(self, signal: str) -> str:
        """What the module calls a signal, for messages."""
        return self.pins[signal][0].port if signal in self.pins else signal

    def driver_of(self, input_port: str) -> str:
        """The Verilog expression for one of the module's inputs."""
        size, constant = self.module.inputs[input_port], self.constants.get(input_port, 0)
        if input_port in self.unused:
            return f"{size}'h0"
        parts = {bit: f"1'b{constant >> bit & 1}" for bit in range(size)}
        for signal, pins in self.pins.items():
            start = 0
            for port, low, width, inverted, signed in pins:
                if port == input_port:
                    bits = signal if len(pins) == 1 else f"{signal}[{start} +: {width}]"
                    parts |= dict.fromkeys(range(low, low + width), "")
                    parts[low] = "~" * inverted + bits
                    if signed:
                        parts |= dict.fromkeys(range(width, size), f"{signal}[{start + width - 1}]")
                start += width
        return _concatenated(list(filter(None, parts.values())))

    def outputs(self) -> dict[str, str]:
        """For each signal that the module drives, its value in terms of the wires `dut_PORT`."""

        def bits(port: str, low: int, width: int, inverted: bool, signed: bool) -> str:
            whole = width == self.module.outputs[port]
            part = "" if whole else f"[{low + width - 1}:{low}]"
            return "~" * inverted + identifier(f"dut_{port}") + part

        return {
            signal: _concatenated([bits(*each) for each in pins])
            for signal, pins in self.pins.items()
            if pins[0].port in self.module.outputs
        }


def pins_named(module: TopModule, text: str) -> list[Pins]:
    """Read a list such as `a,b`, `~reset_n` or `bus[3:0]`. A port's lowest bit is bit 0."""
    widths, found = module.ports, []
    for item in text.split(","):
        match = re.fullmatch(r"\s*([~!]?)(.*?)(?:\[(\d{1,9})(?::(\d{1,9}))?\])?\s*", item, re.S)
        assert match
        inverted, port, high, low = match.groups()
        port = module.port_called(port)
        if port not in widths:
            raise InputError(f"{module.name} has no port {port!r}: it has {', '.join(widths)}")
        high, low = (int(high), int(low or high)) if high else (widths[port] - 1, 0)
        if not widths[port] > high >= low:
            raise InputError(f"{item.strip()} is not within {port}[{widths[port] - 1}:0]")
        found.append(Pins(port, low, high - low + 1, bool(inverted)))
    return found


def _concatenated(lowest_first: list[str]) -> str:
    joined = ", ".join(reversed(lowest_first))
    return joined if len(lowest_first) == 1 else f"{{{joined}}}"
