"""What a board's pins are tied to, read from the netlist with no place and route."""

import pkgutil
import re

import pytest

from tlu.build.parts import BOARDS
from tlu.fpga.bitstream import OnPins
from tlu.fpga.description import Description
from tlu.settings import CoreSettings
from tlu.sim.translate import run_yosys

pytest.importorskip("amaranth_boards")


def test_the_ulx3s_holds_the_esp32s_gpio0_high_on_both_revisions():
    board = BOARDS["ulx3s"]
    top = Description(CoreSettings(inputs=1), 4).top(divisor=8)
    files = pkgutil.resolve_name(board.platform)().prepare(OnPins(top, board), "top").files
    netlist = run_yosys(files["top.il"], "proc; flatten; opt -purge; write_rtlil")
    for pin in ("L2", "F1"):
        (port,) = re.findall(rf'LOCATE COMP "(\S+)" SITE "{pin}"', files["top.lpf"])
        (buffer,) = (cell for cell in netlist.split("  cell ") if f"connect \\O \\{port}\n" in cell)
        assert "connect \\I 1'1" in buffer
        assert "connect \\T 1'0" in buffer  # driven, not floating
