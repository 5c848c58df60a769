"""Goes through an Amaranth design's statements, to find what drives each bit of each signal."""

import inspect
from collections import defaultdict
from itertools import accumulate, count
from typing import Any, NamedTuple

from amaranth import Fragment, Instance, Value
from amaranth.hdl import _ast, _mem
from amaranth.lib import fifo, wiring

from tlu.hdl.verilog.nets import Part

Cases = tuple[tuple[Value, tuple[str, ...], bool], ...]
"""What leads to a statement: each value that is tested, some patterns, and whether they match."""


class Word(NamedTuple):
    memory: Any
    address: Value


class Driver(NamedTuple):
    """Bits `start` to `stop` of a signal take the same bits of `value << shift`."""

    rank: int
    part: Part
    clocked: bool
    cases: Cases
    value: Value | Word
    start: int
    stop: int
    shift: int = 0


class Drivers:
    """Amaranth's values overload `==`, so a signal or a memory is looked up by its `id`."""

    def __init__(self, design: wiring.Component) -> None:
        self.of: dict[int, list[Driver]] = defaultdict(list)
        self.names: dict[int, str] = {}
        """For memories and ports, such as `skid_o_valid` for a skid's `o.valid`."""
        self.fragment, self._ranks = Fragment.get(design, None), count()
        self.top = self._visit(self.fragment, (), Part((), "", {}))

    def _visit(self, fragment: Fragment, path: tuple[str, ...], part: Part) -> Part:
        domains = {*fragment.statements, *fragment.domains} - {"comb", "sync"}
        if domains or (path and fragment.domains) or isinstance(fragment, Instance):
            raise NotImplementedError(f"{path}: the Verilog is one module, with one clock")
        if isinstance(fragment, _mem.MemoryInstance):
            self._memory(fragment, path[-1], part)
            return part
        for origin in fragment.origins or ():
            if path and isinstance(origin, wiring.Component | fifo.FIFOInterface):
                summary = (inspect.getdoc(origin) or "").partition("\n\n")[0]
                part = Part(path, summary, getattr(origin, "paragraphs", {}))
                if isinstance(origin, wiring.Component):
                    for port_path, _, port in origin.signature.flatten(origin):
                        self.names[id(Value.cast(port))] = "_".join(
                            map(str, (path[-1], *port_path))
                        )
        for domain, statements in fragment.statements.items():
            self._statements(statements, part, domain == "sync", ())
        for inner, name, _ in fragment.subfragments:
            self._visit(inner, (*part.path, name or "unnamed"), part)
        part.rank = next(self._ranks)  # so a part comes after those inside it
        return part

    def _memory(self, memory: Any, name: str, part: Part) -> None:
        self.names[id(memory)] = name
        for port in (*memory._read_ports, *memory._write_ports):
            is_read = port in memory._read_ports
            if len(port._en) > 1 or (is_read and port._transparent_for):
                raise NotImplementedError(f"{name}: a transparent port, or a part of a word")
            for role, end in ("address", port._addr), ("data", port._data), ("enable", port._en):
                self.names[id(end)] = f"{name}_{'read' if is_read else 'write'}_{role}"
            clocked, enabled = port._domain != "comb", ((port._en, ("1",), True),)
            value = Word(memory, port._addr) if is_read else port._data
            driver = Driver(0, part, clocked, enabled, value, 0, len(port._data))
            self.of[id(port._data if is_read else memory)].append(driver)

    def _statements(self, statements: Any, part: Part, clocked: bool, cases: Cases) -> None:
        for each in statements:
            if isinstance(each, _ast.Assign):
                rank, width = next(self._ranks), len(each.lhs)
                self._drive(each.lhs, Driver(rank, part, clocked, cases, each.rhs, 0, width))
                continue
            earlier: list[tuple[str, ...]] = []
            for patterns, inner, _ in each.cases:
                missed = [(each.test, p, False) for p in earlier if _may_overlap(p, patterns)]
                met = [] if patterns is None else [(each.test, patterns, True)]
                self._statements(inner, part, clocked, (*cases, *missed, *met))
                earlier.append(patterns or ())
                if patterns is None:
                    break

    def _drive(self, target: Value, driver: Driver, low: int = 0) -> None:
        """Find the signals behind `target`, whose bit 0 is the driver's bit `low`."""
        start, stop = max(driver.start - low, 0), min(driver.stop - low, len(target))
        driver = driver._replace(start=start, stop=stop, shift=driver.shift - low)
        match target:
            case _ if start >= stop:
                pass
            case _ast.Signal():
                self.of[id(target)].append(driver)
            case _ast.Operator():  # a cast
                self._drive(target.operands[0], driver)
            case _ast.Slice():
                self._drive(target.value, driver, -target.start)
            case _ast.Concat():
                lows = accumulate(map(len, target.parts), initial=0)
                for part, low in zip(target.parts, lows, strict=False):
                    self._drive(part, driver, low)
            case _:
                raise NotImplementedError(f"an assignment to {target!r} has no Verilog here")


def _may_overlap(earlier: tuple[str, ...], patterns: tuple[str, ...] | None) -> bool:
    return patterns is None or "-" in "".join(earlier + patterns) or bool({*earlier} & {*patterns})
