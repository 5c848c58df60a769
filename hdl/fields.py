"""A payload as nested dicts, lists and named tuples of values.

Registers are made field by field, never as one wide vector. That names them in waveforms, and
spares the simulators from slicing thousands of bits to get at eight.
"""

from collections.abc import Callable, Iterator
from typing import Any

from amaranth import Mux, Signal, Value
from amaranth.lib import data


def unpack(value: Any) -> Any:
    layout = value.shape()
    if isinstance(layout, data.ArrayLayout):
        return [unpack(item) for item in value]
    if isinstance(layout, data.StructLayout):
        return {name: unpack(value[name]) for name, _ in layout}
    return value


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


def either(condition: Value, if_so: Any, otherwise: Any) -> list[Value]:
    return [Mux(condition, *both) for both in zip(leaves(if_so), leaves(otherwise), strict=True)]
