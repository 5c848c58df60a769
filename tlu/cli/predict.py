"""`tlu predict`"""

import csv
import io
import re
from dataclasses import replace

import click

from tlu.cli.arguments import Subcommand, json_flag
from tlu.errors import OptionError
from tlu.options import FileOptions, SimulatorOptions
from tlu.report.text import note, print_json, printable, say


@click.command(cls=Subcommand)
@click.argument("model_path", metavar="MODEL")
@click.argument("sources", metavar="DATA...", nargs=-1, required=True)
@click.option("--scores", is_flag=True, help="Also print how sure each result is.")
@json_flag
def predict(
    model_path: str,
    sources: tuple[str, ...],
    reading: FileOptions,
    running: SimulatorOptions,
    scores: bool,
    as_json: bool,
) -> None:
    """Print a label for each row or frame, computed by the simulated core.

    Columns are found by name, and the label's may be there or not.
    """
    from tlu import data, model_file
    from tlu.data.schema import UNKNOWN
    from tlu.training.inference import infer

    model = model_file.load(model_path)
    if scores and model.settings.spec.regression:
        raise OptionError("scores", "cannot go with regression, whose results have no score")
    rows = data.load_like(model.schema, sources, reading, labelled=False, exact=model.textbook)
    if reading.missing:
        model = replace(model, gaps=replace(model.gaps, placeholders=()))
    inference = infer(model, rows, running.simulator)
    filled = model.gaps.notes(rows.x, model.schema.feature_names)
    for line in (*rows.notes, *filled, *inference.notes()):
        note(line)

    if model.settings.spec.regression:
        outputs = inference.nets.tolist()
    else:
        outputs = list(map(model.labels, inference.results.classes.tolist()))
    if model.settings.floor is not None:
        for row in inference.unknown.nonzero()[0]:
            outputs[row] = [UNKNOWN] * model.settings.nodes
    single = model.settings.nodes == 1
    if as_json:
        content = {"predictions": [row[0] for row in outputs] if single else outputs}
        if scores:
            content["scores"] = inference.scores.tolist()
        print_json({**content, "clipped": inference.clipped, "simulator": inference.simulator})
    elif single and not scores:
        say(*(_lone_cell(_inert(output)) for (output,) in outputs))
    else:
        for row, score in zip(outputs, inference.scores if scores else (), strict=False):
            row.append(f"{score:.15g}")
        text = io.StringIO()
        csv.writer(text).writerows(map(_inert, row) for row in outputs)
        say(*text.getvalue().splitlines())


def _lone_cell(text: str) -> str:
    """Quote a label only if a spreadsheet would split a formula off it."""
    if re.search(r'[,;"] *[-=+@]', text):
        return '"' + text.replace('"', '""') + '"'
    return text


def _inert(output: str | float) -> str:
    """Text that a spreadsheet will not take for a formula."""
    text = printable(str(output))
    try:
        float(text)
    except ValueError:
        return f"'{text}" if len(text) > 1 and text[0] in "=+-@" else text
    return text
