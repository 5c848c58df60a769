"""The Verilog bench, which `tlu verify` runs and `tlu verilog --testbench` writes out.

It reads its rows and results from a file of vectors: a column for each port, and a line a row.
"""

from collections.abc import Container
from typing import NamedTuple

from amaranth import Shape

from tlu.golden_model.classes import rejection
from tlu.hdl import ports
from tlu.hdl.timing import timing_of
from tlu.machine import Array, Results, Rows
from tlu.settings import CoreSettings
from tlu.spec import Spec
from tlu.spec.bits import joined
from tlu.templates import escaped, render
from tlu.verify.hookup import Hookup, Protocol
from tlu.verify.script import ALWAYS, Script, in_samples


class Column(NamedTuple):
    width: int
    """of the port"""
    values: list[int]
    beats: int = 1
    """If a row takes several, they lie side by side in its value, the first in the lowest bits."""

    def in_frames(self, length: int) -> "Column":
        """A line for each so many, whose beats all follow each other."""
        frames = (self.values[k : k + length] for k in range(0, len(self.values), length))
        values = [joined(frame, self.width * self.beats) for frame in frames]
        return Column(self.width, values, self.beats * length)


Columns = dict[str, Column]


def row_tables(rows: Rows, schedule: Array) -> dict[str, Array]:
    """For each field of the core's input, a table with a line for each turn of the schedule."""
    _, *controls = schedule.dtype.names or ()
    tables = {"x": rows.x[schedule["row"]], "target": rows.target[schedule["row"]]}
    return tables | {name: schedule[name][:, None] for name in controls}


def row_columns(spec: Spec, rows: Rows, schedule: Array, *, unsigned: bool = False) -> Columns:
    """`i_x`, `i_target`, `i_learn`, and whichever other controls the core has."""
    tables, length = row_tables(*in_samples(spec, rows, schedule)), spec.rows_per_result
    bits = {name: port.width // tables[name].shape[1] for name, port in ports.row_layout(spec)}
    bits["x"] -= unsigned
    return {f"i_{name}": packed(tables[name], bits[name]).in_frames(length) for name in bits}


def result_columns(
    settings: CoreSettings, results: Results, net_bits: int | None = None
) -> Columns:
    spec, layout = settings.spec, ports.result_layout(settings.spec)
    added = rejection(settings, results.nets)
    return {
        "o_class": packed(results.classes, spec.outputs.class_bits),
        "o_net": packed(results.nets, net_bits or ports.net_shape(spec).width),
        **{f"o_{name}": packed(table, layout[name].width) for name, table in added.items()},
    }


def port_columns(script: Script, names: Container[str], net_bits: int | None = None) -> Columns:
    """A script's rows and results, for a design that has ports of these names."""
    settings = script.settings
    columns = row_columns(settings.spec, script.rows, script.schedule, unsigned=script.unsigned)
    columns |= result_columns(settings, script.expected, net_bits)
    return {port: columns[port] for port in columns if port in names}


def packed(table: Array, bits: int) -> Column:
    """Each line of `table` as one number, with so many bits for each of its values."""
    return Column(bits * table.shape[1], [joined(line, bits) for line in table.tolist()])


def vector_file(columns: Columns) -> str:
    in_hex = (
        [f"{value:0{-(-width * beats // 4)}x}" for value in values]
        for width, values, beats in columns.values()
    )
    return "".join(" ".join(line) + "\n" for line in zip(*in_hex, strict=True))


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
    return render(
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
