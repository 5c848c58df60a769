"""`--plot` and `tlu sweep`."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.collections import PathCollection
from matplotlib.contour import ContourSet
from PIL import Image

from tlu.plots.page import Picture

GOLDEN = "--simulator golden"
SMALL_SWEEP = "sweep wine --input-widths 2,8 --weight-widths 2,16 --repeats 2"


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each picture or frame, as it is saved: the curve's, and then the boundary's."""
    pictures, save = [], Picture.savefig

    def remember(picture, *where, **how):
        pictures.append([Drawn(axes) for axes in picture.axes])
        save(picture, *where, **how)

    monkeypatch.setattr(Picture, "savefig", remember)
    return pictures


class Drawn:
    """A film clears its axes for each frame, so what they hold is noted."""

    def __init__(self, axes):
        self.title, self.labels = axes.get_title("left"), (axes.get_xlabel(), axes.get_ylabel())
        self.lines = [line.get_xydata() for line in axes.lines]
        self.arrows = [np.subtract(t.xy, t.xyann) for t in axes.texts if t.arrow_patch]
        self.words = {t.get_text(): t.zorder for t in axes.texts if t.get_text()}
        self.dot_layers = [c.zorder for c in axes.collections if isinstance(c, PathCollection)]
        contours = [each for each in axes.collections if isinstance(each, ContourSet)]
        self.edges = [each.get_paths()[0].vertices for each in contours]


def test_the_boundary_is_drawn_where_the_weights_put_it(cli, drawn):
    cli(f"train and --textbook {GOLDEN} --plot and.png")
    ((curve, boundary),) = drawn
    assert curve.lines[1][:, 1].tolist() == [1, 3, 3, 2, 1, 0]
    x1, x2 = boundary.edges[0].T
    assert 2 * x1 + x2 - 2 == pytest.approx(np.zeros(len(x1)), abs=1e-9)
    assert boundary.title.endswith("2·x1 + 1·x2 − 2 = 0")
    ((across, up),) = boundary.arrows
    assert across == pytest.approx(2 * up)
    assert up > 0


def test_a_small_run_has_a_frame_for_each_update(cli, drawn):
    cli(f"train or --textbook {GOLDEN} --plot or.gif")
    start, *updates, end = [boundary for _, boundary in drawn[:6]]
    assert (start.title[:12], end.title[:13]) == ("At the start", "After epoch 4")
    assert [frame.title.splitlines() for frame in updates[:2]] == [
        ["Epoch 1, update 1: row 2, at (0, 1)", "0·x1 + 1·x2 + 1 = 0"],
        ["Epoch 2, update 2: row 1, at (0, 0)", "0·x1 + 1·x2 + 0 = 0"],
    ]
    rings = [frame.lines[-1].tolist() for frame in updates]
    assert rings == [[[0, 1]], [[0, 0]], [[1, 0]], [[0, 0]]]
    assert Image.open("or.gif").n_frames == 2 + len(updates)


@pytest.mark.parametrize(("bias", "is_off"), [(-1.5, False), (50, True)])
def test_words_hide_no_row_and_explain_a_missing_line(cli, drawn, bias, is_off):
    cli(f"train and --textbook --init 1,1,{bias} --epochs 0 {GOLDEN} --plot and.png")
    boundary = drawn[0][-1]
    assert ("The line is off the picture" in boundary.words) == is_off
    assert boundary.words["w = (1, 1)"] < min(boundary.dot_layers)


def test_a_long_run_has_frames_for_epochs(cli, drawn):
    cli(f"train iris --epochs 2 {GOLDEN} --view 3,4 --plot iris.gif")
    titles = [boundary.title.splitlines()[0] for _, boundary in drawn[:3]]
    assert titles == ["At the start", "After epoch 1", "After epoch 2"]


def test_the_delta_rule_plots_its_sse(cli, drawn):
    run = cli.json(f"train and --textbook --rule delta --rate 0.1 --epochs 5 {GOLDEN} --plot a.png")
    curve, _ = drawn[0]
    assert (curve.labels[1], curve.lines[1][-1, 1]) == ("SSE", pytest.approx(run["sse"]))


def test_of_many_features_it_shows_the_two_that_decide(cli, drawn):
    x = np.random.default_rng(0).uniform(-1, 1, (300, 5))
    rows = [(*row, int(row[1] > row[3])) for row in x.tolist()]
    cli(f"train {cli.csv([list('abcdey'), *rows])} --epochs 20 {GOLDEN} --plot plot.png")
    _, boundary = drawn[0]
    assert boundary.labels == ("b", "d")
    b, d = boundary.edges[0].T
    assert b == pytest.approx(d, abs=0.1)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("iris --window 2 --plot a.gif", "--window has none"),
        ("diabetes --plot a.gif", "regression on several columns has none"),
        ("iris --view 1,stem --plot a.png", "'stem' is not among"),
        ("iris --view 1,1 --plot a.png", "two different"),
        ("iris --view 1,2", "of a --plot"),
    ],
)
def test_what_cannot_be_drawn_is_refused(cli, options, named):
    assert named in cli.error(f"train {options}")


@pytest.mark.parametrize(
    "job",
    [
        "spirals --tables 8",
        "iris --window 2",
        "iris --ignore 1,2,3",
        "diabetes --ignore 1,2,4,5,6,7,8,9,10",
    ],
)
def test_each_kind_of_job_gets_a_picture(cli, job):
    cli(f"train {job} --epochs 5 {GOLDEN} --plot plot.png")
    assert len(Image.open("plot.png").getcolors(1 << 20)) > 50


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
