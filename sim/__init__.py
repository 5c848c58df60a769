"""Cycle-accurate simulators of the core, and their comparison with the golden model."""
