"""A folded core's weights: cut into tiles, and kept in RAM."""

import itertools
import math
from typing import NamedTuple

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from tlu.hdl import ports
from tlu.hdl.arithmetic import choose, quotient, times
from tlu.hdl.pipeline import Pipeline
from tlu.hdl.weights import pending_shape
from tlu.settings import CoreSettings


class Tiling(NamedTuple):
    """The weights as `groups` × `chunks` tiles, of `height` units × `width` weights each."""

    groups: int
    chunks: int
    height: int
    width: int

    @classmethod
    def fastest(cls, settings: CoreSettings) -> "Tiling":
        def tiled(most_units: int) -> Tiling:
            groups = math.ceil(settings.units / most_units)
            chunks = math.ceil(settings.weights_per_unit / (settings.lane_limit // most_units))
            height = math.ceil(settings.units / groups)
            return cls(groups, chunks, height, math.ceil(settings.weights_per_unit / chunks))

        heights = range(1, min(settings.units, settings.lane_limit) + 1)
        return min(map(tiled, heights), key=lambda tiling: tiling.groups * (tiling.chunks + 6))

    @property
    def tiles(self) -> int:
        return self.groups * self.chunks


class TileRam(wiring.Component):
    """A RAM for each lane, so that a whole tile is read or written at once.

    `weight` and `pending` are the tile that was at `address` one clock ago. `new_weight` and
    `new_pending` go to `new_address` for the units that `store` names; the weights only if the
    batch `settles`. After a reset it reloads the start weights, while `w.ready` is low.
    """

    def __init__(self, settings: CoreSettings, tiling: Tiling) -> None:
        self.settings, self.tiling = settings, tiling
        self._shapes = {"weight": ports.weight_shape(settings)}
        if settings.batch > 1:
            self._shapes["pending"] = pending_shape(settings)
        members = {
            "address": In(range(tiling.tiles)),
            "new_address": In(range(tiling.tiles)),
            "store": In(tiling.height),
            "settles": In(1),
            "w": In(ports.weight_port(settings)),
        }
        for name, shape in self._shapes.items():
            members[name] = Out(shape).array(tiling.height, tiling.width)
            members[f"new_{name}"] = In(shape).array(tiling.height, tiling.width)
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tiling = self.tiling

        reload = Pipeline(m)
        loading, next_tile = Signal(init=1), Signal(range(tiling.tiles))
        with m.If(loading):
            m.d.sync += [next_tile.eq(next_tile + 1), loading.eq(next_tile != tiling.tiles - 1)]
        reload["valid_reload"], reload["tile"] = loading, next_tile
        reload.cut("rom")
        reloading = reload["valid_reload"]
        m.d.comb += self.w.ready.eq(~loading & ~reloading)

        access = Pipeline(m)
        access["valid"] = self.w.valid
        access["group"] = quotient(self.w.unit, tiling.height)
        access["chunk"] = quotient(self.w.index, tiling.width)
        access.cut("divide")
        access["address"] = times(access["group"], tiling.chunks) + access["chunk"]
        access["lane_unit"] = self.w.unit - times(access["group"], tiling.height)
        access["lane_index"] = self.w.index - times(access["chunk"], tiling.width)
        address = Signal.like(self.address)
        m.d.comb += address.eq(Mux(access["valid"], access["address"], self.address))
        access.cut("read")
        in_units = [choose(access["lane_index"], list(unit)) for unit in self.weight]
        m.d.comb += self.w.value.eq(choose(access["lane_unit"], in_units))

        writing = access["valid"] & self.w.write
        new_address = Signal.like(self.address)
        outside_address = Mux(reloading, reload["tile"], access["address"])
        m.d.comb += new_address.eq(Mux(reloading | writing, outside_address, self.new_address))

        for unit, index in itertools.product(range(tiling.height), range(tiling.width)):
            in_lane = (access["lane_unit"] == unit) & (access["lane_index"] == index)
            start = self._start_weight(m, unit, index, next_tile)
            for name, shape in self._shapes.items():
                ram = Memory(shape=shape, depth=tiling.tiles, init=[])
                m.submodules[f"{name}_{unit}_{index}"] = ram
                read, write = ram.read_port(), ram.write_port()
                learned = getattr(self, f"new_{name}")[unit][index]
                learns = self.store[unit] & (self.settles if name == "weight" else 1)
                m.d.comb += [
                    read.addr.eq(address),
                    getattr(self, name)[unit][index].eq(read.data),
                    write.addr.eq(new_address),
                    write.data.eq(Mux(reloading, start, Mux(writing, self.w.data, learned))),
                    write.en.eq(reloading | writing & in_lane | learns),
                ]
        return m

    def _start_weight(self, m: Module, unit: int, index: int, tile: Value) -> Value:
        """One lane's start weight in `tile`, one clock later."""
        tiling = self.tiling
        starts = [0] * tiling.tiles
        for group, weights in enumerate(self.settings.start_weights[unit :: tiling.height]):
            for chunk, weight in enumerate(weights[index :: tiling.width]):
                starts[group * tiling.chunks + chunk] = weight
        if not any(starts):
            return Const(0)
        rom = Memory(shape=self._shapes["weight"], depth=tiling.tiles, init=starts)
        m.submodules[f"start_{unit}_{index}"] = rom
        read = rom.read_port()
        m.d.comb += read.addr.eq(tile)
        return read.data
