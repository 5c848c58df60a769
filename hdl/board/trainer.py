"""A core that runs its own epochs."""

from dataclasses import replace

from amaranth import Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from tlu import limits
from tlu.build.parts import PARTS
from tlu.hdl.board.protocol import WORD, State
from tlu.hdl.board.stores import CopyKeeper, InPlaceKeeper, Keeper, RowStore, kept_port, load_port
from tlu.hdl.chain import awake_after
from tlu.hdl.core import Core
from tlu.hdl.counters import add_counter
from tlu.settings import CoreSettings

ROWS_IN_FLIGHT = 16


class Trainer(wiring.Component):
    """Trains on up to `capacity` rows in RAM, in order, with no host in the loop.

    ::

        load ─▶ RowStore ─▶ Core ◀─▶ Keeper ◀─▶ kept

    While `run` is low, write the rows through `load` and any start weights through `kept`, and
    set the inputs that `protocol.Order` names. Then raise `run`, and hold all of them. When `state`
    is `CONVERGED` or `AT_LIMIT`, `kept` has the result, and the outputs that `protocol.Outcome`
    names are final. Lowering `run` ends any training and clears those outputs.

    Each epoch is a pass that learns and a pass that scores. The best weights are those with
    the fewest wrong rows, the latest on a tie. Regression has no wrong rows, so it keeps the last.
    So do tables, whose only weights are the core's: each run goes on from them, unless they are
    written again.
    """

    def __init__(self, settings: CoreSettings, capacity: int) -> None:
        settings.require_separate_rows("a board, which holds rows and not a stream")
        self.settings, self.capacity = settings, capacity
        rows, epochs = range(capacity + 1), range(limits.EPOCHS + 1)
        super().__init__(
            {
                "load": Out(load_port(settings, capacity)),
                "kept": In(kept_port(settings)),
                "rows": In(rows),
                "epoch_limit": In(epochs),
                "stops_early": In(1),
                "keeps_best": In(1),
                "run": In(1),
                "state": Out(range(len(State))),
                "epochs": Out(epochs),
                "kept_epoch": Out(epochs),
                "kept_wrong": Out(rows),
                **dict.fromkeys(("mistakes", "updates", "saturations", "cycles"), Out(WORD)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        settings, spec = self.settings, self.settings.spec
        # The core's counters only have to last an epoch.
        most_events = self.capacity * spec.units * (spec.features.size + 2)
        inner = replace(settings, counter_width=most_events.bit_length())
        keeper: Keeper
        if spec.tables:
            core, keeper = Core(inner), InPlaceKeeper(settings)
        else:
            core, keeper = Core(inner.starting_from(None)), CopyKeeper(settings)
        wiring.connect(m, wiring.flipped(self.kept), keeper.kept)
        wiring.connect(m, keeper.w, core.w)

        # These two are reset only as a run ends, so that `kept` can reach the core between runs.
        was_running = Signal()
        m.d.sync += was_running.eq(self.run)
        reset_at_the_end = ResetInserter(was_running & ~self.run)
        m.submodules.core, m.submodules.keeper = reset_at_the_end(core), reset_at_the_end(keeper)
        m.submodules.epochs = ResetInserter(~self.run)(self._run_epochs(core, keeper))
        return m

    def _run_epochs(self, core: Core, keeper: Keeper) -> Module:
        m = Module()
        m.submodules.store = store = RowStore(self.settings, self.capacity)
        wiring.connect(m, wiring.flipped(self.load), store.load)
        keeps_best = Const(0) if self.settings.tables else self.keeps_best

        learning, quiet = Signal(), Signal()
        is_wrong = self._present(m, store, core, learning)
        results_left, wrong = Signal.like(self.rows), Signal.like(self.rows)
        m.d.sync += [results_left.eq(results_left - core.o.valid), wrong.eq(wrong + is_wrong)]
        with m.If(store.start):
            m.d.sync += [results_left.eq(self.rows), wrong.eq(0)]
        pass_is_over = (results_left == 0) & core.idle

        m.d.comb += self.state.eq(Mux(self.run, State.TRAINING, State.IDLE))
        awake = awake_after(m, PARTS[self.settings.part].family.ram_wakes_after)
        with m.FSM():
            with m.State("RESTORE"):
                m.d.comb += [keeper.restore.eq(self.run & awake), store.start.eq(keeper.done)]
                with m.If(keeper.done):
                    m.next = "LEARN"
            with m.State("LEARN"):
                m.d.comb += learning.eq(1)
                with m.If(pass_is_over):
                    m.d.comb += [core.clear.eq(1), store.start.eq(1)]
                    m.d.sync += [self.epochs.eq(self.epochs + 1), quiet.eq(core.updates == 0)]
                    m.next = "SCORE"
            with m.State("SCORE"), m.If(pass_is_over):
                with m.If(~keeps_best | (self.epochs == 1) | (wrong <= self.kept_wrong)):
                    m.d.sync += [self.kept_epoch.eq(self.epochs), self.kept_wrong.eq(wrong)]
                    m.next = "SAVE"
                with m.Else():
                    m.next = "DECIDE"
            with m.State("SAVE"):
                m.d.comb += keeper.save.eq(1)
                with m.If(keeper.done):
                    m.next = "DECIDE"
            with m.State("DECIDE"):
                with m.If(quiet & self.stops_early):
                    m.d.comb += self.state.eq(State.CONVERGED)
                with m.Elif(self.epochs >= self.epoch_limit):
                    m.d.comb += self.state.eq(State.AT_LIMIT)
                with m.Else():
                    m.d.comb += store.start.eq(1)
                    m.next = "LEARN"

        totals = {
            "mistakes": learning & is_wrong,
            "updates": Mux(core.clear, core.updates, 0),
            "saturations": Mux(core.clear, core.saturations, 0),
            "cycles": learning,
        }
        for name, events in totals.items():
            add_counter(m, f"total_{name}", events, getattr(self, name))
        return m

    def _present(self, m: Module, store: RowStore, core: Core, learning: Value) -> Value:
        """Feed the core from the store. Returns a pulse for each result that is not its target."""
        row, stored = core.i.payload, store.o.payload
        m.d.comb += [
            store.count.eq(self.rows),
            row.x.eq(stored.x),
            row.target.eq(stored.target),
            row.learn.eq(learning),
            core.o.ready.eq(1),
        ]
        if "last" in row.shape().members:
            m.d.comb += row.last.eq(learning & store.last)

        if self.settings.spec.regression:
            has_room, is_wrong = Const(1), Const(0)
        else:
            m.submodules.targets = targets = SyncFIFO(width=len(row.target), depth=ROWS_IN_FLIGHT)
            m.d.comb += [
                targets.w_data.eq(row.target),
                targets.w_en.eq(core.i.valid & core.i.ready),
                targets.r_en.eq(core.o.valid),
            ]
            has_room = targets.w_rdy
            is_wrong = core.o.valid & (core.o.payload.decision != targets.r_data)
        m.d.comb += [
            core.i.valid.eq(store.o.valid & has_room),
            store.o.ready.eq(core.i.ready & has_room),
        ]
        return is_wrong
