"""What a module is made of: named nets, the assignments to them, and the parts that they are in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from tlu.hdl.verilog.expressions import Node, binary, inverted


@dataclass(eq=False)
class Part:
    """A component of the design, which becomes a section of the module."""

    path: tuple[str, ...]
    summary: str
    paragraphs: Mapping[str, str]
    """A comment for the nets whose names start with each pattern."""
    rank: int = 0

    @property
    def title(self) -> str:
        """Its path, less the one part that all the others are in."""
        return " / ".join(self.path[1:] or self.path).replace("_", " ").capitalize() or "Outputs"


@dataclass(eq=False, repr=False, kw_only=True)
class Net(Node):
    """An `input`, `register` or `memory`, or a `wire` or `output` whose value is `args[0]`."""

    name: str
    part: Part
    rank: int = 0
    """Nets are written in this order, where the order is free."""
    pinned: bool = False
    """The source gave it a name for the reader's sake, so it stays."""
    init: Sequence[int] = ()
    """A memory's words at power-up, or a register's one value. A RAM's output has none."""
    assignments: list["Assignment"] = field(default_factory=list)

    @cached_property
    def paragraph(self) -> tuple[int, str]:
        """Its number and comment. Nets that no pattern matches come first, with no comment."""
        numbered = enumerate(self.part.paragraphs.items(), start=1)
        found = ((k, text) for k, (start, text) in numbered if re.match(start, self.name))
        return next(found, (0, ""))

    @property
    def kind(self) -> str:
        kind = "reg" if self.op in ("register", "memory") else "wire"
        return kind + " signed" * self.signed + f" [{self.width - 1}:0]" * (self.width > 1)

    def place(self) -> tuple[int, ...]:
        return self.part.rank, self.paragraph[0], self.rank

    def whereabouts(self) -> str:
        return f"{self.part.title}: {re.split('[.:]', self.paragraph[1])[0]}".removesuffix(": ")

    def sources(self) -> Iterator[Node]:
        """The expressions that give it its value."""
        yield from self.args
        yield from dict.fromkeys(test for each in self.assignments for test, _ in each.guards)
        for assignment in self.assignments:
            yield assignment.value
            yield from assignment.target.args[1:]  # a word's address


def is_net(node: Node) -> bool:
    return node.op in ("input", "output", "wire", "register", "memory")


def uncast(node: Node) -> Node:
    """What `node` is, or is some bits of."""
    while node.op == "bits":
        node = node.args[0]
    return node


def is_product(net: Net) -> bool:
    """Whether it is a multiplier's output."""
    value = uncast(net.args[0]) if net.op == "wire" else net
    return value.op == "*" and all(factor.op != "const" for factor in value.args)


Guards = tuple[tuple[Node, bool], ...]
"""Conditions, outermost first, each with whether it must be true or false."""


class Assignment(NamedTuple):
    rank: int
    """Of two assignments to one net, the later wins."""
    guards: Guards
    target: Node
    value: Node


class If(NamedTuple):
    condition: Node
    then: "Block"
    otherwise: "Block"


Block = list[Assignment | If]


def nested(assignments: Sequence[Assignment], depth: int = 0) -> Block:
    """The assignments under `If`s, which neighbours with the same condition share."""

    def condition_of(assignment: Assignment) -> Node | None:
        return assignment.guards[depth][0] if depth < len(assignment.guards) else None

    block: Block = []
    for condition, neighbours in groupby(assignments, condition_of):
        group = list(neighbours)
        if condition is None:
            block += group
            continue
        then = nested([each for each in group if each.guards[depth][1]], depth + 1)
        otherwise = nested([each for each in group if not each.guards[depth][1]], depth + 1)
        if not then:
            condition, then, otherwise = inverted(condition), otherwise, []
        match then, otherwise:
            case [If(inner, inner_then, [])], []:
                condition, then = binary("&", condition, inner), inner_then
        block.append(If(condition, then, otherwise))
    return block
