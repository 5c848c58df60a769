"""A row and a result as bytes, laid out as a C compiler would lay out a struct."""

from typing import NamedTuple, Self

import numpy as np
from amaranth import Shape, Value
from amaranth.lib import data

from tlu.errors import OptionError
from tlu.hdl import ports
from tlu.machine import Array
from tlu.spec import Spec
from tlu.spec.bits import slot_size, to_bytes

BEAT_BITS = (8, 16, 32, 64, 128, 256, 512, 1024)
"""The widths that AXI4-Stream recommends. A struct can be padded to any of them."""


class Member(NamedTuple):
    """One field of a record: `length` values, each in `size` bytes, from byte `offset`."""

    name: str
    shape: Shape
    length: int
    size: int
    offset: int

    def slots(self, record: Value) -> list[Value]:
        starts = (self.offset + k * self.size for k in range(self.length))
        return [record[8 * start : 8 * (start + self.size)] for start in starts]


class Record(NamedTuple):
    members: tuple[Member, ...]
    size: int
    """in bytes, with the padding at its end"""
    beats: int
    """that it takes on a stream"""

    @property
    def bits(self) -> int:
        return 8 * self.size

    @property
    def beat_bits(self) -> int:
        return self.bits // self.beats

    @property
    def words(self) -> int:
        """The 32-bit words that it takes in a register."""
        return -(-self.size // 4)

    def pack(self, **tables: Array) -> Array:
        """A line of bytes for each line of the members' tables. A member with no table is 0."""
        lines = np.zeros((len(next(iter(tables.values()))), self.size), np.uint8)
        for name, _, length, size, offset in self.members:
            if name in tables:
                packed = to_bytes(tables[name], size)
                if tables[name].shape[1] > length:  # several nodes' classes, a bit each
                    packed = np.packbits(tables[name] != 0, axis=1, bitorder="little")
                lines[:, offset : offset + packed.shape[1]] = packed
        return lines


class Records(NamedTuple):
    row: Record
    """Everything in the core's input but `shift`, which comes from a register."""
    result: Record

    @classmethod
    def of(cls, spec: Spec, stream_bits: int | None = None) -> Self:
        """Each is padded to whole beats of `stream_bits`. By default, each is one beat."""
        if stream_bits is not None and stream_bits not in BEAT_BITS:
            raise OptionError("stream_bits", f"is a power of two from 8 to 1024, not {stream_bits}")
        row = {name: s for name, s in ports.row_layout(spec).members.items() if name != "shift"}
        result = ports.result_layout(spec).members
        return cls(_record(row, stream_bits), _record(result, stream_bits))


def _record(shapes: dict[str, data.ArrayLayout | Shape | int], stream_bits: int | None) -> Record:
    members, end = [], 0
    for name, field in shapes.items():
        array = field if isinstance(field, data.ArrayLayout) else data.ArrayLayout(field, 1)
        shape = Shape.cast(array.elem_shape)
        size = slot_size(shape.width)
        offset = _aligned(end, size)
        members.append(Member(name, shape, array.length, size, offset))
        end = offset + size * array.length
    end = _aligned(end, max(member.size for member in members))
    beat = stream_bits // 8 if stream_bits else end
    beats = -(-end // beat)
    return Record(tuple(members), beats * beat, beats)


def _aligned(offset: int, size: int) -> int:
    return offset + -offset % min(size, 8)
