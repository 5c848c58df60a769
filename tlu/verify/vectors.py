"""Rows and results as the integers on a design's ports: a column for each port, a line a row."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tlu.hdl import ports
from tlu.machine import Array, Results, Rows
from tlu.spec import Spec
from tlu.spec.bits import joined


class Column(NamedTuple):
    width: int
    """of the port"""
    values: list[int]
    """If a row takes several beats, they lie side by side, the first in the lowest bits."""


@dataclass(frozen=True)
class Vectors:
    given: dict[str, Column]
    expected: dict[str, Column]
    shown: dict[str, Column] = field(default_factory=dict)
    """Signed values that are only there to be seen in a waveform."""
    row_beats: int = 1
    result_beats: int = 1

    @property
    def columns(self) -> dict[str, Column]:
        """All of them, in the file's order, each as wide as all its beats."""
        sides = (self.given, self.row_beats), (self.expected, self.result_beats), (self.shown, 1)
        return {
            name: Column(width * beats, values)
            for columns, beats in sides
            for name, (width, values) in columns.items()
        }

    def text(self) -> str:
        in_hex = (
            [f"{value:0{-(-width // 4)}x}" for value in values]
            for width, values in self.columns.values()
        )
        return "".join(" ".join(line) + "\n" for line in zip(*in_hex, strict=True))


def row_columns(
    spec: Spec, rows: Rows, schedule: Array, *, input_bits: int | None = None
) -> dict[str, Column]:
    """`i_x`, `i_target`, `i_learn`, and whichever other controls the core has."""
    columns = {}
    for name, port in ports.row_layout(spec):
        if name == "x":
            columns["i_x"] = packed(rows.x[schedule["row"]], input_bits or spec.inputs.format.width)
        elif name == "target":
            bits = port.width // spec.outputs.nodes
            columns["i_target"] = packed(rows.target[schedule["row"]], bits)
        else:
            columns[f"i_{name}"] = packed(schedule[name][:, None], port.width)
    return columns


def result_columns(
    spec: Spec, results: Results, *, net_bits: int | None = None
) -> dict[str, Column]:
    return {
        "o_class": packed(results.classes, ports.class_shape(spec).width // spec.outputs.nodes),
        "o_net": packed(results.nets, net_bits or ports.net_shape(spec).width),
    }


def packed(table: Array, bits: int) -> Column:
    """Each line of `table` as one number, with so many bits for each of its values."""
    return Column(bits * table.shape[1], [joined(line, bits) for line in table.tolist()])


def unpacked(word: int, bits: int, count: int) -> list[int]:
    return [(word >> k * bits) % (1 << bits) for k in range(count)]


def wrapped(value: int, bits: int) -> int:
    """What is left of `value` in a signed number of so many bits."""
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half
