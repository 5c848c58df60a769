import numpy as np
import pytest

from tests.cocotb_runner import run_bench
from tests.emitted import needs
from tests.fpga.boards import planned
from tlu.hdl.board.protocol import Order
from tlu.hdl.verilog import to_verilog
from tlu.machine import Rows
from tlu.options import DataOptions, TrainingOptions
from tlu.training.board import rehearse
from tlu.training.job import Job

DIVISOR = 4


@pytest.mark.slow
@needs("iverilog")
def test_iris_over_cocotbext_uart(tmp_path):
    description = planned("ulx3s", inputs=4, classes=3, rows=150)
    job = Job.load("iris", DataOptions(), TrainingOptions(epochs=4))
    settled = job.settle(description.settings)
    model = settled.model
    rows, order = model.rows(job.train)[0], np.random.default_rng(0).permutation(150)
    rows = Rows(rows.x[order], rows.target[order])
    expected = rehearse(settled, rows)
    assert expected.evaluation.accuracy > 0.85
    run_bench(
        to_verilog(description.top(DIVISOR), name="board"),
        "tests.benches.board",
        tmp_path,
        top="board",
        divisor=DIVISOR,
        description=description,
        rows=rows,
        start=np.zeros((3, 5), int),
        order=Order(rows=150, epoch_limit=4, stops_early=False, keeps_best=True),
        expected=expected,
    )
