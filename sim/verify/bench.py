"""A `Script` on a Verilog design, in Icarus."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import jinja2
import numpy as np
from amaranth import Shape
from amaranth.lib.wiring import Out

from tlu.bits import joined
from tlu.errors import InputError
from tlu.hdl import ports, timing
from tlu.settings import CoreSettings
from tlu.sim.verify import icarus
from tlu.sim.verify.icarus import Design, Port
from tlu.sim.verify.monitor import Monitor
from tlu.sim.verify.script import Script

_HANDSHAKE = ("clk", "rst", "i_valid", "i_ready", "o_valid", "o_ready")
PATIENCE = 10_000
"""Clocks that a design may take over a row, beyond what the core itself would."""
QUIET_CLOCKS = 8
"""How long to watch for a stray result after the last one."""


def stream_ports(settings: CoreSettings, *, own: bool) -> dict[str, Port]:
    """The ports that any design must have; for our `own`, also its controls, nets and weights."""
    inputs = dict.fromkeys(("clk", "rst", "i_valid", "o_ready"), 1)
    for name, field in ports.row_layout(settings.spec):
        if own or name in ("x", "target", "learn"):
            inputs[f"i_{name}"] = field.width
    outputs = {"i_ready": 1, "o_valid": 1, "o_class": ports.class_shape(settings.spec).width}
    if own:
        outputs["o_net"] = Shape.cast(ports.nets_layout(settings.spec)).width
        for name, member in ports.weight_port(settings.spec).members.items():
            side = inputs if member.flow == Out else outputs
            side[f"w_{name}"] = Shape.cast(member.shape).width
    return {
        name: Port(direction, width)
        for direction, widths in (("input", inputs), ("output", outputs))
        for name, width in widths.items()
    }


def require_ports(design: Design, needed: dict[str, Port]) -> None:
    if missing := [name for name in needed if name not in design.ports]:
        raise InputError(
            f"module {design.top} has no port {', '.join(missing)}: it needs {', '.join(needed)}"
        )
    for name, (direction, width) in needed.items():
        actual = design.ports[name]
        if actual.direction != direction:
            raise InputError(f"{name} of {design.top} is an {actual.direction}, not an {direction}")
        if actual.width != width:
            raise InputError(
                f"{name} of {design.top} is {actual.width} bits wide, where these options make it "
                f"{width}: give the --inputs, --input-format and --classes that it was built for"
            )


class Bench:
    """Drives the `used` ports of a design, and ties its other inputs low."""

    def __init__(self, script: Script, design: Design, used: dict[str, Port], folder: Path) -> None:
        self.script, self.folder = script, folder
        self.monitor = Monitor(script)
        settings = script.settings
        slowest = timing.cycles_per_row(settings, updating=True) + timing.latency(settings)
        self._patience = PATIENCE + 4 * slowest

        widths = {name: port.width for name, port in used.items()}
        inputs, outputs, weight_port = (
            {name: widths[name] for name in used if name[0] == side and name not in _HANDSHAKE}
            for side in "iow"
        )
        (folder / "rows.hex").write_text("".join(f"{row:x}\n" for row in packed(script, inputs)))
        (folder / "pauses.hex").write_text("".join(f"{pause}\n" for pause in script.pauses))
        template = Path(__file__).with_name("bench.v.jinja").read_text()
        source = jinja2.Template(template, trim_blocks=True).render(
            top=design.top,
            inputs=inputs,
            outputs=outputs,
            weight_port=weight_port,
            connected=list(used),
            tied_low={
                name: port.width
                for name, port in design.ports.items()
                if name not in used and port.direction == "input"
            },
            row_count=len(script.schedule),
            pause_count=len(script.pauses),
            episodes=script.episodes,
            each_weight=np.ndenumerate,
            patience=self._patience,
            quiet_clocks=QUIET_CLOCKS,
        )
        (folder / "bench.v").write_text(source)
        files = [folder / "bench.v", *design.files]
        self._program = icarus.build(files, "tlu_verify_bench", folder)

    def check(self) -> int:
        """Returns the clocks that it took, or raises `Fault`."""
        monitor = self.monitor
        ended = self._run("-none")
        finished = False
        with (self.folder / "ports.log").open() as log:
            for line in log:
                if finished := line == "end\n":
                    break
                monitor.see(line)
        if not ended:
            raise monitor.fault("the simulation hangs within a clock, as in a zero-delay loop")
        if not finished:
            raise monitor.fault("the design ended the simulation, as by $finish or $stop")
        if monitor.received < len(self.script.schedule):
            missing = "result" if monitor.received < monitor.sent else "i_ready"
            raise monitor.fault(
                f"the design hangs or lost a row: no {missing} for {self._patience:,} clocks"
            )
        return monitor.clocks

    def record(self, vcd: Path) -> None:
        """A waveform of the run, up to the clock where `check` stopped."""
        self._run(f"+waveform_clocks={max(self.monitor.clocks, 1)}")
        shutil.copyfile(self.folder / "waveform.vcd", vcd)

    def _run(self, argument: str) -> bool:
        log = self.folder / "ports.log"
        return icarus.run(self._program, argument, f"+folder={self.folder}", heartbeat=log)


def packed(script: Script, widths: dict[str, int]) -> Iterator[int]:
    """Each row as one number, with the first port in the high bits."""
    columns = {"i_x": script.rows.x, "i_target": script.rows.target}
    for k, turn in enumerate(script.schedule):
        row = 0
        for name, width in widths.items():
            values = columns[name][k].tolist() if name in columns else [int(turn[name[2:]])]
            row = row << width | joined(values, width // len(values))
        yield row
