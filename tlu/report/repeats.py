"""What `tlu train --repeats` prints: a line for each split, and their means."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from tlu.machine import Array
from tlu.report import as_json, scores, summary, weights
from tlu.report.text import number, percent, table
from tlu.training.repeats import Split, mean_curves, score

CURVE_POINTS = (0, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500)


def lines(splits: Sequence[Split]) -> Iterator[str]:
    job, first, test, _ = splits[0]
    regression = first.model.settings.spec.regression
    measure, shown = ("RMSE", number) if regression else ("accuracy", percent)
    yield from summary.introduction(job, first)
    yield from summary.section("", ["That is the first split. Each chooses from its own rows."])
    assert first.evaluation
    uneven = scores.unevenness(first.model, first.evaluation, test.evaluation)
    yield from summary.section("Its test", uneven)
    limits = [
        f"Seed {_seed(split)}: {note}"
        for split in splits
        for note in summary.limits(split.training, split.test)
    ]
    yield from summary.section("Limits", limits)
    cycles = sum(split.training.cycles or 0 for split in splits)
    yield from summary.section("Check", [summary.check(first.simulator, cycles)])
    blocks = _splits(splits, measure, shown), _curves(splits, measure, shown)
    for block in filter(None, [*blocks, _ranking(splits)]):
        yield from ("", *block)


def summarize(splits: Sequence[Split]) -> dict[str, Any]:
    measure = "rmse" if splits[0].training.model.settings.spec.regression else "accuracy"
    each = [
        {"seed": _seed(split), **as_json.summarize(split.job, split.training, split.test)}
        for split in splits
    ]
    keys, curves = ("epochs", measure, f"test_{measure}"), mean_curves(splits)
    return {
        "splits": each,
        "mean": {key: fmean(run[key] for run in each) for key in keys},
        "curves": {measure: curves.training.tolist(), f"test_{measure}": curves.test.tolist()},
    }


def _seed(split: Split) -> int:
    return split.job.options.seed or 0


def _splits(splits: Sequence[Split], measure: str, shown: Callable[[float], str]) -> list[str]:
    rows = [["Split", "epochs", "stopped", f"training {measure}", f"test {measure}"]]
    figures = []
    for split in splits:
        run, evaluation = split.training.run, split.training.evaluation
        assert evaluation
        epochs, *results = len(run.mistakes), score(evaluation), score(split.test.evaluation)
        rows.append([f"seed {_seed(split)}", str(epochs), run.stopped, *map(shown, results)])
        figures.append((epochs, *results))
    statistics = {"mean": np.mean(figures, axis=0)}
    if len(splits) > 1:
        statistics["deviation"] = np.std(figures, axis=0, ddof=1)
    for name, (usual_epochs, *results) in statistics.items():
        rows.append([name, f"{usual_epochs:.1f}", "", *map(shown, results)])
    return table(rows)


def _curves(splits: Sequence[Split], measure: str, shown: Callable[[float], str]) -> list[str]:
    curves = mean_curves(splits)
    last = len(curves.test) - 1
    epochs = [*(epoch for epoch in CURVE_POINTS if epoch < last), last]
    body = [[name, *map(shown, curve[epochs])] for name, curve in curves._asdict().items()]
    return table([[f"Mean {measure} after epoch", *map(str, epochs)], *body])


def _ranking(splits: Sequence[Split]) -> list[str]:
    """A category that a split's training rows lack has no weight there, which counts as 0."""
    model = summary.with_class_names(splits[0].training.model, splits[0].job.source)
    if model.settings.tables:
        return []
    means: dict[str, Array] = defaultdict(lambda: np.zeros(model.settings.spec.units))
    for split in splits:
        for name, of_units in weights.standardized(split.training.model, split.job.train).items():
            means[name] += of_units / len(splits)
    return weights.ranking(means, model)
