"""The Verilog bench, which `tlu verify` runs and `tlu verilog --testbench` writes out."""

from pathlib import Path
from typing import NamedTuple

import jinja2
from amaranth import Shape

from tlu.hdl import ports
from tlu.hdl.timing import timing_of
from tlu.verify.hookup import Hookup, Protocol, identifier
from tlu.verify.script import ALWAYS, Script
from tlu.verify.vectors import Vectors


class Logging(NamedTuple):
    """What `tlu verify` asks of the bench. It names the files with `+log=` and `+waveform=`."""

    wrong_results_allowed: int = 0
    """It goes on past so many, so that a mistake can be known by more than one."""
    waveform_clocks: int = 0
    """If not 0, it stops after so many."""


def bench_text(
    name: str,
    script: Script,
    hookup: Hookup,
    vectors: Vectors,
    *,
    vector_file: str = '""',
    extra_patience: int = 0,
    logging: Logging | None = None,
) -> str:
    """Module `name`. It reads `vector_file`, a Verilog string, unless `+vectors=` names another."""
    settings = script.settings
    timing = timing_of(settings)
    slowest = timing.slowest + timing.latency
    beats = vectors.row_beats + vectors.result_beats
    longest_pause = max(spell.clocks for spell in script.traffic)
    weight_port = ports.weight_port(settings.spec).members if "w_valid" in hookup.pins else {}

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["identifier"] = identifier
    return environment.get_template("bench.v.jinja").render(
        name=name,
        script=script,
        hookup=hookup,
        vectors=vectors,
        vector_file=vector_file,
        weight_port={name: Shape.cast(each.shape).width for name, each in weight_port.items()},
        patience=4 * (slowest + beats) + 2 * longest_pause + hookup.latency + extra_patience,
        logging=logging,
        Protocol=Protocol,
        ALWAYS=ALWAYS,
    )
