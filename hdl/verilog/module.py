"""Lays the nets out as a module that fits the page, with a section for each part of the design."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from amaranth.lib import wiring

from tlu.hdl.verilog.nets import Assignment, Block, Guards, If, Net, is_product, nested
from tlu.hdl.verilog.printer import Printer, constant, selected
from tlu.hdl.verilog.reader import Reader
from tlu.hdl.verilog.wires import Wires, make_names_unique

COLUMNS = 100
_GLUE = "\N{NO-BREAK SPACE}"
_KEPT_TOGETHER = re.compile(r"\{[^{}]{1,60}\}|(?<=\})\}, \w+\}|[-+*?:&|^] |[=!]= ")


def to_verilog(design: wiring.Component, *, name: str = "tlu_core") -> str:
    """The design's ports must be plain vectors."""
    reader = Reader(design)
    nets, port_names = Wires(reader.ports).nets, {port.name for port in reader.ports}
    make_names_unique([n for n in nets if n.op not in ("input", "output")], {name, *port_names})
    body = _Body(reader, nets)
    ports = ",\n".join(f"  {port.op:6} {port.kind} {port.name}" for port in reader.ports)
    lines = [
        "// In what follows, {{4{a[7]}}, a} extends the sign of a, and {a, 4'd0} is a times 16.",
        "// verilator lint_off TIMESCALEMOD",  # with no delays, any timescale will do, or none
        f"module {name} (\n{ports}\n);  // verilator lint_on TIMESCALEMOD",
        *body.early_declarations(),
        *body.lines,
        *heading("Values at power-up"),
        *initial(nets),
        *body.unused_bits(),
        "endmodule\n",
    ]
    return "\n".join(lines)


class _Body:
    """A paragraph has its registers, its wires, each after those that it reads, and an `always`."""

    def __init__(self, reader: Reader, nets: list[Net]) -> None:
        self.lines: list[str] = []
        self._reader, self._printer = reader, Printer(note_reading=self._note_reading)
        self._declared, self._early = set(reader.ports), list[Net]()
        self._unread = {net: (1 << net.width) - 1 for net in nets if net.op != "output"}
        summaries = set()
        for part, members in groupby((n for n in nets if n.op != "input"), lambda net: net.part):
            self.lines += heading(part.title)
            self.lines += comment(part.summary) if part.summary not in summaries else []
            summaries.add(part.summary)
            for (_, text), paragraph in groupby(members, lambda net: net.paragraph):
                self.lines += ["", *comment(text)] if text else []
                self._paragraph(list(paragraph))

    def _paragraph(self, nets: list[Net]) -> None:
        self.lines += declarations([n for n in nets if not n.args and n not in self._declared])
        self._declared |= {net for net in nets if not net.args}
        self._waiting = {net for net in nets if net.args}
        for net in nets:
            if net in self._waiting:
                self._define(net)
        # What has no reset comes first, then the reset, and then the rest in the source's order.
        reset = self._reader.reset
        turns: dict[Guards, int] = {((reset, True),): 1, ((reset, False),): 2}
        assignments = [each for net in nets for each in net.assignments]
        assignments.sort(key=lambda each: (turns.get(each.guards[:1], 0), each.rank))
        if assignments:
            clock = self._printer.text(self._reader.clock, 1).text
            self.lines += steps(self._printer, nested(assignments), 2, f"always @(posedge {clock})")

    def _define(self, wire: Net) -> None:
        self._waiting.remove(wire)
        value = f" = {self._printer.text(wire.args[0], wire.width).text}"
        is_new = wire not in self._declared
        self.lines += (
            declarations([wire], value) if is_new else folded(f"assign {wire.name}{value};")
        )
        self._declared.add(wire)

    def _note_reading(self, net: Net, start: int, stop: int) -> None:
        self._unread[net] &= ~((1 << stop) - (1 << start))
        if net in self._waiting:
            self._define(net)
        elif net not in self._declared:
            self._early.append(net)
            self._declared.add(net)

    def early_declarations(self) -> list[str]:
        lines = heading("Declared ahead of their sections, since earlier ones read them")
        for place, nets in groupby(sorted(self._early, key=Net.place), Net.whereabouts):
            lines += [*comment(place), *declarations(list(nets))]
        return lines if self._early else []

    def unused_bits(self) -> list[str]:
        unused = ", ".join(
            selected(net, *run.span()).text
            for net, mask in self._unread.items()
            for run in re.finditer("1+", f"{mask:b}"[::-1])
        )
        opening = (
            "  `ifdef VERILATOR  // Nothing needs these bits, and the name tells the linter so."
        )
        return ["", opening, *folded(f"wire unused = &{{{unused}}};"), "  `endif"] if unused else []


def folded(line: str, indent: int = 2, further: int = 4) -> list[str]:
    """A long line is broken before an operator, or after a comma or a semicolon."""
    line = _KEPT_TOGETHER.sub(lambda kept: kept[0].replace(" ", _GLUE), line)
    wrapper = textwrap.TextWrapper(COLUMNS, break_long_words=False, break_on_hyphens=False)
    wrapper.initial_indent, wrapper.subsequent_indent = " " * indent, " " * (indent + further)
    return [each.replace(_GLUE, " ") for each in wrapper.wrap(line)]


def comment(text: str) -> list[str]:
    words = " ".join(text.replace("`", "").split())
    return textwrap.wrap(words, COLUMNS, initial_indent="  // ", subsequent_indent="  // ")


def heading(title: str) -> list[str]:
    return ["", f"  // ==== {title} ".ljust(COLUMNS, "=")]


def declarations(nets: list[Net], value: str = "") -> Iterator[str]:
    alike = defaultdict(list)
    for net in nets:
        depth = f" [0:{len(net.init) - 1}]" if net.op == "memory" else ""
        alike[net.kind, is_product(net)].append(net.name + depth)
    for (kind, is_kept), names in alike.items():
        # `synth_ice40 -dsp` can move one product's register into two DSP blocks, and so lose it.
        yield from ["  `ifdef YOSYS (* keep *) `endif"] * is_kept
        yield from folded(f"{kind} {', '.join(names)}{value};")


def steps(printer: Printer, block: Block, indent: int, opening: str = "") -> list[str]:
    """The inside of an `always`, or of the branch that `opening` starts."""
    match opening, block:
        case "else", [If() as only]:
            return _branches(printer, only, indent, "else ")
        case "", _:
            lines = []
            for step in block:
                if isinstance(step, If):
                    lines += _branches(printer, step, indent)
                else:
                    lines += folded(_assignment(printer, step), indent)
            return lines
        case _, [Assignment() as only]:
            line = _assignment(printer, only)
            on_one = folded(f"{opening} {line}", indent)
            if len(on_one) == 1:
                return on_one
            return folded(opening, indent) + folded(line, indent + 2)
    body = steps(printer, block, indent + 2)
    return [*folded(f"{opening} begin", indent), *body, " " * indent + "end"]


def _branches(printer: Printer, step: If, indent: int, before: str = "") -> list[str]:
    condition = printer.alone(step.condition, 1).text
    lines = steps(printer, step.then, indent, f"{before}if ({condition})")
    return lines + (steps(printer, step.otherwise, indent, "else") if step.otherwise else [])


def _assignment(printer: Printer, step: Assignment) -> str:
    target, width = step.target, step.target.width
    name = target.name if isinstance(target, Net) else printer.text(target, width).text
    return f"{name} <= {printer.text(step.value, width).text};"


def initial(nets: list[Net]) -> list[str]:
    """Verilator frowns on a register that gets its first value where it is declared."""
    settings = []
    for net in nets:
        for address, number in enumerate(net.init):
            target = f"{net.name}[{address}]" if net.op == "memory" else net.name
            value = constant(number, *net.shape).text if number else 0
            settings.append(f"{target}{_GLUE}={_GLUE}{value};")
    return ["  initial begin", *folded(" ".join(settings), 4, further=0), "  end"]
