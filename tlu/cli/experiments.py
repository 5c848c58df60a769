"""`tlu sweep` and `tlu census`, which train many cores to answer one question."""

from dataclasses import dataclass, replace
from pathlib import Path

import click

from tlu.cli.arguments import Subcommand, json_flag, require_distinct, writable
from tlu.options import DataOptions, SimulatorOptions, TrainingOptions
from tlu.options.declaring import Options, option
from tlu.options.parsing import whole, widths
from tlu.report.text import note, print_json, say, table
from tlu.wording import counted


@dataclass(kw_only=True, eq=False, repr=False)
class SweepOptions(Options):
    section = "The sweep"
    input_widths: tuple[int, ...] = option(
        widths, "N,...", "The input widths to try, in bits.", (2, 3, 4, 6, 8, 12)
    )
    weight_widths: tuple[int, ...] = option(
        widths, "N,...", "The weight widths to try.", (4, 6, 8, 10, 12, 16, 24)
    )
    repeats: int = option(whole(1, 1000), "N", "Average so many splits. Default: 3.", 3)
    jobs: int | None = option(whole(1, 1024), "N", "Processes to use. Default: one per core.")
    scheduler: str | None = option(str, "ADDRESS", "Run on this Dask cluster.")
    plot: Path | None = option(writable, "FILE", "Draw the table.")


@click.command(
    cls=Subcommand,
    without=["anomaly", "input_format", "weight_format", "model"],
    own=SweepOptions.section,
)
@click.argument("sources", metavar="DATA...", nargs=-1, required=True)
@json_flag
def sweep(
    sources: tuple[str, ...],
    grid: SweepOptions,
    chosen: DataOptions,
    options: TrainingOptions,
    as_json: bool,
) -> None:
    """Measure hold-out accuracy against input and weight width.

    By default it holds out 30% and runs the golden model, whose bits are the hardware's.
    """
    from tlu.training import word_lengths
    from tlu.training.job import Job

    require_distinct([*sources, chosen.test], {"--plot": grid.plot})
    if not chosen.test:
        chosen = replace(chosen, holdout=chosen.holdout or 0.3)
    options = replace(options, simulator=options.simulator or "golden")
    seeds = range(options.seed or 0, (options.seed or 0) + grid.repeats)
    splits = [Job.load(sources, chosen, replace(options, seed=seed)) for seed in seeds]
    for line in splits[0].train.notes:
        note(line)
    if grid.plot:
        from tlu.plots import charts, page

        page.require_still(grid.plot, "a sweep")
    both_widths = grid.input_widths, grid.weight_widths
    result = word_lengths.sweep(
        splits, *both_widths, jobs=grid.jobs or -1, scheduler=grid.scheduler
    )
    if grid.plot:
        charts.draw_sweep(grid.plot, result)

    inputs, weights = list(map(str, result.input_formats)), list(map(str, result.weight_formats))
    best_input, best_weight = map(str, result.narrowest)
    if as_json:
        axes = {"input_formats": inputs, "weight_formats": weights}
        narrowest = {"input_format": best_input, "weight_format": best_weight}
        print_json({**axes, result.measure: result.scores, "narrowest": narrowest})
        return
    rows = [[name, *map(result.show, row)] for name, row in zip(inputs, result.scores, strict=True)]
    say(f"Hold-out {result.measure}, mean of {counted(grid.repeats, 'run')}", "")
    say(*table([["inputs \\ weights", *weights], *rows]), "")
    formats = f"--input-format {best_input} --weight-format {best_weight}"
    say(f"The narrowest formats that lose nothing: {formats}")


@click.command(cls=Subcommand)
@click.argument("inputs", metavar="N", type=int)
@json_flag
def census(inputs: int, running: SimulatorOptions, as_json: bool) -> None:
    """Count the separable Boolean functions of N inputs, up to 5, by training the core on them."""
    from tlu.training.census import count_separable

    separable = count_separable(inputs, running.simulator)
    functions = 2**2**inputs
    if as_json:
        print_json({"inputs": inputs, "functions": functions, "separable": separable})
    else:
        among = f"{functions:,} Boolean functions of {counted(inputs, 'input')}"
        say(f"{separable:,} of the {among} are separable.")
