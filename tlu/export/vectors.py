"""Rows and the golden model's results, as the integers on a design's stream ports."""

import random
from typing import NamedTuple

import numpy as np

from tlu.bits import joined
from tlu.hdl import ports
from tlu.hdl.bus.records import Record
from tlu.machine import Array, Results, Rows, in_order
from tlu.settings import CoreSettings
from tlu.spec.formats import Code, Format

Beat = dict[str, int]
"""What one handshake moves: an unsigned value for each port."""


class Stimulus(NamedTuple):
    rows: Rows
    schedule: Array


def stimulus(settings: CoreSettings, count: int, seed: int = 0) -> Stimulus:
    """Random rows. The first eighth only classify, which shows the start weights at work."""
    rng = random.Random(seed)

    def values(held: Format | Code, columns: int) -> Array:
        def one() -> int:
            if rng.random() < 0.125:
                return rng.choice([held.lowest, held.highest])
            return rng.randint(held.lowest, held.highest)

        return np.array([[one() for _ in range(columns)] for _ in range(count)], object)

    generator = np.random.default_rng(seed)
    if settings.target_format:
        target = values(settings.target_format, settings.nodes)
    else:
        target = generator.integers(0, settings.classes, (count, settings.nodes))
    schedule = in_order(count, learn=True)
    schedule["learn"] = (np.arange(count) >= count // 8) & (generator.random(count) < 0.9)
    schedule["last"] |= generator.random(count) < 0.05
    schedule["shift"][count // 2 :] = generator.integers(0, settings.max_shift + 1, -(-count // 2))
    return Stimulus(Rows(values(settings.spec.inputs.format, settings.inputs), target), schedule)


def plain_rows(settings: CoreSettings, rows: Rows, schedule: Array) -> list[Beat]:
    widths = {name: field.width for name, field in ports.row_layout(settings.spec)}
    return [
        {f"i_{name}": joined(values, widths[name] // len(values)) for name, values in row.items()}
        for row in _row_fields(settings, rows, schedule)
    ]


def plain_results(settings: CoreSettings, results: Results) -> list[Beat]:
    width = ports.net_shape(settings.spec).width
    return [
        {"o_class": result["decision"][0], "o_net": joined(result["net"], width)}
        for result in _result_fields(results)
    ]


def axi_rows(record: Record, settings: CoreSettings, rows: Rows, schedule: Array) -> list[int]:
    """`s_axis_tdata`. It has no place for the schedule's `shift`, which is a register."""
    return [_tdata(record, row) for row in _row_fields(settings, rows, schedule)]


def axi_results(record: Record, results: Results) -> list[int]:
    return [_tdata(record, result) for result in _result_fields(results)]


def _row_fields(settings: CoreSettings, rows: Rows, schedule: Array) -> list[dict[str, list[int]]]:
    _, _, *controls = ports.row_layout(settings.spec).members
    fields = []
    for shown in schedule:
        target = rows.target[shown["row"]].tolist()
        if not settings.spec.regression:
            target = [_bit_per_node(target)]
        row = {"x": rows.x[shown["row"]].tolist(), "target": target}
        fields.append(row | {name: [int(shown[name])] for name in controls})
    return fields


def _result_fields(results: Results) -> list[dict[str, list[int]]]:
    both = zip(results.classes.tolist(), results.nets.tolist(), strict=True)
    return [{"decision": [_bit_per_node(classes)], "net": nets} for classes, nets in both]


def _bit_per_node(classes: list[int]) -> int:
    """With one node, its class index."""
    return sum(index << node for node, index in enumerate(classes))


def _tdata(record: Record, fields: dict[str, list[int]]) -> int:
    return sum(joined(fields[m.name], 8 * m.size) << 8 * m.offset for m in record.members)
