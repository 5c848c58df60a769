"""Made-up readings of a motor's three 12-bit sensors: a log to train on, and later ones.

By the time of the later ones, the sensor of current has drifted. They are built into the
firmware, in place of a converter and an operator.
"""

import sys
from pathlib import Path

import numpy as np

STATES = np.array(["blocked", "idle", "running"])
USUAL_CODES = np.array([[2600, 900, 2300], [1000, 1500, 1900], [1800, 1900, 2100]])
NOISE = [130, 250, 120]
DRIFT = [550, 0, 0]

ROWS = 300
TAUGHT = 20
"""The first of the later rows come with their states."""
DELAY = 5
"""For the others, the state is known only so many rows later."""


def readings(*, drifted):
    """Codes, and the index of the state that each row of them was taken in."""
    random = np.random.default_rng(int(drifted))
    states = random.integers(0, len(STATES), ROWS)
    codes = random.normal(USUAL_CODES[states], NOISE) + np.multiply(DRIFT, drifted)
    return codes.clip(0, 4095).astype(int), states


def write_files(folder):
    folder.mkdir(exist_ok=True)
    codes, states = readings(drifted=False)
    log = np.column_stack([codes, STATES[states]])
    np.savetxt(folder / "log.csv", log, "%s", ",", header="current,speed,heat,state", comments="")

    lines = [f"#define ROWS {ROWS}", f"#define TAUGHT {TAUGHT}", f"#define DELAY {DELAY}"]
    lines.append("static const struct { int32_t codes[3]; int state; } readings[ROWS] = {")
    for (current, speed, heat), state in zip(*readings(drifted=True), strict=True):
        lines.append(f"    {{ {{{current}, {speed}, {heat}}}, {state} }},")
    (folder / "readings.h").write_text("\n".join(lines) + "\n};\n")


if __name__ == "__main__":
    write_files(Path(sys.argv[1]))
