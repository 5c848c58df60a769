"""Which expressions get a wire of their own."""

from collections import Counter

from tlu.hdl.verilog.expressions import Node
from tlu.hdl.verilog.nets import Net, is_net, is_product, uncast
from tlu.hdl.verilog.printer import Printer

_RESULTS = {"+": "sum", "-": "difference", "neg": "negated", "*": "product", "?": "choice"}
_RESULTS |= {">>": "shifted", "word": "word"} | dict.fromkeys(("<", "<=", ">", ">="), "comparison")
"""What each costly operator gives. None is written out twice, and nor are three of the others."""
_TOO_LONG_TO_REPEAT = 3


class Wires:
    """`nets` has every net that the `ports` lead to, in the order in which to write them."""

    def __init__(self, ports: list[Net]) -> None:
        self.nets, self._uses, self._lengths = list(ports), Counter[Node](ports), Counter[Node]()
        for net in self.nets:
            for source in net.sources():
                self._count(source)
        for net in self.nets:
            self._absorb(net)
        # Verilog picks bits only from a net, and printing shows where that takes one more.
        printer = Printer(add_wire=self._add)
        for reader in sorted(filter(is_net, self.nets), key=Net.place):
            self._family = [reader]
            for source in reader.sources():
                self._share(source)
            for net in self._family:
                for source in net.sources():
                    (printer.text if net.args else printer.alone)(source, source.width)
            self.nets += self._family[1:]
        self.nets = sorted(filter(is_net, self.nets), key=Net.place)

    def _count(self, node: Node) -> None:
        node = uncast(node)
        self._uses[node] += 1
        if self._uses[node] == 1 and isinstance(node, Net):
            self.nets.append(node)
        elif self._uses[node] == 1:
            for operand in dict.fromkeys(node.args):
                self._count(operand)

    def _absorb(self, net: Net) -> None:
        """A wire that only one register or output takes is written in its place."""
        for value in net.args if net.op == "output" else (each.value for each in net.assignments):
            wire = uncast(value)
            is_whole = wire.op == "wire" and wire.width == value.width
            if isinstance(wire, Net) and is_whole and self._uses[wire] == 1:
                if net.op == "output":
                    net.part, net.rank = wire.part, wire.rank
                if wire.part is net.part and not (wire.pinned or is_product(wire)):
                    wire.op = "bits"

    def _share(self, node: Node) -> int:
        """Make wires of long expressions that are used twice. Returns the length that is left."""
        if is_net(node := uncast(node)) or node.op == "const":
            return 0
        if node not in self._lengths:
            own = _TOO_LONG_TO_REPEAT if node.op in _RESULTS else int(node.op != "~")
            self._lengths[node] = own + sum(map(self._share, dict.fromkeys(node.args)))
        if self._uses[node] > 1 and self._lengths[node] >= _TOO_LONG_TO_REPEAT:
            self._add(node)
            return 0
        return self._lengths[node]

    def _add(self, node: Node) -> None:
        """The wire is named after the net that it helps to compute."""
        reader, value = self._family[0], Node(node.op, node.args, *node.shape, node.number)
        result = _RESULTS.get(uncast(node).op, "condition" if node.width == 1 else "bits")
        wire = Net("wire", (value,), *node.shape, name=f"{reader.name}_{result}", part=reader.part)
        wire.paragraph, wire.rank = reader.paragraph, reader.rank
        node.op, node.args, node.number = "bits", (wire,), 0
        self._family.append(wire)
