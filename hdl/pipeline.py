"""Write a datapath once, in order, and choose apart from it where its registers go."""

from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from typing import Any, Generic, TypeVar

from amaranth import Const, Module, Mux, Signal, Value

from tlu.hdl.fields import each, named

Fields = TypeVar("Fields")


class Cut(Enum):
    """The places where a datapath can have registers, each named after what they would hold."""

    # On the way to the features
    CENTRED = auto()
    SCALED = auto()
    CHOICES = auto()
    OPERANDS = auto()
    FEATURES = auto()
    # On the way to the nets
    QUEUED = auto()
    WEIGHTS = auto()
    PRODUCTS = auto()
    SUMS = auto()
    SUBTOTALS = auto()
    NETS = auto()
    ACCUMULATED = auto()
    OVERLAPS = auto()
    # On the way to the verdict, and to the class
    ROUND = auto()
    RIVAL = auto()
    ROUNDED = auto()
    VERDICT = auto()
    OUTPUTS = auto()
    SCORES = auto()
    # On the way to the update
    INCREMENTS = auto()
    COPIES = auto()
    STEP_PRODUCTS = auto()
    STEPS = auto()


class Pipeline:
    """A datapath with registers at the planned `cuts`, which load while `advance` is high.

    The datapath calls `cut` or `register` wherever it could have them. Its latency is the number
    of planned cuts, and `finish` makes sure of that.
    """

    def __init__(self, m: Module, cuts: Iterable[Cut], *, advance: Value) -> None:
        # In a module of their own, the registers are outside any `m.If` that asks for them.
        self.m = m.submodules.pipeline = Module()
        self.advance = named(advance, "advance")
        self.stage = 0
        self.made: list[Cut] = []
        """The cuts so far, in order: `made[k]` starts stage `k + 1`."""
        self._planned = Counter(cuts)

    def has(self, cut: Cut) -> bool:
        return self._planned[cut] > 0

    def cut(self, cut: Cut) -> None:
        """Start the next stage, if this cut is planned."""
        if self.has(cut):
            self._planned[cut] -= 1
            self.stage += 1
            self.made.append(cut)

    def register(self, value: Fields, name: str, cut: Cut) -> Fields:
        """`value` on the other side of `cut`."""
        carried = self.carry(value, name)
        self.cut(cut)
        return carried.now

    def carry(self, value: Fields, name: str, stage: int | None = None) -> "Carried[Fields]":
        """Take `value` along from the present stage, or from an earlier one."""
        return Carried(self, value, name, self.stage if stage is None else stage)

    def carry_flag(
        self, flag: Value, name: str, stage: int | None = None, *, flush: Value | None = None
    ) -> "Carried[Value]":
        """`carry`, for bits that say a stage is in use. A reset or a `flush` clears them."""
        first = self.stage if stage is None else stage
        return Carried(self, flag, name, first, flush=Const(0) if flush is None else flush)

    def finish(self) -> None:
        unused = [cut.name for cut in self._planned.elements()]
        assert not unused, f"the datapath has no place for the cuts {unused}"


class Carried(Generic[Fields]):
    """A value that travels down a pipeline. In waveforms it is `name_s0`, `name_s1` and so on."""

    def __init__(
        self, pipeline: Pipeline, value: Fields, name: str, stage: int, flush: Value | None = None
    ) -> None:
        self.first_stage = stage
        self._pipeline, self._name, self._flush = pipeline, name, flush
        self._stages: list[Any] = [each(self._wire, value, f"{name}_s{stage}")]

    @property
    def now(self) -> Fields:
        """The value in the stage that the datapath has reached."""
        return self.at(self._pipeline.stage)

    def at(self, stage: int) -> Fields:
        """The value that belongs to whatever is in `stage` on this clock."""
        assert stage >= self.first_stage, f"{self._name} is not known in stage {stage}"
        while (following := self.first_stage + len(self._stages)) <= stage:
            with self._pipeline.m.If(self._pipeline.advance):
                name = f"{self._name}_s{following}"
                self._stages.append(each(self._register, self._stages[-1], name))
        return self._stages[stage - self.first_stage]

    def _wire(self, value: Value, name: str) -> Value:
        if isinstance(value, Const | Signal):
            return value
        wire = Signal(value.shape(), name=name)
        self._pipeline.m.d.comb += wire.eq(value)
        return wire

    def _register(self, value: Value, name: str) -> Value:
        if isinstance(value, Const):
            return value
        register = Signal(value.shape(), name=name, reset_less=self._flush is None)
        kept = value if self._flush is None else Mux(self._flush, 0, value)
        self._pipeline.m.d.sync += register.eq(kept)
        return register
