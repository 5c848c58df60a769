"""Weights in RAM, a tile at a time."""

from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from tlu.build import Tiling
from tlu.hdl import fields, ports
from tlu.hdl.arithmetic import choose, quotient, times
from tlu.hdl.counters import count_round
from tlu.hdl.engines.engine import answer_after
from tlu.hdl.memories import SimpleRam, read_rom
from tlu.settings import RawWeights
from tlu.spec import Spec
from tlu.spec.bits import joined

READ_CLOCKS = 2
ACCESS_CLOCKS = 5


class Place(NamedTuple):
    """Where a weight is."""

    lane: Value
    address: Value
    unit: Value
    """within the word"""


class WeightRam(wiring.Component):
    """A RAM for each lane of a tile. A word has that lane's weight for each unit of a group.

    With batches, each weight has its batch's running sum beside it. With tables, a lane has a word
    for each of a table's places, where it otherwise has one for a feature.

    `weight[unit][lane]` and `batch_sum` follow `address[lane]` by `READ_CLOCKS` that `advance`.
    Their `new_` forms are written on `store`. Unless there are tables, which leave no room for a
    second copy, a reset loads the start weights again while `loading` is high. The weight port
    waits meanwhile, and while `closed` is high.
    """

    def __init__(self, spec: Spec, tiling: Tiling, start: RawWeights) -> None:
        self.tiling, self.start, self.reloads = tiling, start, not spec.tables
        self.places = spec.tables.places if spec.tables else 1
        self.depth = tiling.tiles * self.places
        self._shapes = {"weight": ports.weight_shape(spec)}
        if spec.rule.batch > 1:
            self._shapes["batch_sum"] = ports.batch_sum_shape(spec)
        self._layout = data.StructLayout(
            {name: data.ArrayLayout(shape, tiling.height) for name, shape in self._shapes.items()}
        )
        members = {
            "advance": In(1),
            "address": In(range(self.depth)).array(tiling.width),
            "new_address": In(range(self.depth)).array(tiling.width),
            "store": In(1),
            "loading": Out(1),
            "closed": In(1),
            "w": In(ports.weight_port(spec)),
        }
        for name, shape in self._shapes.items():
            members[name] = Out(shape).array(tiling.height, tiling.width)
            members[f"new_{name}"] = In(shape).array(tiling.height, tiling.width)
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        loads, loaded_address, start_words = self._reload(m)
        since_request = answer_after(m, self.w, ACCESS_CLOCKS, able=~self.loading & ~self.closed)
        place = self._locate(m)
        port_reads, port_word = since_request[1], self._serve(m, place)

        for lane in range(self.tiling.width):
            init = () if self.reloads else self._start_words(lane)
            m.submodules[f"lane_{lane}"] = ram = SimpleRam(self._layout.size, self.depth, init)
            address = Mux(port_reads, place.address, self.address[lane])
            m.d.comb += ram.reads(address, when=self.advance)
            word = fields.unpack(self._layout(ram.read_data))
            registers = fields.registers_like(word, f"read_{lane}")
            m.d.comb += fields.assign(self._word(lane), registers)
            with m.If(self.advance):
                m.d.sync += fields.assign(registers, word)

            with m.If(loads):
                m.d.comb += ram.writes(loaded_address, start_words[lane], when=Const(1))
            with m.Elif(self.w.ready):
                enabled = self.w.write & (place.lane == lane)
                m.d.comb += ram.writes(place.address, port_word, when=enabled)
            with m.Else():
                new_word = Cat(self._word(lane, "new_"))
                m.d.comb += ram.writes(self.new_address[lane], new_word, when=self.store)
        return m

    def _word(self, lane: int, prefix: str = "") -> list[list[Value]]:
        return [[unit[lane] for unit in getattr(self, prefix + name)] for name in self._shapes]

    def _locate(self, m: Module) -> Place:
        """The place of the weight that the port names, two clocks later."""
        tiling, w, bits = self.tiling, self.w, exact_log2(self.places)
        feature = w.index[bits:]
        group = Signal(range(tiling.groups))
        chunk = Signal(range(tiling.chunks))
        m.d.sync += group.eq(quotient(w.unit, tiling.height))
        m.d.sync += chunk.eq(quotient(feature, tiling.width))
        place = Place(
            lane=Signal(range(tiling.width), name="port_lane"),
            address=Signal(range(self.depth), name="port_address"),
            unit=Signal(range(tiling.height), name="port_unit"),
        )
        m.d.sync += [
            place.lane.eq(feature - times(chunk, tiling.width)),
            place.address.eq(Cat(w.index[:bits], times(group, tiling.chunks) + chunk)),
            place.unit.eq(w.unit - times(group, tiling.height)),
        ]
        return place

    def _serve(self, m: Module, place: Place) -> Value:
        """Answer the port from the word that was read. Returns it with the port's data put in."""
        lanes = [list(fields.leaves(self._word(lane))) for lane in range(self.tiling.width)]
        word = fields.registers_like(self._word(0), "port_word")
        addressed = [choose(place.lane, each) for each in zip(*lanes, strict=True)]
        m.d.sync += fields.assign(word, addressed)
        m.d.comb += self.w.value.eq(choose(place.unit, word[0]))
        return Cat(
            Mux(place.unit == unit, self.w.data, value)[: len(value)]
            for values in word
            for unit, value in enumerate(values)
        )

    def _reload(self, m: Module) -> tuple[Value, Value, list[Value]]:
        """After a reset: a write enable, an address that counts up, and each lane's start word."""
        if not self.reloads:
            return Const(0), Const(0), [Const(0)] * self.tiling.width
        fetching = Signal(init=1)
        fetched = Signal()
        fetch_address = Signal(range(self.depth))
        address = Signal(range(self.depth))
        m.d.sync += [fetched.eq(fetching), address.eq(fetch_address)]
        with m.If(fetching):
            m.d.sync += fetching.eq(~count_round(m, fetch_address, self.depth))
        m.d.comb += self.loading.eq(fetching)

        words = [Const(0)] * self.tiling.width
        for lane in range(self.tiling.width):
            if any(start := self._start_words(lane)):  # zeros need no ROM
                words[lane] = read_rom(m, f"start_{lane}", self._layout.size, start, fetch_address)
        return fetched, address, words

    def _start_words(self, lane: int) -> list[int]:
        tiling, words = self.tiling, []
        for address in range(self.depth):
            tile, place = divmod(address, self.places)
            group, chunk = divmod(tile, tiling.chunks)
            index = (chunk * tiling.width + lane) * self.places + place
            units = self.start[group * tiling.height : (group + 1) * tiling.height]
            weights = [unit[index] for unit in units if index < len(unit)]
            word = 0
            for shape in reversed(self._shapes.values()):
                word = word << shape.width * tiling.height | joined(weights, shape.width)
            words.append(word)
        return words
