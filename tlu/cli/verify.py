"""`tlu verify`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tlu.cli.arguments import declared, json_flag, output_file, require_distinct
from tlu.cli.printing import print_json, say, table
from tlu.errors import InputError, MismatchError
from tlu.options import CoreOptions, ShapeOptions

if TYPE_CHECKING:
    from tlu.sim.verify.checks import Check
    from tlu.sim.verify.script import Script

MOST_ROWS = 1_000_000
SIMULATORS = {
    "pysim": "Amaranth's simulator",
    "cxxrtl": "Compiled simulator",
    "icarus": "Verilog in Icarus",
}
SITUATIONS = {
    "extreme_inputs": "rows with an input at the end of its range",
    "exact_ties": "rows with an exact tie",
    "updates": "rows that caused an update",
    "back_to_back_updates": "updates right after an update",
    "learning_off": "rows with learning off",
    "saturations": "updates that saturated",
    "weight_at_highest": "rows that met a weight at its highest",
    "weight_at_lowest": "rows that met a weight at its lowest",
    "unknown_targets": "rows with a target past the last class",
    "clipped_inputs": "rows with a clipped input",
    "idles": "idle clocks",
    "stalls": "stalled clocks",
    "resets_in_flight": "resets with rows in flight",
}


@click.command("verify")
@click.option(
    "--verilog",
    "files",
    metavar="FILE",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Check this implementation instead. Repeat it for a design in several files.",
)
@click.option("--top", metavar="NAME", help="Its module. Default: tlu_core, or the only top one.")
@click.option(
    "--rows",
    metavar="N",
    type=click.IntRange(1, MOST_ROWS),
    help="Rows of stimulus. Default: 2,500 (10,000 with --verilog), or fewer for a large core.",
)
@output_file("--vcd", help="Where the waveform of a failure goes. Default: tlu-verify.vcd.")
@json_flag
@declared("shape", ShapeOptions)
@declared("options", CoreOptions)
def command(
    files: tuple[Path, ...],
    top: str | None,
    rows: int | None,
    vcd: Path | None,
    as_json: bool,
    shape: ShapeOptions,
    options: CoreOptions,
) -> None:
    """Check the core, or any Verilog, against the golden model."""
    from tlu.choose.without_data import core_for
    from tlu.sim.verify.checks import default_rows, verify_core, verify_verilog

    if top and not files:
        raise InputError("--top goes with --verilog")
    settings, _ = core_for(options, shape)
    rows, seed = rows or default_rows(settings, own=not files), options.seed or 0
    vcd = vcd or Path("tlu-verify.vcd")
    require_distinct([*files, options.model], {"--vcd": vcd})
    if files:
        script, checks = verify_verilog(settings, files, top=top, rows=rows, seed=seed, vcd=vcd)
    else:
        script, checks = verify_core(settings, rows=rows, seed=seed, vcd=vcd)

    report = _report(script, checks, seed)
    if as_json:
        print_json(report)
    else:
        _print(report)
    if fault := checks[-1].fault:
        facts = {**dict(script.describe(fault.row)), "seed": str(seed)}
        facts["waveform"] = report["mismatch"]["waveform"] or "none could be written"
        details = table(
            [(f"  {name.replace('_', ' ')}", text) for name, text in facts.items()], left=2
        )
        raise MismatchError("\n".join([str(fault), *details]))


def _report(script: "Script", checks: list["Check"], seed: int) -> dict[str, Any]:
    last, mismatch = checks[-1], None
    if fault := last.fault:
        mismatch = {
            "simulator": last.simulator,
            "row": fault.row + 1,
            "problem": fault.problem,
            "got": fault.got,
            "expected": fault.expected,
            **dict(script.describe(fault.row)),
            "waveform": last.waveform and str(last.waveform),
        }
    return {
        "matches_golden_model": not fault,
        "seed": seed,
        "rows": len(script.schedule),
        "checks": {
            check.simulator: {
                "result": "failed" if check.fault else "skipped" if check.skipped else "passed",
                "clocks": check.clocks,
                "needs": check.skipped,
            }
            for check in checks
        },
        "reached": None if fault else script.reached | last.reached,
        "mismatch": mismatch,
    }


def _print(report: dict[str, Any]) -> None:
    outcomes = {
        "passed": "matches the golden model, over {clocks:,} clocks",
        "failed": "FAILED",
        "skipped": "NOT RUN: {needs}",
    }
    lines = [
        (SIMULATORS[name], outcomes[check["result"]].format(**check))
        for name, check in report["checks"].items()
    ]
    say(*table(lines, left=2))
    if reached := report["reached"]:
        say("", f"Reached in {report['rows']:,} rows, with --seed {report['seed']}:")
        say(*(f"{count:>9,}  {SITUATIONS[name]}" for name, count in reached.items()))
        if not reached["saturations"]:
            say("", "Saturation was NOT tested: give more --rows, or a narrower --weight-format.")
