"""From `--connect` and its kin to a `Hookup`, or to a message that says what does not fit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tlu.errors import InputError
from tlu.hdl import ports
from tlu.settings import CoreSettings
from tlu.spec import Spec
from tlu.verify.hookup import Hookup, Pins, Protocol, TopModule, pins_named

FOUND_BY_NAME = (
    *("clk", "rst", "i_valid", "i_ready", "i_x", "i_target", "i_learn"),
    *("o_valid", "o_ready", "o_class", "o_score", "o_unknown"),
)
"""A port with one of these names needs no `--connect`."""
FOR_LEARNING = ("i_target", "i_learn", "i_last", "i_shift", "i_reverse")
OUTPUTS = ("i_ready", "o_valid", "o_class", "o_net", "o_score", "o_unknown")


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
