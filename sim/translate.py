"""The harness as C++, through the CXXRTL of Amaranth's own Yosys."""

import re
from pathlib import Path
from typing import NamedTuple

from amaranth import Cat, Module, Mux, Signal
from amaranth._toolchain.yosys import YosysError, _BuiltinYosys
from amaranth.back import rtlil

from tlu.sim.harness import Harness
from tlu.sim.reordering import reordered

# The Yosys that installs with Amaranth, so that results do not depend on the machine.
# Amaranth's `find_yosys` takes the choice from the environment, which is the user's.
_YOSYS = _BuiltinYosys()
# Comparisons are not merged. One that has a single use is only made on the clocks that choose it.
_TIDY = "proc -noopt -norom; flatten; opt_expr; opt_merge t:$gt %n; opt_clean -purge"
_LIGHT_HEADERS = ("cassert", "cstdint", "cstdlib", "cstring", "limits", "tuple")


class Sources(NamedTuple):
    header: str
    """It declares the design as `p_top`."""
    functions: list[str]
    """These can be compiled apart from each other."""


def runtime_headers() -> Path:
    return Path(_YOSYS.data_dir(), "include/backends/cxxrtl/runtime")


def to_cxx(harness: Harness, *, waveform: bool) -> Sources:
    """The design, and the macros that tell `driver.cc` about it."""
    m = Module()
    m.submodules.harness = harness
    # CXXRTL copies a whole vector to take a slice of it, so the wide ports become words.
    request = [Signal(32, name=f"request{k}") for k in range(len(harness.request) // 32)]
    reply = [Signal(32, name=f"reply{k}") for k in range(len(harness.reply) // 32)]
    m.d.comb += harness.request.eq(Cat(request))
    for k, word in enumerate(reply):
        m.d.comb += word.eq(Mux(harness.reply_valid, harness.reply.word_select(k, 32), 0))
    narrow = [name for name in harness.signature.members if name not in ("request", "reply")]
    ports = [harness.domain.clk, *request, *reply, *(getattr(harness, name) for name in narrow)]
    netlist = rtlil.convert(m, ports=ports, emit_src=False)

    header, functions = _whole(run_yosys(netlist, "write_cxxrtl")) if waveform else fastest(netlist)
    for name, words in (("REQUEST", request), ("REPLY", reply)):
        header += f"#define {name}_WORDS(EACH) {' '.join(f'EACH(p_{w.name})' for w in words)}\n"
    return Sources("#define WAVEFORM\n" * waveform + header, functions)


def fastest(netlist: str) -> Sources:
    """RTLIL as C++ that shows nothing but its ports."""
    # Given a public name, a cell's own output outlives the wide vectors that contain it.
    netlist = re.sub(r"(?<= )\$(\d+)", r"\\n\1", netlist)
    design = run_yosys(netlist, f"{_TIDY}; write_cxxrtl -g0")
    if "bool converged = true;" not in design:
        return _whole(design)
    struct, functions = reordered(design)
    return Sources(f"#define SETTLES_IN_ONE_PASS\n{_arithmetic()}{struct}\n", functions)


def _whole(design: str) -> Sources:
    return Sources(f"{design}\nusing cxxrtl_design::p_top;\n", [])


def _arithmetic() -> str:
    """CXXRTL's values and operators. The rest of its header takes longer to compile than a core."""
    text = (runtime_headers() / "cxxrtl/cxxrtl.h").read_text()
    values = text[text.index("#ifndef __has_attr") : text.index("template<size_t Bits>\nstd::ostr")]
    values = re.sub(r"(?s)\tstd::string str.*?\t}\n", "", values)
    operators = text[text.index("namespace cxxrtl_yosys {") : text.rindex("#endif")]
    includes = "".join(f"#include <{name}>\n" for name in _LIGHT_HEADERS)
    return f"{includes}{values}}}\n{operators}using namespace cxxrtl_yosys;\n"


def run_yosys(netlist: str, commands: str) -> str:
    """What the built-in Yosys writes when it runs `commands` on an RTLIL netlist."""
    script = f"read_rtlil <<rtlil\n{netlist}\nrtlil\n{commands}"
    try:
        return str(_YOSYS.run(["-q", "-"], script, ignore_warnings=True))
    except YosysError as error:
        raise OSError(f"Yosys failed: {' '.join(str(error).splitlines()[-4:])}") from error
