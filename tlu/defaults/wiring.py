"""Drawing the fixed threshold units that address the tables. It never looks at a target."""

import itertools

import numpy as np

from tlu.defaults.inputs import MANY_INPUTS, Inputs
from tlu.defaults.request import Request
from tlu.machine import Array
from tlu.seeds import stream
from tlu.spec import Shape
from tlu.spec.formats import Format
from tlu.spec.stages import Comparison, Tables

NEIGHBOURS = 30
"""With many inputs, a table looks only at so many that vary together, such as a patch of pixels."""
TRIES = 4
"""Each unit is the best of so many, judged by how evenly they spread rows over the table."""
FEW_ROWS = 1500
"""With fewer, the first unit drawn is kept: finer cells would let a table learn single rows."""
ROWS_PER_TABLE = 128
ROWS = 4096
"""The rows that are enough to draw from."""
FENCED_EVERY, FENCE_GAP = 4, 0.1
"""One table in so many has fences, which lie up to this share of the rows' range past its ends."""


def choose_wiring(request: Request, inputs: Inputs) -> Tables | None:
    shape, summary = request.shape, request.summary
    if request.existing or not shape.tables:
        return request.existing.tables if request.existing else None
    seed = request.options.wiring_seed or 0
    if not summary.data:
        return wire_to_format(shape, inputs.row_format, seed)
    rows = stream(seed, "rows to wire").permutation(summary.rows)[:ROWS]
    wire = wire_around_rows if shape.classes == 1 else wire_to_rows
    return wire(shape, inputs.windows(summary.data, shape.window, rows), seed)


def is_wide(shape: Shape) -> bool:
    """With many inputs, a unit compares just one: selecting two would take most of the part."""
    return shape.width > MANY_INPUTS and not shape.frame


def wire_to_rows(shape: Shape, x: Array, seed: int) -> Tables:
    """Thresholds that fall among the rows `x`, which count steps of the input format."""
    assert shape.tables
    assert shape.table_bits
    random, x = stream(seed, "wiring"), x.astype(float)
    count, bits = shape.tables, shape.table_bits
    count_of_tries = 1 if len(x) < FEW_ROWS else TRIES
    wiring: list[Comparison] = []
    for inputs in _inputs_by_table(x, count, is_wide(shape), random):
        rows = x[np.ix_(random.integers(len(x), size=ROWS_PER_TABLE), inputs)]
        addresses = np.zeros(len(rows), int)
        for _ in range(bits):
            tries = [_unit_among(rows, not is_wide(shape), random) for _ in range(count_of_tries)]
            extended = [2 * addresses + _fires(unit, rows) for unit in tries]
            best = int(np.argmin([_collisions(each) for each in extended]))
            addresses, (first, sign, second, threshold) = extended[best], tries[best]
            wiring.append(Comparison(int(inputs[first]), sign, int(inputs[second]), threshold))
    return Tables(bits, tuple(wiring))


def wire_around_rows(shape: Shape, x: Array, seed: int) -> Tables:
    """For normal rows. Without fences, a row far outside would score as the outermost of them."""
    assert shape.table_bits
    random, x, wiring = stream(seed, "wiring"), x.astype(float), []
    # Fences take the inputs' two sides in turn, since chance would leave some side unwatched.
    inputs = stream(seed, "fences").permutation(shape.width).tolist()
    sides = itertools.cycle(itertools.product((0, 1), inputs))
    for table, _ in np.ndindex(shape.active_weights, shape.table_bits):
        side, watched = next(sides) if table % FENCED_EVERY == FENCED_EVERY - 1 else (None, None)
        unit = _operands(shape.width, not is_wide(shape), random, watched)
        values = _values(unit, x)
        gap = random.uniform(0, FENCE_GAP) * np.ptp(values)
        fences = values.min() - 1 - gap, values.max() + gap
        among = np.clip(random.normal(values.mean(), values.std()), *fences)
        threshold = among if side is None else fences[side]
        wiring.append(unit._replace(threshold=int(np.floor(threshold))))
    return Tables(shape.table_bits, tuple(wiring))


def wire_to_format(shape: Shape, inputs: Format, seed: int) -> Tables:
    """With no data: thresholds for standardized inputs, or for codes that fill the format."""
    assert shape.tables
    assert shape.table_bits
    random = stream(seed, "wiring")
    largest = -inputs.lowest
    deviation = largest / 3 if shape.raw_input else max(largest / 6, min(inputs.one, largest / 2.5))
    wiring = []
    for _ in range(shape.tables * shape.table_bits):
        unit = _operands(shape.width, not is_wide(shape), random)
        terms = 1 + abs(unit.sign)
        threshold = random.normal(0, deviation * np.sqrt(terms))
        most = terms * inputs.highest - 1
        wiring.append(unit._replace(threshold=int(np.clip(np.floor(threshold), -most, most))))
    return Tables(shape.table_bits, tuple(wiring))


def _inputs_by_table(x: Array, count: int, wide: bool, random: np.random.Generator) -> list[Array]:
    """The inputs that each table may look at."""
    deviations = x.std(axis=0)
    varied = np.flatnonzero(deviations)
    if not wide or len(varied) <= NEIGHBOURS:
        return [varied if len(varied) else np.arange(x.shape[1])] * count
    x, deviations = x[:, varied], deviations[varied]
    standard = (x - x.mean(axis=0)) / deviations
    # In order, so that tables which share a multiplexer look at inputs that lie together on chip.
    centres = np.sort(random.choice(len(varied), count, p=deviations / deviations.sum()))
    correlations = np.abs(standard[:, centres].T @ standard)
    # Rounded, so that the last digits of a machine's matrix product cannot change the order.
    ranked = np.argsort(-correlations.round(6), axis=1, kind="stable")
    return list(varied[ranked[:, :NEIGHBOURS]])


def _operands(
    inputs: int, pairs: bool, random: np.random.Generator, first: int | None = None
) -> Comparison:
    drawn, second = random.integers(inputs, size=2).tolist()
    first = drawn if first is None else first
    if first == second or not pairs:
        return Comparison(first, 0, first, 0)
    return Comparison(first, 1 if random.random() < 0.5 else -1, second, 0)


def _unit_among(rows: Array, pairs: bool, random: np.random.Generator) -> Comparison:
    """A unit whose threshold lies between two rows, if any two differ."""
    unit = _operands(rows.shape[1], pairs, random)
    values = _values(unit, rows)
    one = values[random.integers(len(values))]
    others = values[values != one]
    other = others[random.integers(len(others))] if len(others) else one
    return unit._replace(threshold=int(np.floor(one + random.random() * (other - one))))


def _values(unit: Comparison, rows: Array) -> Array:
    return rows[:, unit.first] + unit.sign * rows[:, unit.second]


def _fires(unit: Comparison, rows: Array) -> Array:
    return _values(unit, rows) > unit.threshold


def _collisions(addresses: Array) -> int:
    """The pairs of rows that share an address."""
    return int((np.bincount(addresses) ** 2).sum())
