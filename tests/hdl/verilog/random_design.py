"""Seeded designs that mix widths, signs, operators and statements as no real core would."""

import operator
import random

from amaranth import Cat, Const, Module, Mux, Shape, Signal, signed, unsigned
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

INPUTS = {"a": signed(4), "b": unsigned(3), "c": signed(1), "d": unsigned(1), "e": signed(3)}
BINARY = [
    *(operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor),
    *(operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
]
UNARY = [operator.neg, operator.invert, abs]
METHODS = ["any", "all", "bool", "as_unsigned", "as_signed"]
WIDEST = 14


class RandomDesign(wiring.Component):
    def __init__(self, seed, outputs=40):
        self.random = random.Random(seed)
        members = {f"y{k}": Out(self.shape()) for k in range(outputs)}
        super().__init__({name: In(shape) for name, shape in INPUTS.items()} | members)
        self.outputs = [getattr(self, name) for name in members]
        self.known = [getattr(self, name) for name in INPUTS]

    def shape(self):
        return Shape(self.random.randint(1, WIDEST), self.random.random() < 0.5)

    def value(self, depth):
        """An expression, which later ones may share."""
        pick, number = self.random.choice, self.random.randint
        if not depth:
            return pick(
                [Const(number(-9, 9)), Const(number(-1, 1)), *self.known[:5], pick(self.known)]
            )
        x, y, z = (self.value(number(0, depth - 1)) for _ in range(3))
        start = number(0, len(x) - 1)
        made = pick(
            [
                *[lambda: pick(BINARY)(x, y)] * 6,
                *[lambda: pick(BINARY[:3])(x, y)] * 3,
                lambda: pick(UNARY)(x),
                lambda: getattr(x, pick(METHODS))(),
                lambda: x[start : number(start + 1, len(x))],
                lambda: x[: start + 1].as_signed(),
                lambda: Mux(x, y, z),
                lambda: Cat(x, y[:0], z),
                lambda: x[-1].replicate(number(1, 3)),
                lambda: x.shift_left(number(-3, 3)),
                lambda: x << y[:2],
                lambda: x >> y[:3],
                lambda: x.matches(self.pattern(x), self.pattern(x)),
            ]
        )()
        made = made[:WIDEST] if len(made) > WIDEST else made if len(made) else x
        self.known.append(made)
        return made

    def pattern(self, value):
        return "".join(self.random.choices("01-", k=len(value)))

    def statements(self, m, domain, signal, depth):
        pick = self.random.choice
        for _ in range(self.random.randint(1, 2)):
            kind = pick(["if", "switch", "assign"]) if depth else "assign"
            if kind == "assign":
                start = self.random.randrange(len(signal))
                low, high = signal[:start], signal[start:]
                target = pick([signal, signal, high, Cat(high, low)])
                m.d[domain] += target.eq(self.value(2))
            elif kind == "if":
                for branch in m.If(self.value(1).bool()), m.Elif(self.value(1).bool()), m.Else():
                    with branch:
                        if self.random.random() < 0.7:
                            self.statements(m, domain, signal, depth - 1)
            else:
                with m.Switch(self.b):
                    for case in pick([1, "1-0"]), pick([1, 2]), pick([4, 6]), "---":
                        with m.Case(case):
                            self.statements(m, domain, signal, 0)

    def elaborate(self, platform):
        m = Module()
        for k, output in enumerate(self.outputs):
            if k % 8:
                m.d.comb += output.eq(self.value(4))
                continue
            # One in eight comes through statements, to a wire or to a register.
            shape = self.shape()
            signal = Signal(shape, init=1 - 2 * shape.signed, reset_less=k % 32 == 0)
            self.statements(m, "comb" if k % 16 else "sync", signal, 2)
            m.d.comb += output.eq(signal)
            self.known.append(signal)
        return m
