"""`--plot` and `tlu sweep`."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tlu import plots

GOLDEN = "--simulator golden"
SMALL_SWEEP = "sweep wine --input-widths 2,8 --weight-widths 2,16 --repeats 2"


def test_the_boundary_is_drawn_where_the_weights_put_it(cli, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        plots.Figure, "savefig", lambda figure, path: (drawn.append(figure), path.touch())
    )
    cli(f"train and --textbook {GOLDEN} --plot and.png")
    curve, points = drawn[0].axes
    assert curve.lines[1].get_ydata().tolist() == [1, 3, 3, 2, 1, 0]
    x1, x2 = points.collections[0].get_paths()[0].vertices.T
    assert 2 * x1 + x2 - 2 == pytest.approx(np.zeros(len(x1)), abs=1e-9)


@pytest.mark.parametrize(
    "job", ["wine", "iris --ignore 1,2", "diabetes --ignore 1,2,4,5,6,7,8,9,10"]
)
def test_each_kind_of_job_gets_a_picture(cli, job):
    cli(f"train {job} {GOLDEN} --plot plot.png")
    assert len(Image.open("plot.png").getcolors(1 << 20)) > 50


def test_a_gif_moves(cli):
    cli(f"train or --textbook {GOLDEN} --plot or.gif")
    assert Image.open("or.gif").n_frames >= 4


def test_names_stay_text_in_a_picture(cli):
    data = cli.csv([("$\\bad{$", "<b>", "y"), (0, 0, "_low"), (1, 1, "$\\worse$")])
    cli(f"train {data} {GOLDEN} --plot plot.svg")
    assert "<!-- _low -->" in Path("plot.svg").read_text()


def test_each_cell_of_a_sweep_is_a_training_run(cli):
    sweep = cli.json(f"{SMALL_SWEEP} --jobs 1 --plot sweep.png")
    for inputs, row in zip(sweep["input_formats"], sweep["accuracy"], strict=True):
        for weights, accuracy in zip(sweep["weight_formats"], row, strict=True):
            formats = f"--input-format {inputs} --weight-format {weights}"
            command = f"train wine {GOLDEN} --holdout 0.3 {formats} --seed"
            assert accuracy == pytest.approx(
                np.mean([cli.json(command, s)["test_accuracy"] for s in (0, 1)])
            )
    narrowest = sweep["narrowest"]
    row, column = (
        sweep["input_formats"].index(narrowest["input_format"]),
        sweep["weight_formats"].index(narrowest["weight_format"]),
    )
    assert sweep["accuracy"][row][column] >= sweep["accuracy"][-1][-1] - 1 / 53
    assert Image.open("sweep.png").width > 300


def test_a_sweep_marks_formats_that_cannot_learn(cli):
    command = (
        "sweep iris --rate 0.001 --input-widths 8 --repeats 1 --jobs 1 --epochs 3 --init 99,0,0,0,0"
    )
    assert cli.json(f"{command} --weight-widths 4,24")["accuracy"][0][0] is None
    assert "rounds to nothing" in cli.error(f"{command} --weight-widths 4")


def test_a_sweep_that_diverges_recommends_nothing(cli):
    assert "diverged" in cli.error("sweep diabetes --rate 8 --repeats 1 --jobs 1")


def test_a_sweep_of_a_regression_is_in_rmse(cli):
    printed = cli(
        "sweep diabetes --input-widths 2,8 --weight-widths 24 --repeats 1 --jobs 1"
    ).stdout
    assert "Hold-out rmse" in printed
    assert "--input-format Q4.4" in printed


def test_processes_and_dask_give_the_same_table(cli):
    distributed = pytest.importorskip("dask.distributed")
    alone = cli.json(f"{SMALL_SWEEP} --jobs 1")
    assert cli.json(f"{SMALL_SWEEP} --jobs 2") == alone
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert cli.json(f"{SMALL_SWEEP} --scheduler {cluster.scheduler_address}") == alone
        assert cluster.scheduler.n_tasks > 0
    assert "--scheduler" in cli.error(f"{SMALL_SWEEP} --scheduler nonsense://")
