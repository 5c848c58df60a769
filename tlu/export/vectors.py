"""Rows and results as the records that a bus carries, each as one integer."""

from tlu.hdl.bus.records import Record
from tlu.machine import Array, Results, Rows
from tlu.settings import CoreSettings
from tlu.spec.bits import joined


def packed_rows(record: Record, settings: CoreSettings, rows: Rows, schedule: Array) -> list[int]:
    """They have no place for the schedule's `shift`, which is a register."""
    controls = [member.name for member in record.members if member.name not in ("x", "target")]
    records = []
    for turn in schedule:
        target = rows.target[turn["row"]].tolist()
        if not settings.spec.regression:
            target = [_bit_per_node(target)]
        fields = {"x": rows.x[turn["row"]].tolist(), "target": target}
        records.append(_packed(record, fields | {name: [int(turn[name])] for name in controls}))
    return records


def packed_results(record: Record, results: Results) -> list[int]:
    return [
        _packed(record, {"decision": [_bit_per_node(classes)], "net": nets})
        for classes, nets in zip(results.classes.tolist(), results.nets.tolist(), strict=True)
    ]


def _bit_per_node(classes: list[int]) -> int:
    """With one node, its class index."""
    return joined(classes, 1) if len(classes) > 1 else classes[0]


def _packed(record: Record, fields: dict[str, list[int]]) -> int:
    return sum(joined(fields[m.name], 8 * m.size) << 8 * m.offset for m in record.members)
