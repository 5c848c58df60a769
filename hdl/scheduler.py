"""What happens to each row, as far as that does not depend on the weights."""

from amaranth import Const, Module, Mux, Signal

from tlu.hdl import ports
from tlu.hdl.chain import Block
from tlu.hdl.counters import count_round
from tlu.hdl.fields import named
from tlu.spec import Spec


class Scheduler(Block):
    """Settles a row's controls.

    Going out, `learn` is low for a target past the last class, `last` marks the end of a batch
    where it marked the end of an epoch, and `shift` includes the decay and stops at its limit.
    With a frame, only the controls of the row that `gives_result` count.
    """

    def __init__(self, spec: Spec) -> None:
        self.rule, self.outputs = spec.rule, spec.outputs
        self.frame_length = spec.rows_per_result
        self.in_frame = Signal(range(self.frame_length), name="in_frame")
        """The samples that the present frame has so far."""
        self.gives_result = self.in_frame == self.frame_length - 1 if spec.frame else Const(1)
        inside = ports.inner_row(ports.array_of(spec.inputs), ports.controls_layout(spec))
        super().__init__(ports.row_layout(spec), inside)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rule, row, out = self.rule, self.i.payload, self.o.payload.controls
        m.d.comb += [self.o.valid.eq(self.i.valid), self.i.ready.eq(self.o.ready)]
        m.d.comb += self.o.payload.x.eq(row.x)
        m.d.comb += [out[name].eq(row[name]) for name, _ in out.shape()]
        passes = self.i.valid & self.i.ready
        if self.frame_length > 1:
            with m.If(passes):
                passes &= count_round(m, self.in_frame, self.frame_length)

        if self.outputs.classes < 1 << self.outputs.class_bits:
            learn = named(row.learn & (row.target < self.outputs.classes), "learn")
            m.d.comb += out.learn.eq(learn)

        if rule.batch > 1:
            in_batch = Signal(range(rule.batch))
            is_full = out.learn & (in_batch == rule.batch - 1)
            m.d.comb += out.last.eq(named(row.last | is_full, "ends_batch"))
            with m.If(passes):
                m.d.sync += in_batch.eq(Mux(out.last, 0, in_batch + out.learn))

        if most := rule.max_shift:
            halvings = Signal(range(most + 1))
            shift = halvings + row.shift
            m.d.comb += out.shift.eq(named(Mux(shift > most, most, shift), "shift"))
            if rule.decay:
                epochs = Signal(range(rule.decay))
                with m.If(passes & row.last & (halvings != most)):
                    with m.If(count_round(m, epochs, rule.decay)):
                        m.d.sync += halvings.eq(halvings + 1)
        return m
