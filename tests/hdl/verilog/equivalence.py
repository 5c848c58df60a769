"""Has Yosys prove a module equal to Amaranth's own netlist, on every clock from power-up."""

from amaranth.back import rtlil

from tlu.fpga import tools

# What Amaranth leaves undefined, such as a RAM's first output, is 0 on both sides.
_TO_GATES = """
proc -norom; flatten; memory_collect; memory_map; dffunmap
setundef -zero -undriven -init; opt_clean; rename -top {name}; design -stash {name}
"""
# ABC merges the registers that always agree, and then no state at all may raise `trigger`.
_SCRIPT = f"""
read_rtlil theirs.il; hierarchy -auto-top {_TO_GATES.format(name="theirs")}
read_verilog ours.v; hierarchy -auto-top {_TO_GATES.format(name="ours")}
design -copy-from theirs theirs; design -copy-from ours ours
miter -equiv -flatten theirs ours miter; hierarchy -top miter
opt_expr; techmap; setundef -zero; zinit -all; opt_merge; opt_clean; abc -dff -script merge.abc
opt_clean; setattr -unset init; sat -verify -seq 1 -prove trigger 0
"""


def proved_equal(make_design, verilog, folder):
    """A design can be elaborated only once, so `make_design` makes another."""
    (folder / "theirs.il").write_text(rtlil.convert(make_design(), emit_src=False))
    (folder / "ours.v").write_text(verilog)
    (folder / "merge.abc").write_text("strash; scleanup; lcorr; scorr; ifraig; scleanup; map\n")
    (folder / "proof.ys").write_text(_SCRIPT)
    try:
        tools.run("yosys", "-q", "-l", "proof.log", "-s", "proof.ys", folder=folder)
    except tools.ToolError as error:
        if "proof did fail" not in str(error):
            raise
        return False
    return True
