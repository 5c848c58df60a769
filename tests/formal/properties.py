# amaranth: UnusedElaboratable=no
"""What is claimed of the core.

`engine` and `shell` split it in two, and name enough of its inside for induction to close.
`end_to_end` sees only the ports, and is checked for a stated number of clocks.
"""

from amaranth import Array, Cat, Const, Mux, Signal, signed

from tests.formal.prover import Proof, holds_until_taken, moves
from tests.formal.yardstick import clamped, hebb_score, yardstick
from tlu.hdl import Core, arithmetic, fields
from tlu.hdl.ports import Controls, Row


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
    """An engine with its weights in registers gives each row, in order, the yardstick's nets."""
    proof, dut = Proof(), Core(settings).engine
    registers = dict(proof.add("engine", dut))
    proof.leave_free(dut.i.valid, dut.i.payload, dut.o.ready)
    row = dut.i.payload
    proof.assume(row.controls.target < settings.classes, when=row.controls.learn)
    # A stalled clock changes nothing, so leaving those out loses no behaviour.
    proof.assume(dut.o.ready, when=~proof.reset)
    _claim_a_stall_changes_nothing(proof, Core(settings).engine)

    stages = dut.timing.latency
    queue = Queue(proof, row.as_value(), enters=moves(dut.i), leaves=dut.o.valid, size=stages)
    _claim_rows_keep_their_order(proof, dut, registers, queue)

    answered = Row.of(row.shape()(queue.slots[0]))
    if dut.replay.turn == stages - 1:  # the row is still at hand, so "rule" can do without "order"
        answered = dut.replay.row.at(dut.replay.turn)
        proof.claim("order", _bits(answered) == queue.slots[0], when=dut.o.valid)

    due = yardstick(proof.m, settings, answered, dut.o.valid)
    for net, due_net in zip(dut.o.payload, due.nets, strict=True):
        proof.claim("rule", net == due_net, when=dut.o.valid)
    proof.claim("rule", dut.updated == moves(dut.o) & Cat(due.moves).any())
    proof.claim("weights", Cat(fields.leaves(dut.weights)) == Cat(due.weights))
    return proof


def _claim_a_stall_changes_nothing(proof, twin):
    registers = proof.add("twin", twin)
    proof.leave_free(twin.i.valid, twin.i.payload, twin.o.ready)
    # These feed only the saturation counter and the weight port.
    state = Cat(r for name, r in registers if not name.startswith(("flagged", "read", "since")))
    proof.claim("stall", state == proof.past(state), when=proof.past(~twin.o.ready))
    proof.claim("stall", ~twin.i.ready & ~twin.updated, when=~twin.o.ready)
    proof.claim("stall", dict(registers)["since_request"] == 0)


def _claim_rows_keep_their_order(proof, dut, registers, queue):
    """The stages that a replay passes through are a ring, and a replay turns it exactly once."""
    replay, classes = dut.replay, dut.spec.outputs.classes
    stages = replay.turn + 1
    commits_apart = stages < dut.timing.latency
    rows = [replay.row.at(k) for k in range(stages)]
    ring = [(replay.valid.at(k), _bits(row)) for k, row in enumerate(rows)]
    turned = Signal(range(stages))
    proof.m.d.sync += turned.eq(Mux(dut.i.ready | (turned == stages - 1), 0, turned + 1))
    for steps in range(stages):
        places = [ring[(steps - 1 - age) % stages] for age in range(stages)]
        committing = [(dut.o.valid, None)] * commits_apart
        queue.claim_is("order", committing + places, when=turned == steps)
    proof.claim("order", turned < stages)
    if stages == dut.timing.latency > 1:
        clocks_left = Mux(replay.active, stages - turned, 0).as_unsigned()
        proof.claim("order", registers["replay_left"] == (1 << clocks_left[:5]) - 1)
        proof.claim("order", replay.active, when=turned != 0)
    for (valid, _), row in zip(ring, rows, strict=True):
        proof.claim("order", row.controls.target < classes, when=valid & row.controls.learn)


def _bits(row):
    return Cat(*row.x, row.controls.target, row.controls.learn)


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
    new, outside = arithmetic.saturate(weight + step, held.width)
    stored, flagged = Signal.like(weight), Signal()
    proof.m.d.comb += flagged.eq(outside)
    proof.m.d.sync += stored.eq(new)
    proof.claim("no wrap", stored == proof.past(clamped(weight + step, held)))
    proof.claim("flagged", flagged == (new != weight + step))
    return proof


def end_to_end(settings):
    """Any row that the solver cares to watch gets the one-clock rule's result, in its turn."""
    proof, core, _ = _core(settings)
    if settings.build.weights_in_ram:
        # Two rows take so many clocks that the solver cannot also try every reset and every pause.
        proof.assume(~proof.reset & core.i.valid)
    m, enters, leaves = proof.m, moves(core.i), moves(core.o)
    controls = fields.unpack(core.i.payload)
    rule = yardstick(m, settings, Row(controls.pop("x"), Controls(**controls)), enters)
    watch, watching, inside, ahead = Signal(), Signal(), Signal(5), Signal(5)
    learned, follows_update = Signal(), Signal()
    m.d.sync += learned.eq(learned | enters & Cat(rule.moves).any())
    due = Signal.like(core.o.payload)
    proof.leave_free(watch)
    m.d.sync += inside.eq(inside + enters - leaves)
    with m.If(~watching):
        m.d.sync += [watching.eq(watch & enters), ahead.eq(inside - leaves)]
        m.d.sync += follows_update.eq(learned)
        m.d.sync += [due.decision.eq(rule.decision), *fields.assign(list(due.net), rule.nets)]
        if settings.floor is not None:
            score = hebb_score(rule.nets)
            m.d.sync += [due.score.eq(score), due.unknown.eq(score < int(settings.floor))]
    with m.Elif(leaves):
        m.d.sync += [watching.eq(ahead != 0), ahead.eq(ahead - 1)]
    proof.claim("rule", core.o.payload == due, when=watching & (ahead == 0) & core.o.valid)
    proof.claim("none repeated", inside != 0, when=core.o.valid)
    longest = core.timing.latency + core.timing.slowest
    proof.claim("none lost", proof.streak((inside != 0) & ~core.o.valid) < longest)

    if settings.build.weights_in_ram:
        # The bound must reach a row that was dropped, and summed again under new weights.
        proof.covers = {
            "a result after an update": watching & (ahead == 0) & leaves & follows_update
        }
        return proof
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
    return proof, core, dict(registers)
