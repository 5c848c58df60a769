"""Turns an Amaranth design into nets.

`Drivers` goes through its statements, to find what drives each bit of each signal. `Reader` then
works back from the outputs. A signal is cut wherever an assignment starts or ends, so each field of
a payload is a net of its own. A wire that only passes other nets on is left out, and its readers
read those.
"""

import inspect
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, count
from typing import Any, NamedTuple

from amaranth import ClockDomain, Const, Fragment, Instance, ResetSignal, Signal, Value
from amaranth.hdl import _ast, _mem
from amaranth.lib import fifo, wiring

from tlu.hdl.verilog.expressions import Node, binary, bits, cat, const, mux, unary
from tlu.hdl.verilog.nets import Assignment, Block, If, Net, Part, nested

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
                        words = map(str, (path[-1], *port_path))
                        self.names[id(Value.cast(port))] = "_".join(words)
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


class Reader:
    """The `ports` lead to every net that matters."""

    def __init__(self, design: wiring.Component) -> None:
        self._drivers = Drivers(design)
        self._part = self._drivers.top
        self._known: dict[Any, Node] = {}
        self._cuts: dict[int, list[int]] = {}
        self._unloaded: list[tuple[Net, Iterator[Assignment]]] = []
        """Registers and memories get their assignments last, so that recursion ends at them."""

        members, domains = design.signature.members, self._drivers.fragment.domains
        domain = domains.get("sync") or ClockDomain("sync")
        signals = {} if domains else {"clk": domain.clk, "rst": domain.rst}
        signals |= {name: getattr(design, name) for name in members}
        self.ports = []
        for name, signal in signals.items():
            kind = "output" if name in members and members[name].flow == wiring.Out else "input"
            self.ports.append(Net(kind, (), *_shape(signal), name=name, part=self._part))
            if kind == "input":
                self._known[id(signal), 0] = self.ports[-1]
        self.clock, self.reset = self._read(domain.clk), self._read(domain.rst)
        for port in self.ports:
            port.args = (self._read(signals[port.name]),) if port.op == "output" else ()
        for net, assignments in self._unloaded:
            self._part = net.part
            net.assignments += assignments

    def _read(self, value: Value | Word) -> Node:
        if id(value) not in self._known:
            node = self._converted(value)
            if (wire := getattr(value, "verilog_wire", None)) is not None and node.op != "const":
                node = Net("wire", (node,), *node.shape, name=wire.name, part=self._part)
                node.rank, node.pinned = wire.duid, True
            self._known[id(value)] = node
        return self._known[id(value)]

    def _converted(self, value: Value | Word) -> Node:
        match value:
            case Word(memory, address):
                words = self._known.get(id(memory)) or self._memory(memory)
                return Node("word", (words, self._read(address)), words.width)
            case Const():
                return const(value.value, *_shape(value))
            case Signal():
                return self._signal(value, 0, *_shape(value))
            case ResetSignal():
                return self.reset
            case _ast.Operator(operands=[operand]):
                return unary(value.operator, self._read(operand))
            case _ast.Operator(operands=[left, right]) if value.operator not in ("//", "%"):
                return binary(value.operator, self._read(left), self._read(right))
            case _ast.Concat():
                return cat(map(self._read, value.parts))
            case _ast.Slice():
                start, width = 0, len(value)
                while isinstance(value, _ast.Slice):
                    start, value = start + value.start, value.value
                if isinstance(value, Signal):  # read only this field: the others may depend on it
                    return self._signal(value, start, width)
                return bits(self._read(value), start, width)
            case _ast.SwitchValue(cases=[([zeros], no), (None, yes)]) if not zeros.strip("0"):
                return mux(unary("b", self._read(value.test)), self._read(yes), self._read(no))
        raise NotImplementedError(f"{value!r} has no Verilog here")

    def _signal(self, signal: Signal, start: int, width: int, signed: bool = False) -> Node:
        if id(signal) not in self._cuts:
            ends = ((driver.start, driver.stop) for driver in self._drivers.of[id(signal)])
            self._cuts[id(signal)] = sorted({0, len(signal)}.union(*ends))
        cuts = self._cuts[id(signal)]
        first, last = bisect_right(cuts, start) - 1, bisect_left(cuts, start + width)
        pieces = [self._piece(signal, cuts[k], cuts[k + 1]) for k in range(first, last)]
        return bits(cat(pieces, signed), start - cuts[first], width, signed)

    def _piece(self, signal: Signal, start: int, stop: int) -> Node:
        if (key := (id(signal), start)) in self._known:
            return self._known[key]
        is_whole = stop - start == len(signal)
        init = const(signal.init >> start, stop - start, is_whole and signal.shape().signed)
        drivers = [each for each in self._drivers.of[id(signal)] if each.start <= start < each.stop]
        if not drivers:
            return init
        name = self._drivers.names.get(id(signal), signal.name)
        name += "" if is_whole else f"_bits_{stop - 1}_to_{start}"
        net = Net("wire", (), *init.shape, name=name, part=drivers[0].part, rank=signal.duid)
        self._known[key] = net
        assignments = self._assignments(net, drivers, start)
        if drivers[0].clocked:
            net.op, net.init = "register", [init.number] * isinstance(drivers[0].value, Value)
            if net.init and not signal.reset_less:
                net.assignments.append(Assignment(net.rank, ((self.reset, True),), net, init))
                assignments = self._assignments(net, drivers, start, (self.reset, False))
            self._unloaded.append((net, assignments))
            return net
        outer, self._part = self._part, net.part
        net.args, self._part = (_outcome(nested(list(assignments)), init),), outer
        self._known[key] = net.args[0] if _is_wiring(net.args[0]) else net
        return self._known[key]

    def _memory(self, memory: Any) -> Net:
        name, writes = self._drivers.names[id(memory)], self._drivers.of[id(memory)]
        width, words = len(memory._read_ports[0]._data), memory._data._init._raw
        net = Net("memory", (), width, name=name, part=self._part, init=words)
        self._known[id(memory)] = net  # before the addresses, which may come from this memory
        for port, write in zip(memory._write_ports, writes, strict=True):
            word = Node("word", (net, self._read(port._addr)), width)
            self._unloaded.append((net, self._assignments(word, [write], 0)))
        return net

    def _assignments(
        self, target: Node, drivers: list[Driver], start: int, *outer: tuple[Node, bool]
    ) -> Iterator[Assignment]:
        """To a signal's bits from `start` on, leaving out any that can never happen."""
        for driver in drivers:
            guards = [*outer, *((self._matches(*case), wanted) for *case, wanted in driver.cases)]
            if not any(test.equals(not wanted) for test, wanted in guards):
                kept = tuple(guard for guard in guards if guard[0].op != "const")
                value = bits(self._read(driver.value), start - driver.shift, *target.shape)
                yield Assignment(driver.rank, kept, target, value)

    def _matches(self, test: Value, patterns: tuple[str, ...]) -> Node:
        if (id(test), patterns) not in self._known:
            tested, matches = self._read(test), const(0, 1)
            for pattern in patterns:
                match = const(1, 1)
                for run in re.finditer("[01]+", pattern):
                    wanted = const(int(run[0], 2), len(run[0]))
                    field = bits(tested, tested.width - run.end(), wanted.width)
                    match = binary("&", match, binary("==", field, wanted))
                matches = binary("|", matches, match)
            self._known[id(test), patterns] = matches
        return self._known[id(test), patterns]


def _shape(value: Value) -> tuple[int, bool]:
    return len(value), value.shape().signed


def _outcome(block: Block, value: Node) -> Node:
    """A wire's value after these assignments, as one expression.

    An `always @*` would do, but under Icarus -g2012 its outputs are X until an input changes.
    """
    for step in block:
        if isinstance(step, If):
            value = mux(step.condition, _outcome(step.then, value), _outcome(step.otherwise, value))
        else:
            value = step.value
    return value


def _is_wiring(node: Node) -> bool:
    joins_wiring = node.op in ("bits", "cat") and all(map(_is_wiring, node.args))
    return joins_wiring or node.op == "const" or isinstance(node, Net)
