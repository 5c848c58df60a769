"""The hardware, in Amaranth. Start reading at `perceptron`, and go on to `core`."""

from tlu.hdl.core import Core
from tlu.hdl.perceptron import Perceptron

__all__ = ["Core", "Perceptron"]
