"""How far a running tool has come, as the end of its log tells."""

import re
from pathlib import Path

TAIL_BYTES = 1 << 14
SIGNS = (
    (r"^[\d.]+ Executing (\w+) pass", "in its {} pass"),
    (r"^Info: Packing", "packing"),
    (r"^Info: Running main analytical placer", "placing"),
    (r"^Info: +at iteration #(\d+), type", "placing, iteration {}"),
    (r"^Info: +at iteration #(\d+): temp", "refining the placement, iteration {}"),
    (r"^Info: Routing (\d+) arcs", "routing {} arcs"),
    (r"^Info: +\d+ \|[ \d]+\|[ \d]+\| +(\d+)\|", "routing, {} arcs to go"),
    (r"^Info: Routing complete", "routed"),
)
"""A line of Yosys's or nextpnr's, and what it means."""


def reached(log: Path) -> str | None:
    """What the latest line that we know says, if there is one."""
    if not log.exists():
        return None
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - TAIL_BYTES))
        lines = file.read().decode(errors="replace").splitlines()
    for line in reversed(lines):
        for pattern, meaning in SIGNS:
            if match := re.match(pattern, line):
                return meaning.format(*match.groups())
    return None
