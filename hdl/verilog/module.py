"""Lays the nets out as a module, with a section for each part of the design."""

import re
from itertools import groupby

from amaranth.lib import wiring

from tlu.hdl.verilog.names import make_names_unique
from tlu.hdl.verilog.nets import Guards, Net, nested
from tlu.hdl.verilog.printer import Printer, selected
from tlu.hdl.verilog.reader import Reader
from tlu.hdl.verilog.statements import comment, declarations, folded, heading, initial, steps
from tlu.hdl.verilog.wires import Wires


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
        turns: dict[Guards, int] = {
            ((self._reader.reset, True),): 1,
            ((self._reader.reset, False),): 2,
        }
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
