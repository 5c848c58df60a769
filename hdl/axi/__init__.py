"""The core behind AXI4-Stream and AXI4-Lite. Start reading at `core`."""

from tlu.hdl.axi.core import AxiCore

__all__ = ["AxiCore"]
