"""The weights that a trainer starts from and ends with: in a copy, or in the core alone."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from tlu.hdl import ports
from tlu.hdl.arithmetic import quotient, times
from tlu.settings import CoreSettings


def kept_port(settings: CoreSettings) -> wiring.Signature:
    """Reads or writes the weights, unit by unit.

    Hold `read`, or `write` with `data`, until `ready`. From the next clock, `value` has what was
    read. Without tables `ready` is always high, and `value` follows `address` even without `read`.
    """
    return wiring.Signature(
        {
            "address": Out(range(settings.spec.units * settings.spec.weights_per_unit)),
            "read": Out(1),
            "write": Out(1),
            "data": Out(ports.weight_shape(settings.spec)),
            "ready": In(1),
            "value": In(ports.weight_shape(settings.spec)),
        }
    )


class Keeper(wiring.Component):
    """Hold `restore` or `save` until `done` pulses, to move every weight to or from the core.

    At other times the kept weights belong to `kept`. They power up as the start weights.
    """

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        super().__init__(
            {
                "restore": In(1),
                "save": In(1),
                "done": Out(1),
                "w": Out(ports.weight_port(settings.spec)),
                "kept": In(kept_port(settings)),
            }
        )


class CopyKeeper(Keeper):
    """Keeps the weights in a RAM of its own."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        settings, w, kept = self.settings, self.w, self.kept
        starts = [weight for unit in settings.start_weights for weight in unit]
        m.submodules.ram = ram = Memory(shape=w.data.shape(), depth=len(starts), init=starts)
        read, write = ram.read_port(), ram.write_port()

        copying, place = self.restore | self.save, Signal.like(kept.address)
        m.d.comb += [
            read.addr.eq(Mux(copying, place, kept.address)),
            read.en.eq(~write.en),
            write.addr.eq(read.addr),
            write.data.eq(Mux(copying, w.value, kept.data)),
            write.en.eq(Mux(copying, self.save & w.ready, kept.write)),
            kept.ready.eq(1),
            kept.value.eq(read.data),
            w.data.eq(read.data),
            w.write.eq(self.restore),
            self.done.eq(w.ready & (place == len(starts) - 1)),
        ]
        # `w.valid` drops for a clock after each weight, while the RAM fetches the next.
        m.d.sync += w.valid.eq(copying & ~w.ready)
        with m.If(self.done):
            m.d.sync += [place.eq(0), w.unit.eq(0), w.index.eq(0)]
        with m.Elif(w.ready):
            m.d.sync += [place.eq(place + 1), w.index.eq(w.index + 1)]
            with m.If(w.index == settings.spec.weights_per_unit - 1):
                m.d.sync += [w.unit.eq(w.unit + 1), w.index.eq(0)]
        return m


class InPlaceKeeper(Keeper):
    """For tables, which leave no RAM for a copy. The kept weights are the core's own."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        w, kept, per_unit = self.w, self.kept, self.settings.spec.weights_per_unit
        asked, was_asked = kept.read | kept.write, Signal()
        # The unit is known a clock after the address, and the index a clock after that.
        m.d.sync += [
            w.unit.eq(quotient(kept.address, per_unit)),
            w.index.eq(kept.address - times(w.unit, per_unit)),
            was_asked.eq(asked & ~w.ready),
            w.valid.eq(was_asked & ~w.ready),
        ]
        with m.If(w.ready):
            m.d.sync += kept.value.eq(w.value)
        m.d.comb += [
            w.write.eq(kept.write),
            w.data.eq(kept.data),
            kept.ready.eq(w.ready),
            self.done.eq(self.restore | self.save),
        ]
        return m
