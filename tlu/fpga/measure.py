"""The size and speed of any design, by one method."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple, Self

import jinja2
from amaranth.lib import wiring

from tlu.build.parts import DEFAULT_PART, PARTS, Cells, Part
from tlu.fpga.flow import Progress, Timing, open_flow, silently
from tlu.hdl.verilog import to_verilog

TARGET_MHZ = 200
"""More than any core reaches, so that nextpnr never settles for less than it can do."""


class Design(NamedTuple):
    """Verilog with one clock, `clk`. The other ports, any reset included, are names and widths."""

    verilog: str
    top: str
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]

    @classmethod
    def of(cls, component: wiring.Component) -> Self:
        """For a component whose ports are plain vectors, in the domain `sync`."""
        widths = {wiring.In: {"rst": 1}, wiring.Out: {}}
        for name, member in component.signature.members.items():
            widths[member.flow][name] = len(getattr(component, name))
        return cls(to_verilog(component, name="tlu_core"), "tlu_core", *widths.values())


class Measurement(NamedTuple):
    cells: Cells
    """the design's own, without the rig around it"""
    timings: tuple[Timing, ...]
    """one for each seed; none if nextpnr cannot time the DSP blocks that it uses"""

    @property
    def timing(self) -> Timing | None:
        """The median placement; of two, the slower."""
        return sorted(self.timings)[(len(self.timings) - 1) // 2] if self.timings else None


def measure(
    design: Design | wiring.Component,
    part: Part = PARTS[DEFAULT_PART],
    seeds: Sequence[int] = (1,),
    progress: Progress = silently,
) -> Measurement:
    """Synthesize once, with every port registered, then place and route once for each seed."""
    rig = jinja2.Template((files(__package__) / "rig.v.jinja").read_text(), trim_blocks=True)
    with open_flow(part, progress) as flow:
        if isinstance(design, wiring.Component):
            design = Design.of(design)
        (flow.folder / "design.v").write_text(design.verilog)
        (flow.folder / "rig.v").write_text(rig.render(design=design, timed=part.timed))
        # The boundary stays, so that no logic moves across it or is lost to the rig's parity.
        read = f"read_verilog design.v rig.v; setattr -mod -set keep_hierarchy 1 {design.top}"
        cells = flow.synthesize(read, top="tlu_rig", counted=design.top)
        if not (part.timed or cells.multipliers):  # so every path can be timed after all
            return measure(design, part.without_dsp(), seeds, progress)
        timings = []
        for number, seed in enumerate(seeds, start=1):
            turn = f"{number} of {len(seeds)}" if len(seeds) > 1 else ""
            timings.append(flow.place("--freq", str(TARGET_MHZ), seed=seed, turn=turn))
    return Measurement(cells, tuple(timings) if part.timed else ())
