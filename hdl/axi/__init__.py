"""The core behind AXI4-Stream and AXI4-Lite. Start reading at `core`."""

from tlu.hdl.axi.core import AxiCore, FlatAxiCore

__all__ = ["AxiCore", "FlatAxiCore"]
