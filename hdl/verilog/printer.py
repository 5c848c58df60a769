"""Expressions as Verilog text.

Verilog takes an operation's width and sign from its surroundings, where Amaranth takes them from
its operands. So each operand is printed at exactly the width of its operation, as linters also
want, and then its sign cannot matter. Only products and `>>>` lean on their surroundings.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from tlu.hdl.verilog.expressions import COMPARISONS, Node, common_shape, const
from tlu.hdl.verilog.nets import Net, is_net

_TIGHT = {"atom", "const", "unary"}
_SUMS = {*_TIGHT, "*", "+", "-"}
_BARE_BESIDE = {
    **dict.fromkeys(("+", "-"), _TIGHT | {"*"}),
    **dict.fromkeys(COMPARISONS, _SUMS),
    **dict.fromkeys(("&&", "||"), frozenset({*_TIGHT, *COMPARISONS})),
    "?": {*_SUMS, *COMPARISONS, "&&", "||"},
    "unary": {"atom", "const"},
}
"""What needs no brackets beside each operator, even for a reader who forgets the precedences."""
_LONGEST_CONSTANT = 128


class Text(NamedTuple):
    text: str
    op: str = "atom"
    """The outermost operator."""
    signed: bool = False
    """As Verilog sees it."""
    leans: bool = False
    """It is right only in surroundings that are signed, and of the width that was asked for."""

    def beside(self, op: str) -> str:
        return self.text if self.op in _BARE_BESIDE.get(op, _TIGHT) else f"({self.text})"

    def cast(self, signed: bool = True) -> "Text":
        if self.signed == signed:
            return self
        if self.op == "const" and signed:
            return Text(self.text.replace("'", "'s"), "const", signed)
        return Text(f"{'$signed' if signed else '$unsigned'}({self.text})", signed=signed)


@dataclass
class Printer:
    add_wire: Callable[[Node], None] = NotImplemented
    """Makes a net of an expression, since Verilog picks bits only from a net."""
    note_reading: Callable[[Net, int, int], None] = lambda net, start, stop: None

    def text(self, node: Node, width: int) -> Text:
        """`node`, cut or extended to `width`."""
        op, args = node.op, node.args
        if op == "const":
            return constant(node.number, width, node.signed)
        if op == "bits" and not node.number and (width <= node.width or node.only_extends):
            return self.text(args[0], width)
        if op in (">>", "word") and width < node.width:
            self.add_wire(node)
        widens = node.signed or op in ("+", "*", "?")
        if is_net(node) or node.op in ("bits", "cat") or (width > node.width and not widens):
            return _side_by_side(self._pieces(node, 0, width))

        if op == "word":
            address = self.alone(args[1], args[1].width or 1).cast(signed=False)
            return Text(f"{self.text(args[0], node.width).text}[{address.text}]")
        if op in COMPARISONS:
            both, signed = common_shape(*args)
            left, right = (self.alone(arg, both) for arg in args)
            if op not in ("==", "!="):
                left, right = left.cast(signed), right.cast(signed)
            return Text(f"{left.beside(op)} {op} {right.beside(op)}", op)
        if width == 1 and op in ("&", "|"):
            left, right = (self.alone(arg, 1)._replace(signed=False) for arg in args)
            return _infix(op * 2, left, right)
        if width == 1 and op == "~":
            return Text(f"!{self.alone(args[0], 1).beside('unary')}", "unary")
        if op in ("~", "neg"):
            operand = self.text(args[0], width)
            sign = "~" if op == "~" else "-"
            return operand._replace(text=sign + operand.beside("unary"), op="unary")
        if op == "*":
            return _infix(op, *(self._factor(arg, width) for arg in args))._replace(leans=True)
        if op in ("<<", ">>"):
            value, places = self.text(args[0], width), self.alone(args[1], args[1].width)
            if op == ">>" and node.signed:
                op, value = ">>>", value.cast()._replace(leans=True)
            return value._replace(text=f"{value.beside(op)} {op} {places.beside(op)}", op=op)

        left, right = self.text(args[-2], width), self.text(args[-1], width)
        if left.leans or right.leans:
            left, right = left.cast(), right.cast()
        if op != "?":
            return _infix(op, left, right)
        test = self.alone(args[0], 1).beside(op)
        text = f"{test} ? {left.beside(op)} : {right.text if right.op == op else right.beside(op)}"
        return Text(text, op, left.signed and right.signed, left.leans or right.leans)

    def alone(self, node: Node, width: int) -> Text:
        """The same where the surroundings give no width, as in braces or a comparison."""
        if (text := self.text(node, width)).leans:
            self.add_wire(node)
            return self.text(node, width)
        return text

    def _factor(self, node: Node, width: int) -> Text:
        """A factor keeps its own width, by which synthesis sizes the multiplier."""
        if node.op == "*":
            return self.text(node, width)
        text = self.alone(node, min(width, node.width + (not node.signed)))
        return text.cast() if text.op in ("atom", "const") else text._replace(signed=False).cast()

    def _pieces(self, node: Node, start: int, stop: int) -> list[Text]:
        """Bits `start` to `stop`, the highest first."""
        if node.op == "const":
            return [constant(node.number >> start, stop - start)]
        if node.op == "cat":
            parts = reversed(list(node.overlapping(start, stop)))
            return [piece for part in parts for piece in self._pieces(*part)]
        if node.op == "bits" and (stop <= node.width or node.only_extends):
            return self._pieces(node.args[0], node.number + start, node.number + stop)
        is_operation = node.op != "bits" and not is_net(node)
        if is_operation and start == 0 and (stop <= node.width or node.signed):
            return [self.alone(node, stop)]
        if stop > node.width:
            top, extra = node.width, stop - max(start, node.width)
            fill = self._pieces(node, top - 1, top) * extra if node.signed else [constant(0, extra)]
            return fill + (self._pieces(node, start, top) if start < top else [])
        if is_operation:
            self.add_wire(node)
            return self._pieces(node, start, stop)

        assert isinstance(node, Net)
        self.note_reading(node, start, stop)
        return [selected(node, start, stop)]


def selected(net: Net, start: int, stop: int) -> Text:
    if stop - start == net.width:
        return Text(net.name, signed=net.signed)
    return Text(f"{net.name}[{start}]" if stop - start == 1 else f"{net.name}[{stop - 1}:{start}]")


def _infix(op: str, left: Text, right: Text) -> Text:
    goes_on = left.op == op or {left.op, op} == {"+", "-"}
    text = f"{left.text if goes_on else left.beside(op)} {op} {right.beside(op)}"
    return Text(text, op, left.signed and right.signed, left.leans or right.leans)


def _side_by_side(pieces: list[Text]) -> Text:
    if len(pieces) == 1:
        return pieces[0]
    runs = [(text, len(list(run))) for text, run in groupby(piece.text for piece in pieces)]
    items = [text if count == 1 else f"{{{count}{{{text}}}}}" for text, count in runs]
    return Text(items[0] if len(items) == 1 else f"{{{', '.join(items)}}}")


def constant(number: int, width: int, signed: bool = False) -> Text:
    number, size = const(number, width, signed).number, f"{width}'{'s' * signed}"
    if abs(number) < 10**7:
        digits = f"{size}{'b' if width == 1 else 'd'}{abs(number)}"
    elif width <= _LONGEST_CONSTANT:
        digits = f"{size}h{abs(number):x}"
    else:
        half = width // 2
        return _side_by_side([constant(number >> half, width - half), constant(number, half)])
    return Text(f"-{digits}", "unary", True) if number < 0 else Text(digits, "const", signed)
