"""Declarations, `always` and `initial`, as lines of Verilog that fit the page."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator

from tlu.hdl.verilog.nets import Assignment, Block, If, Net, is_product
from tlu.hdl.verilog.printer import Printer, constant

COLUMNS = 100
_GLUE = "\N{NO-BREAK SPACE}"
_KEPT_TOGETHER = re.compile(r"\{[^{}]{1,60}\}|(?<=\})\}, \w+\}|[-+*?:&|^] |[=!]= ")


def folded(line: str, indent: int = 2, further: int = 4) -> list[str]:
    """A long line is broken before an operator, or after a comma or a semicolon."""
    line = _KEPT_TOGETHER.sub(lambda kept: kept[0].replace(" ", _GLUE), line)
    lines = textwrap.wrap(
        line, COLUMNS, initial_indent=" " * indent, subsequent_indent=" " * (indent + further),
        break_long_words=False, break_on_hyphens=False,
    )  # fmt: skip
    return [each.replace(_GLUE, " ") for each in lines]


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
            return (
                on_one if len(on_one) == 1 else folded(opening, indent) + folded(line, indent + 2)
            )
    body = steps(printer, block, indent + 2)
    return [*folded(f"{opening} begin", indent), *body, " " * indent + "end"]


def _branches(printer: Printer, step: If, indent: int, before: str = "") -> list[str]:
    lines = steps(
        printer, step.then, indent, f"{before}if ({printer.alone(step.condition, 1).text})"
    )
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
