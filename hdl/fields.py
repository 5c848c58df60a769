"""A payload as nested dicts, lists and named tuples of values.

Registers are made field by field, never as one wide vector. That names them in waveforms, and
spares the simulators from slicing thousands of bits to get at eight.
"""

from collections.abc import Callable, Iterator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import data


def unpack(payload: Any) -> Any:
    """Its fields, each cut straight from it. Amaranth is slow with slices of a wide slice."""
    bits = Value.cast(payload)

    def field_at(offset: int, shape: ShapeLike) -> Any:
        if isinstance(shape, data.ArrayLayout):
            return [field_at(offset + item.offset, item.shape) for _, item in shape]
        if isinstance(shape, data.StructLayout):
            return {name: field_at(offset + item.offset, item.shape) for name, item in shape}
        shape = Shape.cast(shape)
        field = bits[offset : offset + shape.width]
        return field.as_signed() if shape.signed else field

    return field_at(0, payload.shape())


def each(function: Callable[[Value, str], Value], fields: Any, name: str) -> Any:
    """Apply `function` to every value and a name made from its place."""
    if isinstance(fields, list):
        return [each(function, item, f"{name}_{k}") for k, item in enumerate(fields)]
    if isinstance(fields, dict):
        return {key: each(function, item, f"{name}_{key}") for key, item in fields.items()}
    if isinstance(fields, tuple):
        record: Any = fields
        return record._make(each(function, record._asdict(), name).values())
    return function(fields, name)


def named(fields: Any, name: str) -> Any:
    """The same values, each as a wire of this name in the Verilog. The hardware is unchanged."""

    def wire(value: Value, name: str) -> Value:
        if not isinstance(value, Const):
            value = value.as_signed() if value.shape().signed else value.as_unsigned()  # a copy
            value.verilog_wire = Signal(name=name)
        return value

    return each(wire, fields, name)


def leaves(fields: Any) -> Iterator[Value]:
    if isinstance(fields, list | tuple | dict):
        for item in fields.values() if isinstance(fields, dict) else fields:
            yield from leaves(item)
    else:
        yield fields


def registers_like(fields: Any, name: str) -> Any:
    """Registers for data, which need no reset."""
    return each(lambda v, name: Signal(v.shape(), name=name, reset_less=True), fields, name)


def assign(targets: Any, sources: Any) -> list[Any]:
    return [t.eq(s) for t, s in zip(leaves(targets), leaves(sources), strict=True)]


def drive(m: Module, vector: data.View, values: list[Value]) -> None:
    """Drive an array in one piece. Amaranth takes as long over each slice as over all of it."""
    wires = [Signal(item.shape(), name=f"x_{k}") for k, item in enumerate(vector)]
    m.d.comb += [*assign(wires, values), vector.eq(Cat(wires))]


def either(condition: Value, if_so: Any, otherwise: Any) -> list[Value]:
    return [Mux(condition, *both) for both in zip(leaves(if_so), leaves(otherwise), strict=True)]
