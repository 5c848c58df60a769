"""Breaks the core's gates one at a time, to see whether the netlist bench notices.

Run it with `python -m tests.mutation`. All the mutants share one netlist, in which a
port picks the fault. A mutant that passes must be proved equivalent to the core, or be listed in
`EXPLAINED`, or the run fails.
"""

import json
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import click
from amaranth import Cat, ClockSignal, Fragment, Instance, Module, Mux, ResetSignal, Signal
from amaranth.back import rtlil
from amaranth.lib.wiring import In

from tests.cocotb_runner import run_bench
from tests.netlist.bench import script_for
from tlu.fpga import tools
from tlu.hdl import timing
from tlu.hdl.verilog import flat_core, to_verilog
from tlu.settings import CoreSettings
from tlu.spec.formats import Format
from tlu.spec.stages import Comparison, Tables

SMALL = {
    "input_format": Format(4, 1),
    "weight_format": Format(5, 2),
    "rate": Fraction(1, 4),
    "counter_width": 3,
}
WIRING = [(0, 0, 0, -1), (1, 1, 0, 2), (0, -1, 1, 0), (1, 0, 1, 1)]
CORES = {
    "parallel": CoreSettings(inputs=2, logic_multipliers=True, **SMALL),
    "folded": CoreSettings(inputs=3, lanes=1, init=((5, -6, 9, -1),), **SMALL),
    "tables": CoreSettings(
        inputs=2, tables=Tables(1, tuple(map(Comparison._make, WIRING))), lanes=1, **SMALL
    ),
}
CORES["hebb"] = replace(
    CORES["tables"], rule="hebb", classes=1, rate=1, weight_format=Format(4, 0), floor=9
)
PROVERS = {True: "dc2; pdr -T 10", False: "dprove -r -b -j -T 20"}
"""ABC's commands for a `miter` with shared state, and without."""

UNREAD_CONTROL = "the queue's copy of `learn` or `target`, in a chunk whose copy is never read"
QUEUE = r"rows_memory(\[\d+\]|_read_data)"
EXPLAINED = {
    "folded": {
        rf"{QUEUE}\[[45]\]": UNREAD_CONTROL,
        r"excess_0\[10\]": "the top bit is inverted for each of four tiles, which cancels",
        r"position_s\d_ends_group\[0\]": "with one group, the last tile's values win anyway",
        r"(updating_rows_memory_read_data\S+ ?){4}": "its enable: no stall finds an update there",
    },
    "tables": {
        rf"{QUEUE}\[[12]\]": UNREAD_CONTROL,
        r"move_0_moves\[0\]": "with one unit, every update moves that unit",
        r"threshold_units_controls_s3_\S+": "only a row's first chunk stalls, so it may load again",
    },
}
EXPLAINED["hebb"] = EXPLAINED["tables"]
"""Mutants that ABC runs out of time on, by the registers that they feed. Each is harmless.

Unlike the gates' numbers, those names outlast a change to the core.
"""


@click.command()
@click.argument("engines", nargs=-1, type=click.Choice(list(CORES)))
@click.option("--mutants", default=100)
@click.option("--seed", default=1)
def main(engines, mutants, seed):
    unexplained = []
    for engine in engines or CORES:
        print(engine, end=": ", flush=True)
        with tempfile.TemporaryDirectory(prefix="tlu-") as scratch:
            survivors = examine(CORES[engine], mutants, seed, Path(scratch))
            netlist = json.loads(Path(scratch, "gates.json").read_text())["modules"]["tlu_core"]
        for fault in survivors:
            fed = registers_fed_by(fault.split(" -cell ")[1].split()[0], netlist)
            known = EXPLAINED.get(engine, {})
            reasons = [why for pattern, why in known.items() if re.fullmatch(pattern, fed)]
            print(f"{reasons[0] if reasons else 'unexplained'}: {fault}, which feeds {fed}")
            if not reasons:
                unexplained.append(fault)
    sys.exit(bool(unexplained))


def registers_fed_by(gate, netlist):
    """The names of the flip-flops and outputs that a gate reaches within one clock."""

    def bits(cell, direction):
        ports = (port for port, flow in cell["port_directions"].items() if flow == direction)
        return {bit for port in ports for bit in cell["connections"][port]}

    ports = {bit for port in netlist["ports"].values() for bit in port["bits"]}
    ends, waiting = set(), [netlist["cells"][gate]]
    while waiting:
        cell = waiting.pop()
        (bit,) = bits(cell, "output")
        if "DFF" in cell["type"] or bit in ports:
            ends.add(bit)
        if "DFF" not in cell["type"]:
            waiting += [other for other in netlist["cells"].values() if bit in bits(other, "input")]
    named = [(name, net["bits"]) for name, net in netlist["netnames"].items() if name[0] != "_"]
    names = (
        min((f"{n}[{b.index(end)}]" for n, b in named if end in b), default="?") for end in ends
    )
    return " ".join(sorted(names))


def examine(settings, count, seed, folder):
    """Prints the tally, and returns the mutants that are neither caught nor equivalent."""
    faults = choose_faults(settings, count, seed, folder)
    caught, left = {}, faults

    def not_caught(rows):
        verdicts = simulate(settings, left, rows, folder)
        caught.update({fault: problem for fault, problem in verdicts.items() if problem})
        return [fault for fault in left if fault not in caught]

    def not_proved(shared_state):
        # A prover that passes a mutant which the bench caught would prove nothing.
        control = next(iter(caught))
        proved = proved_equivalent(settings, [control, *left], shared_state, folder)
        assert control not in proved
        return [fault for fault in left if fault not in proved]

    # The cheapest first: most mutants need neither a long run nor a proof.
    left = not_caught(rows=150)
    left = not_caught(rows=1000)
    left = not_proved(shared_state=True)
    left = not_proved(shared_state=False)
    left = not_caught(rows=30_000 // timing.cycles_per_row(settings, updating=False))

    print(
        f"{len(faults)} mutants, {len(caught)} caught, "
        f"{len(faults) - len(caught) - len(left)} proved equivalent, {len(left)} left"
    )
    for problem, times in Counter(caught.values()).most_common():
        print(f"{times:6}  {problem}")
    return left


def yosys(folder, *commands):
    (folder / "script.ys").write_text("\n".join(commands))
    tools.run("yosys", "-q", "-s", "script.ys", folder=folder)


def choose_faults(settings, count, seed, folder):
    """Synthesizes `gates.il`, and returns a `mutate` command for each fault."""
    (folder / "core.v").write_text(to_verilog(flat_core(settings)))
    yosys(
        folder,
        "read_verilog core.v; synth -flatten -top tlu_core",
        # `mutate` parts a flip-flop from its start value, so all start at 0, set again afterwards.
        "zinit -all; dffunmap; simplemap; setattr -unset init; opt_clean; rename -enumerate",
        "select -write flops.txt t:$_DFF_P_",
        "write_rtlil gates.il; write_json gates.json",
        f"mutate -list {2 * count} -seed {seed} -o faults.txt",
    )
    listed = [line.split(" -src ")[0] for line in (folder / "faults.txt").read_text().splitlines()]
    # Neither the simulation nor the proof models a flip-flop with a clock of its own.
    return [fault for fault in listed if " -port C " not in fault][:count]


def simulate(settings, faults, rows, folder):
    """What the bench finds wrong with each mutant, or None."""
    if not faults:
        return {}
    width = len(faults).bit_length()
    switched = (f"{fault} -ctrl mutant {width} {k}" for k, fault in enumerate(faults, 1))
    yosys(
        folder,
        "read_rtlil gates.il",
        *switched,
        "zinit -all; splitnets; opt_clean -purge; write_verilog all.v",
    )
    # The core itself runs now and then, to show that no mutant fails on another's leftovers.
    numbers = range(1, len(faults) + 1)
    order = [k for start in numbers[::50] for k in (*numbers[start - 1 : start + 49], 0)]
    run_bench(
        (folder / "all.v").read_text(),
        "tests.netlist.bench",
        folder,
        top="tlu_core",
        test="each_mutant_in_turn",
        script=script_for(settings, rows),
        mutants=order,
        verdicts=folder / "verdicts.json",
    )
    verdicts = json.loads((folder / "verdicts.json").read_text())
    assert verdicts["0"] is None, f"the core itself fails: {verdicts['0']}"
    return {fault: verdicts[str(k)] for k, fault in enumerate(faults, 1)}


def proved_equivalent(settings, faults, shared_state, folder):
    """The mutants for which ABC proves that no inputs, ever, tell them from the core."""
    flops = [line.split("/")[1] for line in (folder / "flops.txt").read_text().splitlines()]
    (folder / "miter.il").write_text(miter(settings, flops, shared_state))
    commands, proofs = [], []
    for k, fault in enumerate(faults):
        (folder / f"{k}.status").unlink(missing_ok=True)
        commands += [
            *("design -reset; read_rtlil gates.il; copy tlu_core original", fault),
            "expose -evert -sep _ t:$_DFF_P_; read_rtlil miter.il; hierarchy -top top; proc",
            f"flatten; simplemap; dffunmap; aigmap; opt_clean; write_aiger -zinit {k}.aig",
        ]
        proofs.append(f"read {k}.aig; {PROVERS[shared_state]}; write_status {k}.status")
    # YoWASP has ABC only inside Yosys, which starts it only if there is some logic to give it.
    proofs = ["write_blif bait.blif", *proofs, "read bait.blif; strash; map", ""]
    (folder / "proofs.abc").write_text("\n".join(proofs))
    (folder / "bait.v").write_text("module bait(input a, b, output y); assign y = a & b; endmodule")
    commands.append("design -reset; read_verilog bait.v; simplemap; abc -script proofs.abc")
    yosys(folder, *commands)
    statuses = {fault: (folder / f"{k}.status").read_text() for k, fault in enumerate(faults)}
    return [fault for fault, status in statuses.items() if status.startswith("snl_UNSAT")]


def miter(settings, flops, shared_state):
    """Two cores side by side, and an output that is high when a user could see them differ.

    With `shared_state` it is also high when their next states differ. That asks more of a mutant,
    but is far easier to prove, as there is only one state to explore.
    """
    m, core = Module(), flat_core(settings)
    Fragment.get(core, None)  # only its ports are wanted, but Amaranth warns of an unused design
    members = core.signature.members
    free = {
        name: Signal(port.shape, name=name) for name, port in members.items() if port.flow == In
    }

    # The weight port's user must hold a request until it is answered.
    inputs, waiting = dict(free), Signal()
    for name in (name for name in free if name.startswith("w_")):
        held = Signal.like(free[name])
        inputs[name] = Mux(waiting, held, free[name])
        m.d.sync += held.eq(inputs[name])

    views, state = [], None
    for module in ("original", "tlu_core"):
        out = {name: Signal(port.shape) for name, port in members.items() if name not in free}
        following = Signal(len(flops))
        if state is None or not shared_state:
            state = Signal(len(flops), reset_less=True)
            m.d.sync += state.eq(following)
        m.submodules += Instance(
            module,
            *(("i", f"{flop}_Q", bit) for flop, bit in zip(flops, state, strict=True)),
            *(("o", f"{flop}_D", bit) for flop, bit in zip(flops, following, strict=True)),
            *(("i", "clk", ClockSignal()), ("i", "rst", ResetSignal())),
            *(("i", *port) for port in inputs.items()),
            *(("o", *port) for port in out.items()),
        )
        out["w_value"] = Mux(out["w_ready"] & ~inputs["w_write"], out["w_value"], 0)
        for name in out.keys() & {"o_net", "o_class", "o_score", "o_unknown"}:
            out[name] = Mux(out["o_valid"], out[name], 0)
        views.append(Cat(*out.values(), following if shared_state else []))
    differs = Signal()
    m.d.sync += waiting.eq(inputs["w_valid"] & ~out["w_ready"])
    m.d.comb += differs.eq(views[0] != views[1])
    return rtlil.convert(m, ports=[*free.values(), differs], emit_src=False)


if __name__ == "__main__":
    main()
