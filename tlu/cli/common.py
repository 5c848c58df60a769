"""Only `benchmarks/soak.py` imports from here. New code uses `tlu.cli.printing`."""

from tlu.cli.printing import say, table

__all__ = ["say", "table"]
