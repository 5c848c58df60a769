"""Every feature, timed beside its peer. `python -m benchmarks` runs them all."""
