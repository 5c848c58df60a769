"""Does a core that never stops learning stay accurate? Feeds it a drifting plant's ADC codes.

Run `make soak`. `docs/performance.md` has the result.
"""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import click
import numpy as np

from tlu import model_file
from tlu.defaults import core_for
from tlu.golden_model import GoldenModel
from tlu.machine import Array, Rows, in_order
from tlu.options import CoreOptions, ShapeOptions
from tlu.report.text import say, table
from tlu.settings import CoreSettings
from tlu.sim.cxxrtl import CompiledSimulator
from tlu.sim.lockstep import Lockstep

ZEROS, SPREADS = np.array([1500, 2400, 2000, 900]), np.array([250, 300, 120, 180])
ZERO_DRIFTS = np.array([1.0, -1.0, 0.5, 0.8])
FIRST_BOUNDARY, LAST_BOUNDARY = np.array([0.8, -0.4, 0.4, 0.2]), np.array([0.4, 0.8, 0.2, -0.4])
PERIODS, BLOCKS_PER_PERIOD = 10, 100


@dataclass(frozen=True)
class Plant:
    """Four sensors, and two classes that come arbitrarily close, so that weights never settle.

    If it `drifts`, then over its life the boundary turns by a right angle, each sensor's zero
    moves by up to one deviation, and each gain grows by a fifth.
    """

    drifts: bool = True
    wrong_labels: float = 0

    def log(self, rng: np.random.Generator, count: int, age: float) -> tuple[Rows, Array]:
        """Rows and their true classes, at an `age` from 0 to 1."""
        drift = age * self.drifts
        state = rng.standard_normal((count, len(ZEROS)), np.float32)
        turn = drift * np.pi / 2
        truth = state @ (np.cos(turn) * FIRST_BOUNDARY + np.sin(turn) * LAST_BOUNDARY) > 0.3
        codes = ZEROS + SPREADS * (state * (1 + drift / 5) + drift * ZERO_DRIFTS)
        labels = truth ^ (rng.random(count) < self.wrong_labels)
        x = np.clip(np.rint(codes), 0, 4095).astype(np.int16)
        return Rows(x, labels.astype(np.uint8)[:, None]), truth


def trained_core(plant: Plant) -> CoreSettings:
    """What `tlu train --raw-input u12` makes of a log from the plant's first day."""
    rows, _ = plant.log(np.random.default_rng(0), 2000, 0)
    with tempfile.TemporaryDirectory() as folder:
        log, model = Path(folder, "log.csv"), Path(folder, "model.json")
        np.savetxt(log, np.hstack([rows.x, rows.target]), "%d", ",")
        train = ["train", log, "--raw-input", "u12", "--simulator", "golden", "--save", model]
        subprocess.run([sys.executable, "-m", "tlu", *train], check=True, stdout=subprocess.DEVNULL)
        return model_file.load(model).settings


def bare_core(plant: Plant, **options: str) -> CoreSettings:
    """What `tlu verilog --inputs 4 --raw-input u12 --margin 20` writes."""
    typed = SimpleNamespace(inputs=len(ZEROS), raw_input="u12", margin="20", **options)
    return core_for(CoreOptions.of(typed), ShapeOptions.of(typed))[0]


CASES = {
    "A trained model": (trained_core, Plant()),
    "A trained model, no drift": (trained_core, Plant(drifts=False)),
    "A trained model, 2% wrong labels": (trained_core, Plant(wrong_labels=0.02)),
    "No model": (bare_core, Plant()),
    "No model, no drift": (bare_core, Plant(drifts=False)),
    "No model, Q8.8": (partial(bare_core, weight_format="Q8.8"), Plant()),
}


def soak(settings: CoreSettings, plant: Plant, rows: int) -> list[list[str]]:
    """A line for each period. Its last block also runs on the hardware, and must agree."""
    rng, golden = np.random.default_rng(1), GoldenModel(settings)
    frozen, block = GoldenModel(settings), rows // PERIODS // BLOCKS_PER_PERIOD
    schedule = in_order(block, learn=True)
    lines = []
    with CompiledSimulator(settings) as hardware:
        for period in range(PERIODS):
            accuracies, counts = [], []
            for k in range(BLOCKS_PER_PERIOD):
                machine = golden
                if k == BLOCKS_PER_PERIOD - 1:
                    hardware.write_weights(golden.read_weights())
                    machine = Lockstep(hardware, golden)
                age = (period + k / BLOCKS_PER_PERIOD) / PERIODS
                data, truth = plant.log(rng, block, age)
                accuracies.append((machine.run(data, schedule).classes[:, 0] == truth).mean())
                counts.append(machine.take_counters())
            largest = np.abs(machine.read_weights().astype(float)).max()
            unlearned = (frozen.look(data).classes[:, 0] == truth).mean()
            lines.append(
                [
                    f"{(period + 1) * BLOCKS_PER_PERIOD * block:,}",
                    *(f"{a:.2%}" for a in (np.mean(accuracies), min(accuracies), unlearned)),
                    f"{largest / settings.weight_format.one:,.0f}",
                    *(f"{n:,}" for n in (*np.sum(counts, axis=0), counts[-1].saturations)),
                ]
            )
    return lines


@click.command()
@click.option("--rows", default=10**8, type=click.IntRange(PERIODS * BLOCKS_PER_PERIOD))
def main(rows: int) -> None:
    heading = ["rows", "accuracy", "worst block", "not learning", "largest weight"]
    heading += ["updates", "saturations", "clipped", "saturations checked in hardware"]
    for name, (make_core, plant) in CASES.items():
        settings = make_core(plant)
        title = f"{name} ({settings.weight_format} weights, margin {settings.margin})"
        say(title, *table([heading, *soak(settings, plant, rows)], left=0), "")


if __name__ == "__main__":
    main()
