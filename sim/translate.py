"""The harness as C++, through Yosys's CXXRTL."""

import re
from pathlib import Path

from amaranth import Cat, Module, Mux, Signal
from amaranth.back import rtlil

from tlu.settings import CoreSettings
from tlu.sim.harness import Harness
from tlu.sim.yosys import builtin_yosys, run_yosys


def runtime_headers() -> Path:
    return Path(builtin_yosys().data_dir(), "include/backends/cxxrtl/runtime")


def to_cxx(settings: CoreSettings, *, waveform: bool) -> str:
    """The design, and the macros that tell `driver.cc` about it."""
    m = Module()
    m.submodules.harness = harness = Harness(settings)
    # CXXRTL copies a whole vector to take a slice of it, so the wide ports become words.
    request = [Signal(32, name=f"request{k}") for k in range(len(harness.request) // 32)]
    reply = [Signal(32, name=f"reply{k}") for k in range(len(harness.reply) // 32)]
    m.d.comb += harness.request.eq(Cat(request))
    for k, word in enumerate(reply):
        m.d.comb += word.eq(Mux(harness.reply_valid, harness.reply.word_select(k, 32), 0))
    narrow = [name for name in harness.signature.members if name not in ("request", "reply")]
    ports = [harness.domain.clk, *request, *reply, *(getattr(harness, name) for name in narrow)]
    netlist = rtlil.convert(m, ports=ports, emit_src=False)

    design = _traceable(netlist) if waveform else fastest(netlist)
    for name, words in (("REQUEST", request), ("REPLY", reply)):
        design += f"#define {name}_WORDS(EACH) {' '.join(f'EACH(p_{w.name})' for w in words)}\n"
    return design


def fastest(netlist: str) -> str:
    """RTLIL as C++ that shows nothing but its ports."""
    # Given a public name, a cell's own output outlives the wide vectors that contain it.
    netlist = re.sub(r"(?<= )\$(\d+)", r"\\n\1", netlist)
    design = run_yosys(
        netlist, "proc; flatten; opt -fast -purge; opt_clean -purge; write_cxxrtl -g0"
    )
    settles = "#define SETTLES_IN_ONE_PASS\n" if "bool converged = true;" in design else ""
    return settles + Path(__file__).with_name("shortcuts.cc").read_text() + design


def _traceable(netlist: str) -> str:
    return "#define WAVEFORM\n" + run_yosys(netlist, "write_cxxrtl")
