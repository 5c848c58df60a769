# amaranth: UnusedElaboratable=no
"""The frozen core: the learning core's stages, an engine with constant weights, and a decision."""

from amaranth import Module
from amaranth.lib import data

from tlu.build.parts import power_up_clocks
from tlu.errors import InputError
from tlu.hdl import ports
from tlu.hdl.chain import Block, Chain, SkidBuffer
from tlu.hdl.frozen.adders import AdderEngine
from tlu.hdl.frozen.decisions import BestSoFar, FromNets, FromScores, Gather
from tlu.hdl.frozen.roms import SerialProducts, SerialTables, TableRoms
from tlu.hdl.frozen.scores import FrozenEngine, Scores, scores_of
from tlu.hdl.stages import stages_of
from tlu.settings import CoreSettings


class FrozenCore(Chain):
    """Classifies rows with the start weights of `CoreSettings(frozen=True)`, and learns nothing.

    ::

        i ─▶ stages ─▶ engine ─▶ decision ─▶ [SkidBuffer] ─▶ o

    i
        Rows: `x`. `i.ready` is low in reset.
    o
        A result per row, in order: the `decision`, and each unit's `net` with `show_nets`. In
        regression, the nets alone. `timing` gives the latency and the clocks per row.
    """

    def __init__(self, settings: CoreSettings) -> None:
        if not settings.frozen:
            raise InputError("a FrozenCore needs settings with frozen=True")
        self.settings = settings
        spec, build = settings.spec, settings.build
        result = _result_layout(settings)
        scores = scores_of(spec, settings.start_weights, show_nets="net" in result.members)

        self.parts = dict(stages_of(spec, build))
        rows = ports.inner_row(ports.array_of(spec.inputs), ports.controls_layout(spec))
        for stage in self.parts.values():
            rows = stage.o.p.shape()
        self.parts["engine"] = self.engine = self._engine(scores, rows)
        self.parts |= self._deciding(scores, result)

        super().__init__(data.StructLayout({"x": ports.array_of(spec.inputs)}), result)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        wait = power_up_clocks(self.settings.build, self.settings.part)
        running = self.join(m, power_up_clocks=wait)
        first, *_ = self.parts.values()
        # The stages can also carry a row's target and so on. Unread, they are not built.
        m.d.comb += [
            first.i.payload.x.eq(self.i.payload.x),
            first.i.valid.eq(self.i.valid),
            self.i.ready.eq(first.i.ready & running),
        ]
        return m

    def _engine(self, scores: Scores, rows: data.StructLayout) -> FrozenEngine:
        build = self.settings.build
        if build.engine == "adders":
            return AdderEngine(scores, rows)
        if build.engine == "table_roms":
            return TableRoms(scores, rows, build.tiling)
        return SerialTables(scores, rows) if scores.spec.tables else SerialProducts(scores, rows)

    def _deciding(self, scores: Scores, result: data.StructLayout) -> dict[str, Block]:
        serial = self.settings.build.engine == "serial"
        if serial and scores.meaning == "leads":
            return {"decision": BestSoFar(scores, result)}
        decision: Block
        if scores.meaning == "nets":
            decision = FromNets(scores, result, self.settings.start_floor, one_at_a_time=serial)
        else:
            decision = FromScores(scores, result)
        if serial:
            return {"gather": Gather(scores), "decision": decision}
        # The buffer keeps `o.ready` off the enable of every register in the pipeline.
        return {"decision": decision, "skid": SkidBuffer(result)}


def _result_layout(settings: CoreSettings) -> data.StructLayout:
    members = dict(ports.result_layout(settings.spec).members)
    if settings.spec.regression:
        del members["decision"]
    elif not settings.show_nets:
        del members["net"]
    return data.StructLayout(members)
