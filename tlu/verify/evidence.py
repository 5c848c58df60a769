"""What the golden model knew at the row where a design failed."""

from itertools import islice
from typing import NamedTuple

from tlu.golden_model import stages
from tlu.machine import Array
from tlu.verify.script import Script, real


class Values(NamedTuple):
    raw: list[int]
    one: int
    """the real value 1, as a raw one"""

    @property
    def real(self) -> list[str]:
        return [real(value, self.one) for value in self.raw]


class Update(NamedTuple):
    row: int
    x: Values
    target: Values
    changes: dict[int, Values]
    """for each unit that moved"""
    saturated: bool


class Evidence(NamedTuple):
    """With tables, weights and their changes are those that the row addresses, a table each."""

    x: Values
    target: Values
    learn: bool
    nets: Values
    weights: list[Values]
    """each unit's, before the row"""
    last_update: Update | None
    """since the last reset"""
    first_row: int
    """after that reset"""


def evidence_at(script: Script, row: int) -> Evidence:
    settings, first_row = script.settings, script.episode_of(row).start
    met = _indices_met(script, first_row, row)
    states = ((golden.read_weights(), golden.take_counters()) for golden in script.models_met())
    history = islice(states, first_row, row + 1)
    weights, _ = next(history)
    moved_by, change, saturated = None, None, False
    for earlier, (after, counters) in enumerate(history, first_row):
        if (after != weights).any():
            moved_by, change, saturated = earlier, after - weights, counters.saturations > 0
        weights = after

    def per_unit(table: Array) -> list[Values]:
        return [Values(unit[met].tolist(), settings.weight_format.one) for unit in table]

    last_update = None
    if moved_by is not None and change is not None:
        moved = {unit: each for unit, each in enumerate(per_unit(change)) if change[unit].any()}
        last_update = Update(moved_by, *_row(script, moved_by), moved, saturated)
    return Evidence(
        *_row(script, row),
        learn=bool(script.schedule["learn"][row]),
        nets=Values(script.expected.nets[row].tolist(), settings.spec.net_one),
        weights=per_unit(weights),
        last_update=last_update,
        first_row=first_row,
    )


def _row(script: Script, row: int) -> tuple[Values, Values]:
    settings, held = script.settings, script.settings.target_format
    return (
        Values(script.rows.x[row].tolist(), 1 if settings.raw_input else settings.input_format.one),
        Values(script.rows.target[row].tolist(), held.one if held else 1),
    )


def _indices_met(script: Script, first_row: int, row: int) -> Array | slice:
    spec = script.settings.spec
    if not spec.tables:
        return slice(None)
    addresses, _ = stages.Stages(spec).apply(script.rows.x[first_row : row + 1])
    return stages.weight_indices(spec.tables, addresses)[-1]
