"""A cocotb bench that holds every port of a netlist to the golden model and to `Core`'s docstring.

It serves a core with one unit, no batches and no lookahead. It counts a pipelined core's clocks
exactly. With the weights in RAM it can only bound them, so a mutant's must also equal the core's.
"""

import itertools
import json
import random
from dataclasses import replace

import cocotb
from cocotb.triggers import Timer

from tests.cocotb_runner import arguments
from tests.netlist.monitor import Monitor
from tlu.golden_model import GoldenModel
from tlu.golden_model.classes import rejection
from tlu.hdl import ports, timing
from tlu.sim.simulator import IDLE, STALL
from tlu.verify.bench import packed
from tlu.verify.script import Fault
from tlu.verify.stimulus import write_script

HANDSHAKE = ("rst", "i_valid", "i_ready", "o_valid", "o_ready")
COUNTERS = ("updates", "saturations")
OTHERS = ("o_class", "o_net", *COUNTERS, "idle", "clear", "w_ready", "w_value")
INPUTS = ("clk", "i_x", "i_target", "i_learn", "w_valid", "w_write", "w_unit", "w_index", "w_data")
PATIENCE = 250
LONGEST_GAP = 24
LONGEST_UPDATE = 32


def script_for(settings, rows):
    """Its counters are wide, so that the bench knows by how much the core's own overflow."""
    return write_script(replace(settings, counter_width=32), rows=rows, seed=0)


@cocotb.test()
async def the_netlist_is_the_core(dut):
    await Session(dut, arguments()["script"]).run()


@cocotb.test()
async def each_mutant_in_turn(dut):
    """Writes what went wrong with each, or None. Mutant 0 is the core itself."""
    given, verdicts, timeline = arguments(), {}, []
    for mutant in [0, *given["mutants"]]:
        # A table's update outlasts a reset, so let the true core finish what a mutant left.
        dut.mutant.value, dut.rst.value = 0, 1
        for level in [0, 1] * LONGEST_UPDATE:
            dut.clk.value = level
            await Timer(5, "ns")
        dut.mutant.value = mutant
        try:
            await Session(dut, given["script"], timeline).run()
            verdicts.setdefault(mutant, None)
        except Fault as fault:
            verdicts[mutant] = fault.problem
    given["verdicts"].write_text(json.dumps(verdicts))


class Session:
    def __init__(self, dut, script, timeline=None):
        """The first session fills in `timeline`, and later ones must keep to it."""
        self.timeline, self.in_ram = timeline, script.settings.build.weights_in_ram
        self.dut, self.script, self.settings = dut, script, script.settings
        self.monitor, self.rng = Monitor(script), random.Random(0)
        self.pauses = itertools.cycle(script.pauses.tolist())
        self.x = packed(script.rows.x, script.input_bits).values
        self.full_rate = self.clearing = self.wary = self.sparse = False
        self.ports = {name: dut[name] for name in (*HANDSHAKE, *OTHERS, *INPUTS)}
        self.rejection = rejection(self.settings, script.expected.nets)
        self.owed, self.driven, self.seen = {}, {}, {}
        self.most = (1 << len(dut.updates)) - 1

    async def run(self):
        settled, intact, left = False, False, self.settings.start_weights[0]
        for number, episode in enumerate(self.script.episodes):
            # Written weights need no reset, and without one the counters get to overflow.
            if episode.preset is None or number % 16 == 0 or not settled:
                await self.reset(during_a_write=number % 2)
                intact &= not number % 2
            # Tables survive a reset, and so does whatever it cut short.
            start = left if self.settings.tables else self.settings.start_weights[0]
            self.wary, self.sparse = number % 5 == 1, self.in_ram and number % 4 == 0
            self.full_rate, self.clearing = number % 4 == 2, number % 13 in (1, 2, 3)
            if episode.preset is not None:
                await self.write_weights(episode.preset[0].tolist())
            elif self.settings.tables and not intact:
                await self.write_weights(start)
            elif number % 2:
                await self.read_weights(start)
            await self.stream(episode)
            if settled := number % (4 if episode.preset is None else 16) != 3:
                await self.read_weights(episode.weights[0].tolist())
                self.check_counters(episode.counters)
                if number % 8 == 1:
                    await self.scribble()
            intact, left = settled and number % 8 != 1, episode.weights[0].tolist()

    async def tick(self, *, stop=0, **inputs):
        """One clock, offering rows up to `stop`. Returns the ports just before its edge."""
        dut, monitor = self.dut, self.monitor
        pause = 0 if self.full_rate else next(self.pauses)
        if self.wary and not self.full_rate and not self.seen["o_valid"]:
            pause |= STALL  # a receiver may wait for `valid`, so `valid` must not wait for it
        offers = monitor.sent < stop and not pause & IDLE
        row = monitor.sent if offers else self.rng.randrange(len(self.x))
        driven = dict.fromkeys(INPUTS, 0)
        driven |= {"rst": 0, "i_valid": offers, "o_ready": not pause & STALL, "i_x": self.x[row]}
        driven["i_target"] = self.script.rows.target[row, 0]
        driven["i_learn"] = self.script.schedule["learn"][row]
        driven["clear"] = self.clearing and self.rng.random() < 0.3
        for name, value in (driven | inputs).items():
            if self.driven.get(name) != value:  # a write costs more than the simulation does
                self.ports[name].value = self.driven[name] = int(value)
        await Timer(5, "ns")
        bits = {name: str(self.ports[name].value).lower() for name in HANDSHAKE + OTHERS}
        for name, due in self.rejection.items() if bits["o_valid"] == "1" else ():
            if "rst" not in inputs and monitor.received < len(due):
                self.require(
                    dut[f"o_{name}"].value == due[monitor.received].item(), f"wrong {name}"
                )
        dut.clk.value = self.driven["clk"] = 1
        await Timer(5, "ns")

        was_empty = monitor.sent == monitor.received
        seen = {name: int(b, 2) if b.isdigit() else None for name, b in bits.items()}
        result = ("x" if seen[name] is None else f"{seen[name]:x}" for name in OTHERS[:2])
        monitor.see(" ".join(["".join(bits[name] for name in HANDSHAKE), *result]))
        if not seen["rst"]:
            still_updating = self.in_ram and not seen["idle"]
            self.require(seen["idle"] == was_empty or still_updating, "wrong idle")
            self.require(not seen["w_ready"] or "w_valid" in inputs, "w_ready with no access")
            self.require(not (seen["i_ready"] and "w_valid" in inputs), "i_ready in an access")
            self.follow_counters(seen)
        if self.in_ram and self.timeline is not None:
            self.follow_timeline(seen)
        self.seen = seen
        return seen

    def follow_timeline(self, seen):
        names = ("i_ready", "o_valid", "idle", "w_ready", *COUNTERS)
        now = None if self.monitor.clocks == 1 else [seen[name] for name in names]
        if len(self.timeline) < self.monitor.clocks:
            self.timeline.append(now)
        self.require(self.timeline[self.monitor.clocks - 1] == now, "not the core's timing")

    def follow_counters(self, seen):
        if self.seen and not (self.seen["clear"] or self.seen["rst"]):
            for name in COUNTERS:
                self.require(seen[name] >= self.seen[name], f"{name} went down")
        if seen["clear"]:  # a full counter has lost count, and is not checked until the next reset
            counting = [name for name in self.owed if seen[name] < self.most]
            self.owed = {name: self.owed[name] - seen[name] for name in counting}

    def require(self, holds, problem):
        if not holds:
            raise self.monitor.fault(problem)

    async def reset(self, *, during_a_write):
        write = {"w_valid": 1, "w_write": 1, "w_data": 5} if during_a_write else {}
        for _ in range(self.rng.randrange(3) * during_a_write):
            await self.tick(**write)
        await self.tick(rst=1, i_valid=1, **write)
        self.owed = dict.fromkeys(COUNTERS, 0)  # events so far, less those that were cleared

    async def stream(self, episode):
        monitor, waited, began = self.monitor, 0, None
        while (monitor.received if self.full_rate else monitor.sent) < episode.stop:
            sent = monitor.sent
            await self.tick(stop=episode.stop)
            waited = waited + 1 if monitor.sent == sent else 0
            if monitor.sent > sent == episode.start:
                began = monitor.clocks
            self.require(waited < PATIENCE, "hangs")
            if self.sparse and monitor.sent > sent:
                # The next row then meets an update at any point of its sweep, and not a full queue.
                for _ in range(self.rng.randrange(LONGEST_GAP)):
                    await self.tick()
        if self.full_rate:
            taken, due = monitor.clocks - began, self.clocks_for(episode)
            self.require(taken <= due if self.in_ram else taken == due, "wrong pace")

    def clocks_for(self, episode):
        """From the first row going in to the last result coming out."""
        golden = GoldenModel(self.settings, compiled=False)
        if episode.preset is not None:
            golden.write_weights(episode.preset)
        golden.run(self.script.rows, self.script.schedule[episode.start : episode.stop - 1])
        gaps = episode.stop - episode.start - 1
        slow = gaps if self.in_ram else golden.take_counters().updates
        quick, updating = (timing.cycles_per_row(self.settings, updating=u) for u in (False, True))
        return timing.latency(self.settings) + gaps * quick + slow * (updating - quick)

    async def access(self, unit, index, data=None):
        """A row is on offer all the while, and must wait."""
        width = self.settings.weight_format.width
        request = {"w_valid": 1, "w_unit": unit, "w_index": index, "w_write": data is not None}
        request["w_data"] = (self.rng.getrandbits(width) if data is None else data) % (1 << width)
        idle_for = 0
        for _ in range(PATIENCE):
            seen = await self.tick(i_valid=1, **request)
            if seen["w_ready"]:
                # A folded core may first have to reload its weights.
                in_time = idle_for >= 5 if self.in_ram else idle_for == 2
                self.require(in_time, "w_ready at the wrong time")
                return seen["w_value"]
            idle_for += seen["idle"]
        raise self.monitor.fault("hangs in an access")

    def addresses(self):
        """Every one that the port can name, with those that hold no weight last."""
        indices = 1 << ports.weight_port(self.settings.spec).members["index"].shape
        return itertools.product(range(2), range(indices))

    async def write_weights(self, weights):
        """In any order, since a write that also hits a later address would be written over."""
        writes = list(itertools.zip_longest(self.addresses(), weights, fillvalue=-3))
        for (unit, index), weight in self.rng.sample(writes, len(writes)):
            await self.access(unit, index, weight)

    async def read_weights(self, weights):
        size = 1 << self.settings.weight_format.width
        for (unit, index), weight in itertools.zip_longest(self.addresses(), weights, fillvalue=0):
            self.require(await self.access(unit, index) == weight % size, "wrong weight")

    async def scribble(self):
        width, count = self.settings.weight_format.width, self.settings.spec.weights_per_unit
        weights = [self.rng.getrandbits(width) for _ in range(count)]
        await self.write_weights(weights)
        await self.read_weights(weights)

    def check_counters(self, counters):
        self.owed = {name: n + getattr(counters, name) for name, n in self.owed.items()}
        for name, count in self.owed.items():
            left = 0 if self.seen["clear"] else self.seen[name]
            self.require(left == min(count, self.most), f"wrong {name}")
