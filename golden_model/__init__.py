"""The core's arithmetic in NumPy, written apart from the hardware. Start reading at `rule`."""

from tlu.golden_model.model import GoldenModel

__all__ = ["GoldenModel"]
