"""Which expressions get a wire of their own, and what each net is called in the one module."""

import re
from collections import Counter, defaultdict

from tlu.hdl.verilog.expressions import Node
from tlu.hdl.verilog.nets import Net, is_net, is_product, uncast
from tlu.hdl.verilog.printer import Printer

_RESULTS = {"+": "sum", "-": "difference", "neg": "negated", "*": "product", "?": "choice"}
_RESULTS |= {">>": "shifted", "word": "word"} | dict.fromkeys(("<", "<=", ">", ">="), "comparison")
"""What each costly operator gives. None is written out twice, and nor are three of the others."""
_TOO_LONG_TO_REPEAT = 3

# Tools read a .v file as SystemVerilog too. The last line is reserved by Icarus or Verilator.
_WORDS = """
accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before
begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class
clocking cmos config const constraint context continue cover covergroup coverpoint cross deassign
default defparam design disable dist do edge else end endcase endchecker endclass endclocking
endconfig endfunction endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram
endproperty endsequence endspecify endtable endtask enum event eventually expect export extends
extern final first_match for force foreach forever fork forkjoin function generate genvar global
highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies import incdir include
initial inout input inside instance int integer interconnect interface intersect join join_any
join_none large let liblist library local localparam logic longint macromodule matches medium
modport module nand negedge nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or
output package packed parameter pmos posedge primitive priority program property protected pull0
pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randsequence
rcmos real realtime ref reg reject_on release repeat restrict return rnmos rpmos rtran rtranif0
rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared sequence shortint shortreal
showcancelled signed small soft solve specify specparam static string strong strong0 strong1 struct
super supply0 supply1 sync_accept_on sync_reject_on table tagged task this throughout time
timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union
unique unique0 unsigned until until_with untyped use uwire var vectored virtual void wait wait_order
wand weak weak0 weak1 while wildcard wire with within wor xnor xor
bool mailbox process semaphore std wone wreal
"""
KEYWORDS = frozenset(_WORDS.split())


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


def make_names_unique(nets: list[Net], taken: set[str]) -> None:
    """Where two parts have names that differ only by their numbers, each puts its own first."""
    taken, users = taken | KEYWORDS, defaultdict(set)
    for net in nets:
        net.name = re.sub(r"[\W_]+", "_", net.name, flags=re.ASCII).strip("_")
        users[re.sub(r"\d", "", net.name)].add(net.part)
    repeats = Counter[str]()
    for net in nets:
        if net.name in taken or len(users[re.sub(r"\d", "", net.name)]) > 1:
            prefix = f"{net.part.path[-1]}_" if net.part.path else "top_"
            net.name = prefix + net.name.removeprefix(prefix)
    for net in nets:
        wanted = net.name
        while net.name in taken:
            repeats[wanted] += 1
            net.name = f"{wanted}_{repeats[wanted] + 1}"
        taken.add(net.name)
