"""Every step of a run: as dicts, and as a table whose lines obey the rule printed below it."""

import html
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np

from tlu.golden_model import GoldenModel, classes
from tlu.golden_model.stages import Stages, weight_indices
from tlu.machine import Array, Rows
from tlu.model import Model
from tlu.model.metrics import real
from tlu.report import rule_in_words
from tlu.report.text import EXACT_DIGITS, MOST_LISTED, beside, number, table, wrapped
from tlu.settings import CoreSettings
from tlu.training.recording import Step
from tlu.training.session import Training

Entry = dict[str, Any]
"""A step in real values and labels, as `--trace --json` and `trace_` give it."""
MOST_SHOWN = 60


class Trace(Sequence[Entry]):
    """A dict for each row presented. `print` gives the whole table, and a notebook its start."""

    def __init__(self, model: Model, core: CoreSettings, steps: list[Step]) -> None:
        self._model, self._core, self._spec, self._steps = model, core, core.spec, steps

    @classmethod
    def of(cls, training: Training) -> "Trace":
        return cls(training.model, training.run.opening.settings, training.run.steps)

    def __len__(self) -> int:
        return len(self._steps)

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> "Trace": ...
    def __getitem__(self, index: int | slice) -> "Entry | Trace":
        if isinstance(index, slice):
            return Trace(self._model, self._core, self._steps[index])
        return self._entry(self._steps[index])

    def lines(self) -> list[str]:
        cells = self._cells()
        return [*table(cells, left=len(cells[0])), "", *wrapped(self._legend(cells))]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        return "\n".join([*self[:MOST_SHOWN].lines(), *self._left_out()])

    def _repr_html_(self) -> str:
        header, *body = cells = self[:MOST_SHOWN]._cells()
        rows = _html_row(header, "th") + "".join(_html_row(line, "td") for line in body)
        remarks = map(html.escape, [*self._legend(cells), *self._left_out()])
        return f"<table>{rows}</table><p>{'<br>'.join(remarks)}</p>"

    def _left_out(self) -> list[str]:
        if len(self) <= MOST_SHOWN:
            return []
        return [f"These are the first {MOST_SHOWN} of {len(self):,}. Slice or print() it for more."]

    def _entry(self, step: Step) -> Entry:
        core, spec, one = self._core, self._spec, self._core.weight_format.one
        net = real(step.nets, spec.net_one).tolist()
        if core.target_format:
            target, output = real(step.target, core.target_format.one).tolist(), net
        else:
            target, output = self._model.labels(step.target), self._model.labels(step.classes)
        before, after = self._in_use(step, step.before), self._in_use(step, step.after)
        change = after - before
        entry = {
            "epoch": step.epoch,
            "row": real(step.x, 1 if core.raw_input else core.input_format.one).tolist(),
            "target": target,
            "weights before": real(before, one).tolist(),
            "net": net,
            "output": output,
            "change": real(change, one).tolist() if change.any() else None,
            "weights after": real(after, one).tolist(),
        }
        if spec.stages:
            entry["features"] = real(self._features(step), spec.feature_one).tolist()
        return entry

    def _in_use(self, step: Step, weights: Array) -> Array:
        """All the weights or, with tables, the weights that this step's row addresses."""
        if self._spec.tables:
            weights = weights[:, weight_indices(self._spec.tables, self._features(step))]
        return weights.astype(object)

    def _features(self, step: Step) -> Array:
        """What the weights multiply or, with tables, their addresses."""
        (features,), _ = Stages(self._spec).apply(step.x[None])
        return features

    def _cells(self) -> list[list[str]]:
        """The header, and a line for each step. Only the columns that this run needs are there."""
        spec, rule = self._spec, self._spec.rule
        entries = list(self)

        def of(key: str) -> list[Any]:
            return [entry[key] for entry in entries]

        columns = {"epoch": list(map(str, of("epoch"))), "row": _numbers(of("row"))}
        if spec.stages:
            columns["addresses" if spec.tables else "features"] = _numbers(of("features"))
        targets, outputs = self._as_the_rule_sees_them(of("target"), of("output"))
        if not spec.regression and targets != _labels(of("target")):
            columns["label"] = _labels(of("target"))
        columns["target"] = targets
        weights = _largest(of("weights before") + of("weights after"))
        columns["weights before"] = _numbers(of("weights before"), weights)
        columns["net"] = self._nets(of("net"))
        if not spec.regression:
            columns["output"] = outputs
            if spec.outputs.classes > 2 and outputs != _labels(of("output")):
                columns["class"] = _labels(of("output"))
        if any(halvings := list(map(self._halvings, self._steps))):
            columns["rate"] = [number(rule.rate / 2**k, digits=EXACT_DIGITS) for k in halvings]
        moves = self._shares() if rule.batch > 1 else of("change")
        if rule.batch > 1:
            columns["share"] = _numbers(moves, weights)
        columns["change"] = _numbers(of("change"), weights)
        columns["weights after"] = _numbers(of("weights after"), weights)
        if any(notes := list(map(self._note, self._steps, moves))):
            columns["note"] = notes
        return [list(columns), *map(list, zip(*columns.values(), strict=True))]

    def _as_the_rule_sees_them(
        self, targets: list[Any], outputs: list[Any]
    ) -> tuple[list[str], list[str]]:
        """A unit knows no labels: it has a number to aim at, and a perceptron outputs 0 or 1."""
        spec = self._spec
        if spec.regression:
            return _numbers(targets), []
        if spec.outputs.relative:
            return _labels(targets), _labels(outputs)
        low, high = map(number, spec.rule.levels) if spec.rule.is_delta else "01"
        aims = {-1: low, 0: ".", 1: high}
        aimed = [" ".join(aims[side] for side in self._sides(step)) for step in self._steps]
        if spec.rule.is_delta:
            return aimed, _labels(outputs)
        return aimed, [" ".join(map(str, self._fires(step).astype(int))) for step in self._steps]

    def _sides(self, step: Step) -> Array:
        return classes.sides(self._spec, step.target[None])[0]

    def _fires(self, step: Step) -> Array:
        return step.nets >= classes.least_firing_net(self._spec)

    def _nets(self, nets: list[list[float]]) -> list[str]:
        """A net that only looks equal to the threshold gets a + or a -, for the side it is on."""
        outputs, largest = self._spec.outputs, _largest(nets)
        threshold = beside(float(outputs.threshold), largest)

        def shown(net: float, raw: int) -> str:
            text = beside(net, largest)
            excess = int(raw) - outputs.threshold * self._spec.net_one
            if text == threshold and excess and not (outputs.regression or outputs.relative):
                return text + ("+" if excess > 0 else "-")
            return text

        steps = zip(nets, self._steps, strict=True)
        return [" ".join(map(shown, of_units, step.nets)) for of_units, step in steps]

    def _halvings(self, step: Step) -> int:
        rule = self._spec.rule
        decayed = (step.epoch - 1) // rule.decay if rule.decay else 0
        return min(decayed + int(step.turn["shift"]), rule.max_shift)

    def _shares(self) -> list[Any]:
        """With batches, what each row adds to the sum: the change that it would make alone."""
        alone = GoldenModel(replace(self._core, batch=1, decay=None), compiled=False)
        shares = []
        for step in self._steps:
            turn = np.array([step.turn])
            turn["row"], turn["shift"] = 0, self._halvings(step)
            alone.write_weights(step.before)
            alone.run(Rows(step.x[None], step.target[None]), turn)
            share = alone.read_weights() - step.before
            one = self._core.weight_format.one
            shares.append(real(share, one).tolist() if share.any() else None)
        return shares

    def _note(self, step: Step, move: list[list[float]] | None) -> str:
        """What the columns leave unexplained."""
        spec, notes = self._spec, []
        if move and spec.outputs.joint:
            others = np.delete(np.arange(spec.units), step.target)
            notes += [f"rival {self._model.unit_names[others[step.nets[others].argmax()]]}"]
            notes += ["within the margin"] * bool(step.classes == step.target)
        elif move and spec.rule.margin is not None:
            right = self._fires(step) == (self._sides(step) > 0)
            notes += ["within the margin"] * bool((right & np.any(move, axis=1)).any())
        notes += ["reversed by noise"] * bool(move and step.turn["reverse"])
        after, weights = self._in_use(step, step.after), spec.weight_format
        at_the_end = after.min() == weights.lowest or after.max() == weights.highest
        learns = move or spec.rule.name != "perceptron" or (step.classes != step.target).any()
        notes += ["a weight stops at its limit"] * bool(learns and at_the_end)
        return ", ".join(notes)

    def _legend(self, cells: list[list[str]]) -> list[str]:
        header, *body = cells
        sentences = rule_in_words.sentences(
            self._spec, scaled=bool(self._model.scaling), rate_varies="rate" in header
        )
        if 1 < self._spec.units <= MOST_LISTED:
            sentences.append(f"The units, in order: {' | '.join(self._model.unit_names)}.")
        nets = (net for line in body for net in line[header.index("net")].split())
        if close := next((net for net in nets if net.endswith(("+", "-"))), None):
            side = "above" if close.endswith("+") else "below"
            sentences.append(
                f"{close} is {side} the threshold, by less than these digits show. On paper it "
                "may be a tie: the delta rule works in binary, which cannot hold 0.1 exactly."
            )
        return sentences


def _labels(column: list[list[str]]) -> list[str]:
    return list(map(" ".join, column))


def _largest(column: list[Any]) -> float:
    return max((float(np.abs(values).max()) for values in column), default=0)


def _numbers(column: list[Any], largest: float = 0) -> list[str]:
    """Each cell's values, with a bar between one unit's and the next's."""

    def cell(values: Any) -> str:
        if values is None:
            return ""
        units = np.atleast_2d(values).tolist()
        return " | ".join(" ".join(beside(value, largest) for value in unit) for unit in units)

    return list(map(cell, column))


def _html_row(cells: list[str], tag: str) -> str:
    opening = f'<{tag} style="text-align: left; white-space: pre">'
    return "<tr>" + "".join(f"{opening}{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
