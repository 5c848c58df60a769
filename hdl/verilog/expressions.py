"""Amaranth's expressions, with what is constant worked out and slices of wiring looked through.

As in Amaranth, an expression stands for an integer, and its shape is wide enough to hold that.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from operator import add, and_, eq, ge, gt, le, lshift, lt, mul, ne, or_, rshift, sub, xor

COMPARISONS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_ARITHMETIC = {"+": add, "-": sub, "*": mul, "<<": lshift, ">>": rshift}
_ARITHMETIC |= {"&": and_, "|": or_, "^": xor}


@dataclass(eq=False, repr=False)
class Node:
    """`op` is an operator, or `const`, `bits`, `cat`, `word` (of a memory), or a kind of net."""

    op: str
    args: tuple["Node", ...]
    width: int
    signed: bool = False
    number: int = 0
    """A constant's value, or the place where `bits` start."""

    @property
    def shape(self) -> tuple[int, bool]:
        return self.width, self.signed

    @property
    def only_extends(self) -> bool:
        """Whether it is `bits` with the value of what they are taken from."""
        is_low = self.op == "bits" and not self.number
        return is_low and common_shape(self, *self.args) == self.shape

    @property
    def ends(self) -> tuple[int, int]:
        """The lowest and highest values that it can have."""
        if self.op == "const":
            return self.number, self.number
        if self.only_extends:
            return self.args[0].ends
        lowest = -(1 << self.width - 1) if self.signed else 0
        return lowest, lowest + (1 << self.width) - 1

    @cached_property
    def starts(self) -> list[int]:
        """Where each part of a `cat` starts."""
        return [0, *accumulate(part.width for part in self.args[:-1])]

    def overlapping(self, start: int, stop: int) -> Iterator[tuple["Node", int, int]]:
        """Each part of a `cat` that has some of these bits, and which. The last part extends."""
        last = len(self.args) - 1
        for k in range(bisect_right(self.starts, start) - 1, bisect_right(self.starts, stop - 1)):
            part, offset = self.args[k], self.starts[k]
            high = stop - offset if k == last else min(stop - offset, part.width)
            yield part, max(start - offset, 0), high

    def equals(self, number: int) -> bool:
        return self.op == "const" and self.number == number


def const(number: int, width: int, signed: bool = False) -> Node:
    """`number`, wrapped to this shape."""
    number &= (1 << width) - 1
    if signed and number >> width - 1:
        number -= 1 << width
    return Node("const", (), width, signed, number)


def bits(value: Node, start: int, width: int, signed: bool = False) -> Node:
    """Some bits of `value`, whose sign goes on without end. So it slices, extends and casts."""
    if (start, width, signed) == (0, value.width, value.signed):
        return value
    if value.op == "const" or not width or (start >= value.width and not value.signed):
        return const(value.number >> start if value.op == "const" else 0, width, signed)
    if value.op == "bits" and start + width <= value.width:
        return bits(value.args[0], value.number + start, width, signed)
    if value.op == "cat":
        parts = value.overlapping(start, start + width)
        return cat([bits(part, low, high - low) for part, low, high in parts], signed)
    return Node("bits", (value,), width, signed, start)


def cat(values: Iterable[Node], signed: bool = False) -> Node:
    """The values side by side, the first lowest."""
    parts = [part for value in values for part in (value.args if value.op == "cat" else [value])]
    parts = [part for part in parts if part.width]
    whole = Node("cat", tuple(parts), sum(part.width for part in parts), signed)
    if all(part.op == "const" for part in parts):
        placed = (
            const(p.number, p.width).number << k for p, k in zip(parts, whole.starts, strict=False)
        )
        return const(sum(placed), *whole.shape)
    whole.args = (*parts[:-1], bits(parts[-1], 0, parts[-1].width, signed))
    return whole if parts[1:] else whole.args[0]


def common_shape(left: Node, right: Node) -> tuple[int, bool]:
    """The least width, and the sign, that hold both."""
    signed = left.signed or right.signed
    return max(value.width + (signed and not value.signed) for value in (left, right)), signed


def binary(op: str, left: Node, right: Node) -> Node:
    if op in COMPARISONS:
        return _comparison(op, left, right)
    width, signed = common_shape(left, right)
    if op in ("+", "-"):
        width, signed = width + 1, signed or op == "-"
    elif op == "*":
        width = left.width + right.width
    elif op in ("<<", ">>"):
        width, signed = left.width + (op == "<<") * (2**right.width - 1), left.signed

    if not width or left.op == right.op == "const":
        return const(_ARITHMETIC[op](left.number, right.number), width, signed)
    commutes = op not in ("-", "<<", ">>")
    for value, other in [(left, right), (right, left)][: 1 + commutes]:
        all_ones = other.op == "const" and const(~other.number, width).equals(0)
        if (other.equals(0) and op in ("&", "*")) or (all_ones and op == "|"):
            return bits(other, 0, width, signed)
        if other.equals(0) or (all_ones and op == "&") or (other.equals(1) and op == "*"):
            return bits(value, 0, width, signed)
    return Node(op, (left, right), width, signed)


def _comparison(op: str, left: Node, right: Node) -> Node:
    # Linters warn of a comparison that the widths alone decide.
    least, most = left.ends[0] - right.ends[1], left.ends[1] - right.ends[0]
    nearest_zero = min(max(least, 0), most)
    outcomes = {COMPARISONS[op](gap, 0) for gap in (least, nearest_zero, most)}
    if len(outcomes) == 1:
        return const(outcomes.pop(), 1)
    if op in ("==", "!=") and left.ends == (0, 1) and right.op == "const":
        bit = bits(left, 0, 1)
        return bit if right.number == (op == "==") else inverted(bit)
    return Node(op, (left, right), 1)


def inverted(value: Node) -> Node:
    if value.op == "const":
        return const(~value.number, value.width, value.signed)
    if value.op in ("==", "!="):
        return Node("!=" if value.op == "==" else "==", value.args, 1)
    return value.args[0] if value.op == "~" else Node("~", (value,), value.width, value.signed)


def unary(op: str, value: Node) -> Node:
    """`op` is as Amaranth spells it."""
    unsigned = bits(value, 0, value.width)
    match op:
        case "s" | "u":
            return bits(value, 0, value.width, op == "s")
        case "~":
            return inverted(value)
        case "-" if value.op == "const":
            return const(-value.number, value.width + 1, True)
        case "-":
            return Node("neg", (value,), value.width + 1, True)
        case "b" | "r|":
            return binary("!=", unsigned, const(0, value.width))
        case "r&":
            return binary("==", unsigned, const(-1, value.width))
    raise NotImplementedError(f"the operator {op} has no Verilog here")


def mux(condition: Node, if_so: Node, otherwise: Node) -> Node:
    width, signed = common_shape(if_so, otherwise)
    same = if_so is otherwise or (if_so.op == "const" and otherwise.equals(if_so.number))
    if condition.op == "const" or same:
        return bits(otherwise if condition.equals(0) else if_so, 0, width, signed)
    return Node("?", (condition, if_so, otherwise), width, signed)
