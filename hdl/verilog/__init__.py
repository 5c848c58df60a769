"""An Amaranth design as one Verilog-2005 module that a person can read.

`reader` turns its statements into `nets` and `expressions`. `wires` chooses what gets a name, and
`printer` and `module` write the text. No step changes the arithmetic.
"""

from tlu.hdl.verilog.flat import Flattened, flat_core
from tlu.hdl.verilog.module import to_verilog

__all__ = ["Flattened", "flat_core", "to_verilog"]
