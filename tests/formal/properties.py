"""What is claimed of the core.

`engine` and `shell` split it in two, and name enough of its inside for induction to close.
`end_to_end` sees only the ports, and is checked for a stated number of clocks.
"""

from unittest import mock

from amaranth import Array, Cat, Const, Mux, Signal, signed

from tests.formal.prover import Proof, holds_until_taken, moves
from tests.formal.rule import OneClockRule, clamped
from tlu.hdl import Core, fields, parallel, timing, weights
from tlu.hdl.pipeline import Pipeline


class Queue:
    """The payloads that went in and have not come out, oldest first."""

    def __init__(self, proof, payload, *, enters, leaves, size):
        m = proof.m
        self.proof, self.length = proof, Signal(range(size + 2))
        self.slots = [Signal.like(payload) for _ in range(size)]
        m.d.sync += self.length.eq(self.length + enters - leaves)
        for k, (slot, behind) in enumerate(
            zip(self.slots, [*self.slots[1:], payload], strict=True)
        ):
            with m.If(self.length - leaves == k):
                m.d.sync += slot.eq(payload)
            with m.Elif(leaves):
                m.d.sync += slot.eq(behind)

    def claim_is(self, name, places, *, when=1):
        """The valid ones among `places`, which are (valid, payload or None), are the queue."""
        ahead = Const(0)
        for valid, payload in places:
            if payload is not None:
                self.proof.claim(name, Array(self.slots)[ahead] == Cat(payload), when=valid & when)
            ahead += valid
        self.proof.claim(name, self.length == ahead, when=when)


def engine(settings):
    """The pipelined engine answers each row once, in order, as the one-clock rule does."""
    proof = Proof()
    dut, pipelines = parallel.ParallelEngine(settings), []

    def recorded(*arguments, **keywords):
        pipelines.append(Pipeline(*arguments, **keywords))
        return pipelines[-1]

    with mock.patch.object(parallel, "Pipeline", recorded):
        proof.add("engine", dut)
    proof.leave_free(dut.i.valid, dut.i.payload, dut.o.ready)
    proof.assume(dut.i.payload.target < settings.classes, when=dut.i.payload.learn)
    # A stalled clock changes nothing, so leaving those out loses no behaviour.
    proof.assume(dut.o.ready, when=~proof.reset)
    _claim_a_stall_changes_nothing(proof, parallel.ParallelEngine(settings))

    row = dut.i.payload
    queue = Queue(
        proof, row.as_value(), enters=moves(dut.i), leaves=dut.o.valid, size=settings.build.depth
    )
    _claim_rows_keep_their_order(proof, dut, pipelines[0], queue)

    rule = OneClockRule(proof.m, settings, row.shape()(queue.slots[0]), dut.o.valid)
    for net, due in zip(dut.o.payload, rule.nets, strict=True):
        proof.claim("rule", net == due, when=dut.o.valid)
    proof.claim("rule", dut.updated == moves(dut.o) & Cat(rule.moves).any())
    proof.claim("weights", Cat(fields.leaves(dut.weights)) == Cat(rule.weights))
    return proof


def _claim_a_stall_changes_nothing(proof, twin):
    registers = proof.add("twin", twin)
    proof.leave_free(twin.i.valid, twin.i.payload, twin.o.ready)
    # These feed only the saturation counter and the weight port.
    state = Cat(r for name, r in registers.items() if not name.startswith(("flagged", "read")))
    proof.claim("stall", state == proof.past(state), when=proof.past(~twin.o.ready))
    proof.claim("stall", ~twin.i.ready & ~twin.updated, when=~twin.o.ready)
    proof.claim("stall", ~registers["writing"])


def _claim_rows_keep_their_order(proof, dut, p, queue):
    """The stages that a replay passes through are a ring, and a replay turns it exactly once."""
    settings = dut.settings
    commits_apart = settings.build.depth > 1 and not settings.looks_ahead
    stages = settings.build.depth - commits_apart
    ring = [(p.at("valid", k), Cat(fields.leaves(p.at("row", k)))) for k in range(stages)]
    turned = Signal(range(stages))
    proof.m.d.sync += turned.eq(Mux(dut.i.ready | (turned == stages - 1), 0, turned + 1))
    for steps in range(stages):
        places = [ring[(steps - 1 - age) % stages] for age in range(stages)]
        committing = [(dut.o.valid, None)] * commits_apart
        queue.claim_is("order", committing + places, when=turned == steps)
    proof.claim("order", turned < stages)
    for k in range(stages):
        row = dut.i.payload.shape()(ring[k][1])
        proof.claim("order", row.target < settings.classes, when=ring[k][0] & row.learn)


def shell(settings):
    """Rows reach the engine, and its nets the output, with none lost, repeated or changed."""
    proof, core, registers = _core(settings)
    inner, row, result = core.engine, core.i.payload, core.o.payload
    proof.claim("entrance", moves(core.i) == moves(inner.i))
    proof.claim("entrance", inner.i.payload.as_value() == row.as_value())
    proof.claim("reset", ~core.i.ready, when=proof.reset)

    nets = inner.o.payload.as_value()
    queue = Queue(proof, nets, enters=moves(inner.o), leaves=moves(core.o), size=3)
    front, spare = registers["skid.o__valid"], ~registers["skid.spare_empty"]
    places = [(core.o.valid, result.net[0]), (front, registers["skid.front_0"])]
    queue.claim_is("exit", [*places, (spare, registers["skid.spare_0"])])
    proof.claim("exit", front, when=spare)
    proof.claim("exit", result.decision == (result.net[0] > 0), when=core.o.valid)
    proof.claim("hold", holds_until_taken(proof, core.o.valid, core.o.ready, result))

    proof.leave_free(core.clear)
    for counter in (core.updates, core.saturations):
        proof.claim("counters", counter >= proof.past(counter), when=proof.past(~core.clear))
    return proof


def weight_update(settings):
    """At any width, a weight plus a step saturates and says so, and never wraps."""
    proof, held = Proof(), settings.weight_format
    weight, step = Signal(signed(held.width)), Signal(signed(2 * held.width))
    proof.leave_free(weight, step)
    new, stored = weights.settle(settings, weight + step, Const(1)), Signal.like(weight)
    proof.m.d.sync += stored.eq(new.weight)
    proof.claim("no wrap", stored == proof.past(clamped(weight + step, held)))
    proof.claim("flagged", new.saturated == (new.weight != weight + step))
    return proof


def end_to_end(settings):
    """Any row that the solver cares to watch gets the one-clock rule's result, in its turn."""
    proof, core, _ = _core(settings)
    m, enters, leaves = proof.m, moves(core.i), moves(core.o)
    rule = OneClockRule(m, settings, core.i.payload, enters)
    watch, watching, inside, ahead = Signal(), Signal(), Signal(5), Signal(5)
    due = Signal.like(core.o.payload)
    proof.leave_free(watch)
    m.d.sync += inside.eq(inside + enters - leaves)
    with m.If(~watching):
        m.d.sync += [watching.eq(watch & enters), ahead.eq(inside - leaves)]
        m.d.sync += [due.decision.eq(rule.decision), *fields.assign(list(due.net), rule.nets)]
    with m.Elif(leaves):
        m.d.sync += [watching.eq(ahead != 0), ahead.eq(ahead - 1)]
    proof.claim("rule", core.o.payload == due, when=watching & (ahead == 0) & core.o.valid)
    proof.claim("none repeated", inside != 0, when=core.o.valid)
    longest = timing.latency(settings) + timing.cycles_per_row(settings, updating=True)
    proof.claim("none lost", proof.streak((inside != 0) & ~core.o.valid) < longest)

    replaying = core.engine.o.ready & ~core.engine.i.ready
    proof.covers = {
        "replay": replaying & (inside > 1) & core.o.valid & ~core.o.ready,
        "a stalled engine": ~core.engine.o.ready,
        "saturation": core.saturations != 0,
        "a watched result": watching & (ahead == 0) & leaves & (due.net[0] != 0),
    }
    return proof


def _core(settings):
    proof, core = Proof(), Core(settings)
    registers = proof.add("core", core)
    proof.leave_free(core.i.valid, core.i.payload, core.o.ready)
    return proof, core, registers
