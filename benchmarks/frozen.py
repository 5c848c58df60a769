"""LUT4s of frozen cores from `synth_ice40`, with no DSP or RAM, beside plain constant products."""

import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

import jinja2

from benchmarks.figures import Figure, trained
from tlu import model_file
from tlu.fpga import tools
from tlu.hdl import ports
from tlu.hdl.frozen import adders
from tlu.hdl.verilog import flat_core, to_verilog
from tlu.settings import CoreSettings

FLOORS = {"iris": {"speed": 650, "area": 200}, "breast_cancer": {"speed": 1500}}
"""For the saved models in `cases`, beside TLU_TEST_DATA. The design was tuned on them."""
OTHER_MODELS = ("iris", "wine", "diabetes")

PLAIN = jinja2.Template("""
module tlu_core(
  input clk, input [{{ inputs * bits - 1 }}:0] x, output reg [{{ result_bits - 1 }}:0] result);
{% for k in range(inputs) %}
  wire signed [{{ bits - 1 }}:0] x{{ k }} = x[{{ k * bits }} +: {{ bits }}];
{% endfor %}
{% for weights in units %}
  reg signed [{{ net_bits - 1 }}:0] net{{ loop.index0 }};
  always @(posedge clk) net{{ loop.index0 }} <= {{ weights[-1] * one }}
  {%- for weight in weights[:-1] %} + {{ weight }} * x{{ loop.index0 }}{% endfor %};
{% endfor %}
{% if regression %}
  always @* result = net0;
{% elif units | length == 1 %}
  always @* result = net0 > 0;
{% else %}
  reg signed [{{ net_bits - 1 }}:0] best;
  always @* begin
    best = net0; result = 0;
  {% for k in range(1, units | length) %}
    if (net{{ k }} > best) begin best = net{{ k }}; result = {{ k }}; end
  {% endfor %}
  end
{% endif %}
endmodule
""")


def plain_products(settings: CoreSettings) -> str:
    """What one would write by hand: a `*` for each weight, registers, and the decision."""
    spec = settings.spec
    net_bits = ports.net_shape(spec).width
    return PLAIN.render(
        units=settings.start_weights,
        inputs=settings.inputs,
        bits=settings.input_format.width,
        one=spec.feature_one,
        regression=spec.regression,
        net_bits=net_bits,
        result_bits=net_bits if spec.regression else ports.class_shape(spec).width,
    )


def cells(verilog: str) -> tuple[int, int]:
    """LUT4s and flip-flops."""
    script = "read_verilog core.v; synth_ice40 -nobram; tee -q -o cells.json stat -json"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "core.v").write_text(verilog)
        tools.run("yosys", "-q", "-p", script, folder=Path(folder))
        used = json.loads(Path(folder, "cells.json").read_text())["design"]["num_cells_by_type"]
    return used["SB_LUT4"], sum(count for name, count in used.items() if "DFF" in name)


def compare(name: str, settings: CoreSettings, floors: dict[str, int]) -> Iterator[Figure]:
    plain = f"{cells(plain_products(settings))[0]:,} LUTs as plain products"

    def figure(goal: str, remark: str = "") -> Figure:
        core = flat_core(replace(settings, frozen=True, optimize=goal))
        luts, flip_flops = cells(to_verilog(core))
        return Figure(
            f"{name}, for {goal}{remark}",
            f"{flip_flops:,} flip-flops, {core.core.timing.slowest:,} clock(s) a row",
            plain,
            luts,
            unit=" LUTs",
            floor=floors.get(goal + remark),
            lower_is_better=True,
            digits=6,
        )

    yield figure("speed")
    with mock.patch.object(adders, "can_share", return_value=False):
        unshared = figure("speed", " without da4ml")
    yield unshared
    yield figure("area")


def measure() -> Iterator[Figure]:
    cases = Path(os.environ.get("TLU_TEST_DATA", ".")).parent / "cases"
    for name, floors in FLOORS.items():
        if (path := cases / f"{name}_model.json").exists():
            yield from compare(f"{name}, tuned on", model_file.load(path).settings, floors)
        else:
            yield Figure(f"{name}, tuned on", f"skipped: {path} is missing")
    for job in OTHER_MODELS:
        yield from compare(job, trained(job).settings, {})
