# amaranth: UnusedElaboratable=no
"""The core as one plain Verilog file."""

import re

from amaranth import Module, Value
from amaranth._toolchain.yosys import YosysBinary, YosysError, _BuiltinYosys
from amaranth.back import rtlil
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl.core import Core
from tlu.hdl.frozen import FrozenCore
from tlu.settings import CoreSettings

# One module, so that renaming it is enough for two cores to share a design. With its processes
# turned into expressions it has no `always @*`, whose outputs Icarus -g2012 would leave at X.
# No pass here changes the arithmetic: that is left to whichever tool synthesizes the file.
_TIDY = """
proc -norom; flatten; hierarchy -auto-top; delete t:$scopeinfo
opt -mux_undef -purge; memory_collect; write_rtlil
"""
_WRITE = "opt_clean -purge; write_verilog -noattr -noparallelcase"

# Linters expect one bit after `!`, so `!vector` becomes `vector == 0`.
_EQUALS_ZERO = r"""cell $eq \1
parameter \\A_SIGNED 0
parameter \\B_SIGNED 0
parameter \\B_WIDTH 1
connect \\B 1'0"""
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_EXTENDED_OPERANDS = {
    **dict.fromkeys((*_COMPARISONS, "add", "sub", "and", "or", "xor"), "AB"),
    **dict.fromkeys(("neg", "not", "shl", "shr", "sshr"), "A"),
}


class _Flat(wiring.Component):
    """A core with a plain vector for each of these `inputs` and `outputs`."""

    def __init__(
        self, core: wiring.Component, inputs: dict[str, Value], outputs: dict[str, Value]
    ) -> None:
        self.core, self._inputs, self._outputs = core, inputs, outputs
        super().__init__(
            {name: In(len(Value.cast(port))) for name, port in inputs.items()}
            | {name: Out(len(Value.cast(port))) for name, port in outputs.items()}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = self.core
        m.d.comb += [port.eq(getattr(self, name)) for name, port in self._inputs.items()]
        m.d.comb += [getattr(self, name).eq(port) for name, port in self._outputs.items()]
        return m


class FlatCore(_Flat):
    """A `Core` with a plain vector for each field: `i_valid`, `i_x`, `o_class` and so on."""

    def __init__(self, settings: CoreSettings) -> None:
        core = Core(settings)
        inputs = {"i_valid": core.i.valid}
        inputs |= {f"i_{name}": core.i.payload[name] for name, _ in core.i.payload.shape()}
        inputs |= {"o_ready": core.o.ready, "clear": core.clear}
        outputs = {"i_ready": core.i.ready, "o_valid": core.o.valid}
        outputs |= _result_ports(core)
        outputs |= {name: getattr(core, name) for name in ("idle", *core.counters)}
        for name, member in core.w.signature.members.items():
            side = inputs if member.flow == In else outputs
            side[f"w_{name}"] = getattr(core.w, name)
        super().__init__(core, inputs, outputs)


class FlatFrozenCore(_Flat):
    """The same for a `FrozenCore`."""

    def __init__(self, settings: CoreSettings) -> None:
        core = FrozenCore(settings)
        inputs = {"i_valid": core.i.valid, "i_x": core.i.payload.x, "o_ready": core.o.ready}
        outputs = {"i_ready": core.i.ready, "o_valid": core.o.valid}
        super().__init__(core, inputs, outputs | _result_ports(core))


def _result_ports(core: Core | FrozenCore) -> dict[str, Value]:
    result = core.o.payload
    return {f"o_{name}".replace("decision", "class"): result[name] for name, _ in result.shape()}


def flat_core(settings: CoreSettings) -> FlatCore | FlatFrozenCore:
    return FlatFrozenCore(settings) if settings.frozen else FlatCore(settings)


def builtin_yosys() -> YosysBinary:
    """The Yosys that installs with Amaranth, so that results do not depend on the machine."""
    # Amaranth's `find_yosys` takes the choice from the environment, which is the user's.
    return _BuiltinYosys()


def run_yosys(netlist: str, commands: str) -> str:
    """What the built-in Yosys writes when it runs `commands` on an RTLIL netlist."""
    script = f"read_rtlil <<rtlil\n{netlist}\nrtlil\n{commands}"
    try:
        return str(builtin_yosys().run(["-q", "-"], script, ignore_warnings=True))
    except YosysError as error:
        raise OSError(f"Yosys failed: {' '.join(str(error).splitlines()[-4:])}") from error


def to_verilog(design: wiring.Component, *, name: str = "tlu_core") -> str:
    netlist = run_yosys(rtlil.convert(design, name=name, emit_src=False), _TIDY)
    netlist = re.sub(r"cell \$logic_not (\S+)\s+parameter \\A_SIGNED \d", _EQUALS_ZERO, netlist)
    netlist = re.sub(r"(?ms)^ *cell \$(\w+) (\S+)$.*?^ *end$", _with_full_operands, netlist)
    text = run_yosys(netlist, _WRITE)
    return _with_kept_products(text[text.index("\nmodule ") + 1 :])


def _with_kept_products(text: str) -> str:
    """`synth_ice40 -dsp` can move one product's register into two DSP blocks, and so lose it."""
    products = set(re.findall(r"(?m)^ *assign (\S+) += .* \* ", text))
    keep = "`ifdef YOSYS\n  (* keep *)\n`endif\n"
    declaration = r"(?m)^ *wire (?:\[\d+:0\] )?(\S+?) ?;$"
    return re.sub(declaration, lambda wire: keep * (wire[1] in products) + wire[0], text)


def _with_full_operands(match: re.Match[str]) -> str:
    """An RTLIL cell whose operands are extended explicitly, as linters want them."""
    cell, kind, name = match.group(0, 1, 2)
    if kind not in _EXTENDED_OPERANDS:
        return cell
    given = dict(re.findall(r"(?:parameter|connect) \\(\w+) (.*)", cell))
    full = max(int(given[f"{port}_WIDTH"]) for port in ("AB" if kind in _COMPARISONS else "Y"))
    wires = ""
    for port in _EXTENDED_OPERANDS[kind]:
        width, wire = int(given[f"{port}_WIDTH"]), f"{name}${port}"
        if width < full:
            fill = f"{wire} [{width - 1}] " if width and given[f"{port}_SIGNED"] == "1" else "1'0 "
            wires += f"wire width {width} {wire}\nconnect {wire} {given[port]}\n"
            extended = f"{{ {fill * (full - width)}{wire} }}"
            cell = cell.replace(f"\\{port}_WIDTH {width}", f"\\{port}_WIDTH {full}")
            cell = cell.replace(f"connect \\{port} {given[port]}", f"connect \\{port} {extended}")
    return wires + cell
