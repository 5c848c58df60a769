"""The core's arithmetic in NumPy, written apart from the hardware. Start at `perceptron`."""

from tlu.golden_model.model import GoldenModel

__all__ = ["GoldenModel"]
