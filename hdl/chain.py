"""Joins the parts of a core, one after another."""

from itertools import pairwise

from amaranth import Module
from amaranth.lib import stream, wiring


def chain(m: Module, parts: dict[str, wiring.Component], output: stream.Interface) -> None:
    """Adds `parts` to `m`. Each one's `o` feeds the next one's `i`, and the last feeds `output`."""
    for name, part in parts.items():
        m.submodules[name] = part
    for upstream, downstream in pairwise(parts.values()):
        wiring.connect(m, upstream.o, downstream.i)
    *_, last = parts.values()
    wiring.connect(m, last.o, wiring.flipped(output))
