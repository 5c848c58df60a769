"""Cores that only classify, with their weights built in. Start reading at `core`."""

from tlu.hdl.frozen.core import FrozenCore

__all__ = ["FrozenCore"]
