"""A row and a result as bytes on a stream, laid out as a C compiler would lay out a struct."""

from typing import NamedTuple

from amaranth import Shape, Value
from amaranth.lib import data

from tlu.bits import slot_size
from tlu.hdl import ports
from tlu.settings import CoreSettings


class Member(NamedTuple):
    """One field of a payload: `length` values, each in `size` bytes, from byte `offset`."""

    name: str
    shape: Shape
    length: int
    size: int
    offset: int

    def slots(self, tdata: Value) -> list[Value]:
        starts = (self.offset + k * self.size for k in range(self.length))
        return [tdata[8 * start : 8 * (start + self.size)] for start in starts]


class Record(NamedTuple):
    members: tuple[Member, ...]
    size: int


def row(settings: CoreSettings) -> Record:
    """Everything in the core's input but `shift`, which comes from a register."""
    members = ports.row_layout(settings.spec).members
    return _record({name: shape for name, shape in members.items() if name != "shift"})


def result(settings: CoreSettings) -> Record:
    return _record(ports.result_layout(settings.spec).members)


def _record(shapes: dict[str, data.ArrayLayout | Shape | int]) -> Record:
    members, end = [], 0
    for name, held in shapes.items():
        array = held if isinstance(held, data.ArrayLayout) else data.ArrayLayout(held, 1)
        shape = Shape.cast(array.elem_shape)
        size = slot_size(shape.width)
        offset = _aligned(end, size)
        members.append(Member(name, shape, array.length, size, offset))
        end = offset + size * array.length
    return Record(tuple(members), _aligned(end, max(member.size for member in members)))


def _aligned(offset: int, size: int) -> int:
    return offset + -offset % min(size, 8)
