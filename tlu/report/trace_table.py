"""The table of the worked example, for any run. Each line obeys the rule that is printed below."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tlu.golden_model import GoldenModel, classes
from tlu.machine import Array, Rows
from tlu.model import Model
from tlu.model.metrics import real
from tlu.report import rule_in_words
from tlu.report.text import EXACT_DIGITS, MOST_LISTED, beside, number
from tlu.report.trace_entries import entry_of, in_use
from tlu.settings import CoreSettings
from tlu.training.recording import Step


class TraceTable:
    """It has only the columns that this run needs."""

    def __init__(self, model: Model, core: CoreSettings, steps: list[Step]) -> None:
        self._model, self._core, self._spec, self._steps = model, core, core.spec, steps

    @cached_property
    def cells(self) -> list[list[str]]:
        """The header, and a line for each step."""
        spec, rule = self._spec, self._spec.rule
        entries = [entry_of(self._model, self._core, step) for step in self._steps]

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
        if rule.batch > 1:
            columns["share"] = _numbers(self._shares, weights)
        columns["change"] = _numbers(of("change"), weights)
        columns["weights after"] = _numbers(of("weights after"), weights)
        if any(notes := list(map(self._note, self._steps, self._shares or of("change")))):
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
        """A net that only looks like the threshold says which side of it it is on."""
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

    @cached_property
    def _shares(self) -> list[Any]:
        """With batches, what each row adds to the sum: the change that it would make alone."""
        if self._spec.rule.batch == 1:
            return []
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
        after, weights = in_use(spec, step, step.after), spec.weight_format
        at_the_end = after.min() == weights.lowest or after.max() == weights.highest
        learns = move or spec.rule.name != "perceptron" or (step.classes != step.target).any()
        notes += ["a weight stops at its limit"] * bool(learns and at_the_end)
        return ", ".join(notes)

    def legend(self) -> list[str]:
        header, *body = self.cells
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
