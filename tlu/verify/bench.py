"""The Verilog bench, which `tlu verify` runs and `tlu verilog --testbench` writes out."""

from pathlib import Path
from typing import Any

import jinja2
from amaranth import Shape

from tlu.hdl import ports
from tlu.hdl.timing import timing_of
from tlu.verify.hookup import Hookup, Protocol, escaped
from tlu.verify.script import ALWAYS, Script
from tlu.verify.vectors import Columns


def bench_text(
    name: str,
    script: Script,
    hookup: Hookup,
    columns: Columns,
    *,
    vector_file: str = '""',
    patience: int = 0,
    logs: bool = False,
) -> str:
    """Module `name`. It reads `vector_file`, a Verilog string, unless `+vectors=` names another.

    A column that `hookup` gives no port is only there to be seen in a waveform. `patience` adds to
    the clocks that count as a hang. A bench that `logs` takes `+log=FILE`, and for a waveform
    `+waveform=FILE` and `+clocks=N`.
    """
    outputs = hookup.outputs()
    expected = {port: column for port, column in columns.items() if port in outputs}
    given = {port: columns[port] for port in columns if port in hookup.pins and port not in outputs}
    row_beats, result_beats = (max(c.beats for c in side.values()) for side in (given, expected))
    latency, _, slowest = timing_of(script.settings)
    patience += 4 * (slowest + latency + row_beats + result_beats) + hookup.latency
    weight_port = ports.weight_port(script.settings.spec).members
    return rendered(
        "bench.v",
        name=name,
        script=script,
        hookup=hookup,
        columns=columns,
        given=given,
        expected=expected,
        beats=(row_beats, result_beats),
        vector_file=vector_file,
        weight_port={name: Shape.cast(each.shape).width for name, each in weight_port.items()},
        patience=patience + 2 * max(spell.clocks for spell in script.traffic),
        logs=logs,
        identifier=escaped if logs else str,
        Protocol=Protocol,
        ALWAYS=ALWAYS,
    )


def rendered(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["escaped"] = escaped
    return environment.get_template(f"{template}.jinja").render(**values)
