"""The hardware, in Amaranth. Start reading at `core`."""

from tlu.hdl.core import Core

__all__ = ["Core"]
