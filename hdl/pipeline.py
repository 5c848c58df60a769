"""Write a datapath once, in order, and choose afterwards where its registers go."""

from collections.abc import Callable, Container
from typing import Any

from amaranth import Const, Module, Signal, Value
from amaranth.lib import stream

from tlu.hdl.fields import each


class Pipeline:
    """Named values that flow past optional registers.

    `p["name"] = value` defines a value in the current stage: an expression, or nested lists and
    dicts of them. `p.cut("label")` starts the next stage, if the label is among `cuts` (by default
    any is) and not among `without`. Reading `p["name"]` later gives the value delayed to match.
    In waveforms it is `name_s0`, `name_s1` and so on.

    Registers load while `advance` is high. Only those whose names start with `valid` are reset.
    Use this outside `m.If`.
    """

    def __init__(
        self,
        m: Module,
        *,
        advance: Value | None = None,
        cuts: Container[str] | None = None,
        without: Container[str] = (),
    ) -> None:
        self._m = m
        self._advance = Const(1) if advance is None else advance
        self._cuts, self._without = cuts, without
        self._values: dict[str, dict[int, Any]] = {}
        self._views: dict[str, Callable[[int], Any]] = {}
        self.stage = 0

    @classmethod
    def between(cls, m: Module, i: stream.Interface, o: stream.Interface) -> "Pipeline":
        """A pipeline from one stream to another, which waits while its output does."""
        m.d.comb += i.ready.eq(~o.valid | o.ready)
        pipeline = cls(m, advance=i.ready)
        pipeline["valid"] = i.valid
        return pipeline

    def cut(self, label: str) -> None:
        self.stage += self.has_cut(label)

    def has_cut(self, label: str) -> bool:
        return (self._cuts is None or label in self._cuts) and label not in self._without

    def __setitem__(self, name: str, value: Any) -> None:
        self.define(name, value, self.stage)

    def __getitem__(self, name: str) -> Any:
        return self.at(name, self.stage)

    def define(self, name: str, value: Any, stage: int) -> None:
        self._values[name] = {stage: each(self._wire, value, f"{name}_s{stage}")}

    def view(self, name: str, in_stage: Callable[[int], Any]) -> None:
        """Define a value that needs no registers of its own, as a function of the stage."""
        self._views[name] = in_stage

    def hold(self, **values: Any) -> None:
        """Define values that stand still for as long as anything reads them."""
        for name, value in values.items():
            self.view(name, lambda _, value=value: value)  # type: ignore[misc]

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def first_stage(self, name: str) -> int:
        return min(self._values[name])

    def at(self, name: str, stage: int) -> Any:
        """The value that belongs to whatever is now in `stage`."""
        if name in self._views:
            return self._views[name](stage)
        stages = self._values[name]
        while (latest := max(stages)) < stage:
            with self._m.If(self._advance):
                stages[latest + 1] = each(self._register, stages[latest], f"{name}_s{latest + 1}")
        return stages[stage]

    def _wire(self, value: Value, name: str) -> Value:
        if isinstance(value, Const | Signal):
            return value
        wire = Signal(value.shape(), name=name)
        self._m.d.comb += wire.eq(value)
        return wire

    def _register(self, value: Value, name: str) -> Value:
        if isinstance(value, Const):
            return value
        register = Signal(value.shape(), name=name, reset_less=not name.startswith("valid"))
        self._m.d.sync += register.eq(value)
        return register
