"""Amaranth's own Yosys."""

from amaranth._toolchain.yosys import YosysBinary, YosysError, _BuiltinYosys


def builtin_yosys() -> YosysBinary:
    """The Yosys that installs with Amaranth, so that results do not depend on the machine."""
    # Amaranth's `find_yosys` takes the choice from the environment, which is the user's.
    return _BuiltinYosys()


def run_yosys(netlist: str, commands: str) -> str:
    """What the built-in Yosys writes when it runs `commands` on an RTLIL netlist."""
    script = f"read_rtlil <<rtlil\n{netlist}\nrtlil\n{commands}"
    try:
        return str(builtin_yosys().run(["-q", "-"], script, ignore_warnings=True))
    except YosysError as error:
        raise OSError(f"Yosys failed: {' '.join(str(error).splitlines()[-4:])}") from error
