"""Which of a design's ports does each job, and so how the bench must drive the design.

`hook_up` goes from `--connect` and its kin to a `Hookup`, or says what does not fit.
"""

import enum
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tlu.errors import InputError
from tlu.hdl import ports
from tlu.settings import CoreSettings
from tlu.spec import Spec
from tlu.templates import identifier

FOUND_BY_NAME = (
    *("clk", "rst", "i_valid", "i_ready", "i_x", "i_target", "i_learn"),
    *("o_valid", "o_ready", "o_class", "o_score", "o_unknown"),
)
"""A port with one of these names needs no `--connect`."""
FOR_LEARNING = ("i_target", "i_learn", "i_last", "i_shift", "i_reverse")
OUTPUTS = ("i_ready", "o_valid", "o_class", "o_net", "o_score", "o_unknown")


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


class Request(NamedTuple):
    """What the user says of their design."""

    top: str | None = None
    connect: Sequence[str] = ()
    """each `OURS=THEIRS`"""
    hold: Sequence[str] = ()
    """each `PORT=VALUE`"""
    latency: int | None = None
    settle: int | None = None
    unsigned: bool = False


def hook_up(module: TopModule, settings: CoreSettings, request: Request) -> Hookup:
    spec = settings.spec
    widths = _widths(spec, unsigned=request.unsigned)
    pins = {}
    for signal, theirs in _pairs("--connect", request.connect, "i_x=a,b").items():
        if signal not in widths:
            raise InputError(f"--connect: {signal!r} is not one of {', '.join(widths)}")
        pins[signal] = pins_named(module, theirs)
    constants = _constants(module, request.hold)
    needs_nets = settings.show_nets or (spec.regression and "o_class" not in module.outputs)
    for port in Hookup(module, pins, constants).unused:
        signal = port.lower()
        is_wanted = signal in FOUND_BY_NAME or (signal == "o_net" and needs_nets)
        if is_wanted and signal in widths and signal not in pins:
            pins[signal] = pins_named(module, module.port_called(signal))
    if settings.frozen:
        pins = {signal: each for signal, each in pins.items() if signal not in FOR_LEARNING}

    for signal in pins.keys() - {"o_net"}:
        signed = {"i_x": not request.unsigned, "i_target": spec.regression}.get(signal, False)
        width = widths[signal] // len(pins[signal])
        pins[signal] = [_fitted(module, each, width, signed) for each in pins[signal]]

    clocks = request.settle or request.latency or 0
    hookup = Hookup(module, pins, constants, clocks, holds_rows=bool(request.settle))
    _require_signals(hookup, settings, request)
    _require_one_driver(hookup)
    for signal in pins:
        _require_direction(module, signal, pins[signal])
        _require_width(hookup, signal, widths[signal], spec)
    return hookup


def _fitted(module: TopModule, pins: Pins, width: int, signed: bool) -> Pins:
    """An integer port takes as many bits as its value has."""
    is_integer = pins.port in module.integers and pins.width == 32 >= width > 0
    return pins._replace(width=width, signed=signed) if is_integer else pins


def _widths(spec: Spec, *, unsigned: bool) -> dict[str, int]:
    widths = dict.fromkeys(("clk", "rst", "i_valid", "i_ready"), 1)
    widths |= {f"i_{name}": field.width for name, field in ports.row_layout(spec)}
    widths["i_x"] -= spec.inputs.size * unsigned
    results = {name.replace("decision", "class"): f.width for name, f in ports.result_layout(spec)}
    return widths | {"o_valid": 1, "o_ready": 1} | {f"o_{name}": results[name] for name in results}


def _pairs(option: str, texts: Iterable[str], example: str) -> dict[str, str]:
    pairs = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise InputError(f"{option} takes a pair such as {example}, not {text!r}")
        if name in pairs:
            raise InputError(f"{option} names {name} twice: give it once, as in {example}")
        pairs[name] = value
    return pairs


def _constants(module: TopModule, texts: Iterable[str]) -> dict[str, int]:
    constants = {}
    for name, text in _pairs("--hold", texts, "enable=1").items():
        port = module.port_called(name)
        if port not in module.inputs:
            inputs = ", ".join(module.inputs)
            raise InputError(f"--hold: {module.name} has no input {port!r}: it has {inputs}")
        try:
            value = int(text, 0)
        except ValueError:
            raise InputError(f"--hold: {text!r} is not a whole number like -3 or 0x1f") from None
        size = 1 << module.inputs[port]
        if not -size // 2 <= value < size:
            raise InputError(f"--hold: {value} does not fit {port}[{module.inputs[port] - 1}:0]")
        constants[port] = value
    return constants


def _require_signals(hookup: Hookup, settings: CoreSettings, request: Request) -> None:
    def require(signal: str, otherwise: str = "") -> None:
        if signal not in hookup.pins:
            unused = f" (not yet connected: {', '.join(hookup.unused)})" if hookup.unused else ""
            raise InputError(
                f"{hookup.module.name} has no port {signal}: name it with --connect {signal}=PORT"
                f"{otherwise}{unused}"
            )

    require("i_x")
    if "o_net" not in hookup.pins:
        require("o_net" if settings.show_nets else "o_class")
    if not settings.frozen:
        for signal in ("clk", "i_target"):
            require(signal, ", or give --frozen if the design does not learn")
    timings = [f"--{name}" for name in ("latency", "settle") if getattr(request, name) is not None]
    if len(timings) > 1:
        raise InputError("--settle cannot go with --latency: each says when to read the result")
    if not timings and "clk" in hookup.pins:
        require(
            "o_valid",
            ", or give --latency, the clocks from a row to its result, "
            "or --settle, the clocks for which a row must stay still",
        )
    if hookup.protocol in (Protocol.START_DONE, Protocol.STREAM):
        require("i_valid")
        if timings:
            done = hookup.name_of("o_valid")
            raise InputError(f"{timings[0]} is for a design with no o_valid, and this has {done}")
    if hookup.latency:
        require("clk", f", or leave out {timings[0]}")


def _require_one_driver(hookup: Hookup) -> None:
    drivers: dict[tuple[str, int], str] = {}
    for signal, pins in hookup.pins.items():
        for port, low, width, *_ in pins:
            for bit in range(low, low + width) if port in hookup.module.inputs else ():
                if earlier := drivers.get((port, bit)):
                    raise InputError(f"--connect gives {port} to both {earlier} and {signal}")
                drivers[port, bit] = signal


def _require_direction(module: TopModule, signal: str, pins: list[Pins]) -> None:
    wanted, other = ("output", "input") if signal in OUTPUTS else ("input", "output")
    for each in pins:
        if (each.port in module.outputs) != (signal in OUTPUTS):
            raise InputError(f"{each.port} of {module.name} is an {other}, not an {wanted}")


def _require_width(hookup: Hookup, signal: str, width: int, spec: Spec) -> None:
    actual, pins = hookup.width_of(signal), hookup.pins[signal]
    if signal == "o_net" and actual % spec.units == 0:  # a design's nets may have any width
        return
    if signal == "i_x" and len(pins) > spec.inputs.size:
        raise InputError(f"--connect gives i_x {len(pins)} ports: give --inputs {len(pins)} too")
    if signal == "i_x" and len(pins) == spec.inputs.size and len({p.width for p in pins}) > 1:
        raise InputError("the ports of i_x differ in width, but all inputs have one --input-format")
    cure = "give the --inputs, --input-format and --classes that it was built for"
    if signal == "i_x" and actual == spec.inputs.size:
        cure = "for inputs of one bit, give --input-format UQ1.0"
    if signal != "i_x" and actual > width:
        cure += f", or pick bits as in --connect {signal}={pins[0].port}[{width - 1}:0]"
    if actual != width:
        theirs = ",".join(each.port for each in pins)
        raise InputError(
            f"{theirs} of {hookup.module.name} is {actual} bits wide, where these options make "
            f"{'it' if theirs == signal else signal} {width}: {cure}"
        )
