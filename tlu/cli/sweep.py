"""`tlu sweep`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tlu.cli.arguments import Sectioned, declared, json_flag, output_file, require_distinct
from tlu.options import DataOptions, SweepOptions, TrainingOptions
from tlu.report.printing import note, print_json, say
from tlu.report.text import table
from tlu.wording import counted

if TYPE_CHECKING:
    from tlu.training.word_lengths import Sweep


@click.command("sweep", cls=Sectioned)
@click.argument("sources", metavar="DATA...", nargs=-1, required=True)
@declared("grid", SweepOptions)
@declared("chosen", DataOptions, without=["anomaly"])
@declared("options", TrainingOptions, without=("input_format", "weight_format", "model"))
@output_file("--plot", help="Draw the table.")
@json_flag
def command(
    sources: tuple[str, ...],
    grid: SweepOptions,
    chosen: DataOptions,
    options: TrainingOptions,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Measure hold-out accuracy against input and weight width.

    By default it holds out 30% and runs the golden model, whose bits are the hardware's.
    """
    from tlu.training.job import Job
    from tlu.training.word_lengths import sweep

    require_distinct([*sources, chosen.test], {"--plot": plot})
    if not chosen.test:
        chosen = replace(chosen, holdout=chosen.holdout or 0.3)
    options = replace(options, simulator=options.simulator or "golden")
    seeds = range(options.seed or 0, (options.seed or 0) + grid.repeats)
    splits = [Job.load(sources, chosen, replace(options, seed=seed)) for seed in seeds]
    for line in splits[0].train.notes:
        note(line)
    if plot:
        from tlu import plots

        plots.require_still(plot, "a sweep")
    result = sweep(
        splits,
        grid.input_widths,
        grid.weight_widths,
        jobs=grid.jobs or -1,
        scheduler=grid.scheduler,
    )
    if plot:
        plots.draw_sweep(plot, result)

    inputs, weights = map(str, result.narrowest)
    if as_json:
        print_json(
            {
                "input_formats": list(map(str, result.input_formats)),
                "weight_formats": list(map(str, result.weight_formats)),
                result.measure: result.scores,
                "narrowest": {"input_format": inputs, "weight_format": weights},
            }
        )
        return
    runs = counted(grid.repeats, "run")
    say(f"Hold-out {result.measure}, mean of {runs}", "", *_table(result), "")
    formats = f"--input-format {inputs} --weight-format {weights}"
    say(f"The narrowest formats that lose nothing: {formats}")


def _table(result: "Sweep") -> list[str]:
    rows = zip(result.input_formats, result.scores, strict=True)
    body = [[str(inputs), *map(result.show, scores)] for inputs, scores in rows]
    return table([["inputs \\ weights", *map(str, result.weight_formats)], *body])
