"""Hebb's rule, the floor, anomalies and later classes, from the command line."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from tests.emitted import icarus, needs
from tests.fpga.boards import planned
from tests.fpga.simulated_board import SimulatedBoard
from tlu import model_file
from tlu.fpga import link

GOLDEN = "--simulator golden"
CENTRES = {"a": (0, 0, 0), "b": (4, 0, 0), "c": (0, 4, 0), "d": (0, 0, 4)}


def blobs(cli, name, labels, count=40, seed=0, spread=1.0):
    rng = np.random.default_rng(seed)
    rows = [[*rng.normal(CENTRES[k], spread).round(2), k] for k in labels for _ in range(count)]
    return cli.csv([["x", "y", "z", "kind"], *rows], name)


def weights_of(path):
    return np.array(model_file.load(path).settings.start_weights)


def test_classes_in_any_order_give_the_same_weights_and_leave_the_others_alone(cli):
    everything = blobs(cli, "all.csv", "abc")
    cli(f"train {everything} --rule hebb --epochs 0 --save blank.json {GOLDEN}")
    once = cli.json(f"train {everything} --rule hebb {GOLDEN}")
    assert (once["epochs"], np.shape(once["weights"])) == (1, (3, 128 * 64))
    assert np.unique(once["weights"]).tolist() == [0, 1, 2, 3]
    header, *lines = Path(everything).read_text().splitlines()
    for order in ("cab", "bca"):
        model = "blank.json"
        for label in order:
            Path("one.csv").write_text("\n".join([header, *(r for r in lines if r[-1] == label)]))
            before = weights_of(model)
            cli(f"train one.csv --model {model} --save taught.json {GOLDEN}")
            model, own = "taught.json", "abc".index(label)
            assert np.flatnonzero((weights_of(model) != before).any(axis=1)).tolist() == [own]
        assert weights_of(model).tolist() == once["weights"]


def test_two_classes_have_two_units_and_a_wider_format_counts_every_row(cli):
    data = blobs(cli, "data.csv", "ab", count=9)
    run = cli.json(f"train {data} --rule hebb --tables 3 --table-bits 2 --weight-format Q8.0")
    assert run["matches_golden_model"]
    assert np.sum(run["weights"], axis=1).tolist() == [9 * 3, 9 * 3]


@pytest.mark.parametrize(
    "options", ["", "--rule hebb", "--multiclass ovo", "--rule delta", "--tables 16"]
)
def test_about_the_share_asked_for_is_unknown_and_the_rest_are_more_often_right(cli, options):
    train = blobs(cli, "train.csv", "abc", count=150, spread=1.5)
    test = blobs(cli, "test.csv", "abc", count=500, seed=1, spread=1.5)
    run = cli.json(f"train {train} --test {test} --reject 0.2 {options} --save m.json {GOLDEN}")
    assert 0.14 < run["test_rejected"] < 0.26
    printed = cli(f"predict m.json {test} --scores {GOLDEN}").stdout.split()
    labels, scores = np.array([line.split(",") for line in printed]).T
    unknown = labels == "unknown"
    assert (unknown == (scores.astype(float) < run["floor"])).all()
    assert unknown.mean() == run["test_rejected"]
    assert (labels == np.repeat(list("abc"), 500))[~unknown].mean() == run["test_accuracy_of_rest"]
    if "hebb" not in options:  # whose score tells strange rows, and not those between two classes
        assert run["test_accuracy_of_rest"] > run["test_accuracy"] + 0.03


def test_a_score_is_the_lead_over_the_next_net(cli):
    data = cli.csv([[3, "a"], [-1, "b"], [0, "c"]])
    cli(f"train {data} --textbook --epochs 0 --init 2,0,-1,0,1,0.5 --floor 1 --save m.json")
    assert cli(f"predict m.json {data} --scores").stdout.split() == [
        "a,2.5",
        "b,1.5",
        "unknown,0.5",
    ]


def test_teaching_leaves_the_floor_unless_a_share_is_given_again(cli):
    first, more = blobs(cli, "first.csv", "ab"), blobs(cli, "more.csv", "ab", 200, seed=1)
    floor = cli.json(f"train {first} --rule hebb --reject 0.1 --save m.json {GOLDEN}")["floor"]
    assert cli.json(f"train {more} --model m.json {GOLDEN}")["floor"] == floor
    assert cli.json(f"train {more} --model m.json --reject 0.1 {GOLDEN}")["floor"] > floor


def test_a_new_label_takes_a_spare_class_and_then_a_new_unit(cli):
    cli(f"train {blobs(cli, 'bc.csv', 'bc')} --rule hebb --spare-classes 1 --save m.json {GOLDEN}")
    before = weights_of("m.json")
    assert before.any(axis=1).tolist() == [True, True, False]
    for label, classes in (("d", "bcd"), ("a", "bcda")):
        data = blobs(cli, "new.csv", label)
        run = cli.json(f"train {data} --model m.json --save m.json {GOLDEN}")
        assert run["classes"] == list(classes)
        assert f"added the class {label!r} to the model" in run["notes"]
        assert run["weights"][:2] == before[:2].tolist()
    centres = cli.csv([["x", "y", "z"], *CENTRES.values()])
    assert cli(f"predict m.json {centres} {GOLDEN}").stdout.split() == list("abcd")


def test_a_spare_class_that_the_field_taught_keeps_its_unit(cli):
    cli(f"train {blobs(cli, 'ab.csv', 'ab')} --rule hebb --spare-classes 2 --save m.json {GOLDEN}")
    model, weights = model_file.load("m.json"), weights_of("m.json")
    weights[2, 0] = 1
    model_file.save(model.with_weights(weights), "m.json")
    run = cli.json(f"train {blobs(cli, 'c.csv', 'c')} --model m.json {GOLDEN}")
    assert run["classes"] == ["a", "b", "(spare 2)", "c"]
    assert "'c' did not join '(spare 2)'" in " ".join(run["notes"])


def test_a_label_among_normal_rows_is_pointed_out(cli):
    for data, name in (("iris", "target"), (blobs(cli, "ab.csv", "ab"), "kind")):
        notes = cli.json(f"train {data} --anomaly {GOLDEN}")["notes"]
        assert any(name in note and "if it is a label, give --ignore" in note for note in notes)


@pytest.mark.parametrize(
    ("old", "options"),
    list(product(["bc", "bcd"], ["", "--multiclass ovo", "--rule delta", "--tables 32"])),
)
def test_under_any_rule_a_new_label_adds_a_class_and_the_old_units_keep_their_meaning(
    cli, old, options
):
    first, everything = blobs(cli, "first.csv", old), blobs(cli, "all.csv", old + "a", seed=1)
    cli(f"train {first} {options} --save m.json {GOLDEN}")
    cli(f"train {everything} --model m.json --epochs 0 --save grown.json {GOLDEN}")
    before, after = (
        np.array(cli(f"predict {model}.json {first} {GOLDEN}").stdout.split())
        for model in ("m", "grown")
    )
    assert (before == after).mean() > 0.9  # the empty unit wins where every other net is negative
    run = cli.json(f"train {everything} --model m.json {GOLDEN}")
    assert (run["classes"], run["accuracy"] > 0.9) == ([*old, "a"], True)


def test_rows_with_one_class_suggest_anomaly_which_tells_other_rows_from_them(cli):
    normal = blobs(cli, "normal.csv", "a", count=1000)
    assert "--anomaly --ignore 4" in cli.error(f"train {normal}")
    run = cli.json(f"train {normal} --anomaly --holdout 0.5 --save m.json {GOLDEN}")
    assert (run["features"], len(run["weights"]), run["test_accuracy"]) == (3, 1, None)
    assert run["test_rejected"] < 0.03
    new = cli.csv([["z", "y", "x"], [0, 0, 0], [0, 6, 0], [-50, 0, 0]])
    assert cli(f"predict m.json {new} {GOLDEN}").stdout.split() == ["normal", *["unknown"] * 2]


def test_a_far_value_is_unknown_even_where_every_cell_is_full(cli):
    """Nines are no placeholder here, and a column that never moved is watched too."""
    x = np.c_[np.random.default_rng(0).uniform(size=5000), np.zeros(5000)]
    run = cli.json(f"train {cli.csv(x)} --anomaly --reject 0.1 --save m.json {GOLDEN}")
    assert "--weight-format Q8.0" in run["notes"][0]
    new = cli.csv([[0.5, 0], [1.2, 0], [-0.2, 0], [0.5, 1]], "new.csv")
    assert cli(f"predict m.json {new} {GOLDEN}").stdout.split() == ["normal", *["unknown"] * 3]
    x[::1000, 0] = 9999
    cli(f"train {cli.csv(x)} --anomaly --save m.json {GOLDEN}")
    assert not model_file.load("m.json").gaps.placeholders


def test_a_folder_of_normal_recordings_makes_flat_and_railed_frames_unknown(cli):
    rng, time = np.random.default_rng(0), np.arange(64 * 300)
    Path("normal").mkdir()
    for take in range(2):
        hum = 2048 + 600 * np.sin(time * 0.37) + rng.normal(0, 60, len(time))
        cli.csv(hum.astype(int)[:, None], f"normal/take{take}.csv")
    options = f"--anomaly --frame 64 --raw-input u12 --reject 0.05 {GOLDEN}"
    run = cli.json(f"train normal --holdout 0.5 --save m.json {options}")
    assert 0.02 <= run["test_rejected"] <= 0.1
    dead = cli.csv(np.repeat([0, 2048, 4095], 64)[:, None])
    assert cli(f"predict m.json {dead} {GOLDEN}").stdout.split() == ["unknown"] * 3


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("train iris --rule hebb --margin 1", "--margin"),
        ("train iris --rule hebb --rate 2", "--rate"),
        ("train iris --rule hebb --tie 1", "--tie"),
        ("train iris --rule hebb --multiclass ovo", "--multiclass"),
        ("train diabetes --rule hebb", "--rule hebb"),
        ("train iris --spare-classes 1", "--spare-classes goes with --rule hebb"),
        ("train iris --anomaly --spare-classes 1", "--spare-classes"),
        ("train iris --anomaly --rule delta", "--anomaly needs --rule hebb"),
        ("train iris --anomaly --target 5", "--target"),
        ("train iris --anomaly --holdout 0.3 --repeats 2", "--repeats"),
        ("train iris --anomaly --model m.json", "--anomaly"),
        ("train iris --rule hebb --model m.json", "--rule hebb conflicts"),
        ("train iris --reject 0.1 --floor 3", "--reject and --floor"),
        ("train iris --floor -1", "--floor"),
        ("train iris --floor 1e9", "--floor"),
        ("train diabetes --reject 0.1", "regression"),
        ("train named.csv --reject 0.1", "'unknown'"),
        ("verilog --reject 0.1 -o core.v", "--floor"),
        ("verilog --anomaly --classes 3 -o core.v", "--classes"),
        ("verilog --rule hebb --nodes 2 -o core.v", "--rule hebb"),
    ],
)
def test_what_cannot_go_together_is_refused_by_name(cli, command, named):
    cli(f"train iris --epochs 1 --save m.json {GOLDEN}")
    cli.csv([["x", "kind"], [1, "unknown"], [2, "cat"]], "named.csv")
    assert named in cli.error(command)


SMALL = "--tables 4 --table-bits 2"


@needs("iverilog")
@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        f"--anomaly --floor 7 {SMALL}",
        f"--rule hebb --spare-classes 1 --floor 7 {SMALL} --bus wishbone",
        "--classes 3 --floor 9 --bus axi",
        "--frozen --init 1,-1,0.5 --floor 2",
    ],
)
def test_the_testbench_passes(cli, options):
    cli(f"verilog {options} --testbench -o core.v")
    assert "PASS" in icarus("core.v", "core_tb.v").stdout


@needs("iverilog")
@pytest.mark.slow
def test_verify_finds_a_wrong_floor(cli):
    cli(f"verilog --anomaly --floor 12 {SMALL} -o core.v")
    check = f"verify --verilog core.v --anomaly {SMALL} --rows 300"
    cli(f"{check} --floor 12")
    assert "wrong unknown" in cli(f"{check} --floor 3", status=1).output


BENCH = """
module bench;
  reg clk = 0, rst = 1, valid = 0, learn = 1;
  reg [35:0] x;
  wire ready, done, unknown;
  integer k, a, b, c, seed = 1, flagged = 0;
  tlu_core core(.clk(clk), .rst(rst), .i_valid(valid), .i_ready(ready), .i_x(x), .i_target(1'b0),
    .i_learn(learn), .o_valid(done), .o_ready(1'b1), .o_unknown(unknown), .clear(1'b0),
    .w_valid(1'b0), .w_write(1'b0), .w_unit(1'b0), .w_index(13'b0), .w_data(3'b0));
  always #5 clk = !clk;

  task rows(input integer count, input integer drift);
    begin
      flagged = 0;
      for (k = 0; k < count; k = k + 1) begin
        a = 2000 + drift + $random(seed) % 200;
        b = 1500 + $random(seed) % 200;
        c = 2600 + $random(seed) % 200;
        @(negedge clk) {valid, x} = {1'b1, c[11:0], b[11:0], a[11:0]};
        while (!ready) @(negedge clk);
        @(negedge clk) valid = 0;
        while (!done) @(negedge clk);
        flagged = flagged + unknown;
      end
      $display("%0d", flagged);
    end
  endtask

  initial begin
    #42 rst = 0;
    rows(1, 0);
    rows(150, 0);
    learn = 0;
    rows(20, 0);
    rows(20, 800);
    rows(20, -800);
    $finish;
  end
endmodule
"""
FROM_ZERO = "--anomaly --inputs 3 --raw-input u12 --floor 360"


@needs("iverilog")
@pytest.mark.slow
def test_a_core_with_no_data_learns_a_normal_signal_and_flags_one_that_leaves_it(cli):
    cli(f"verilog {FROM_ZERO} -o core.v")
    Path("bench.v").write_text(BENCH)
    first, _, *later = icarus("core.v", "bench.v").stdout.split()[:5]
    assert [first, *later] == ["1", "0", "20", "20"]


@pytest.mark.slow
def test_that_core_routes_on_an_up5k_with_no_dsp_block(cli):
    figures = cli.json(f"synth {FROM_ZERO} --part up5k")
    assert (figures["multipliers"], figures["fmax_mhz"] > 12) == (0, True)


@pytest.mark.slow
def test_a_board_learns_what_is_normal_and_the_host_sets_the_floor(cli, monkeypatch):
    monkeypatch.setattr(link, "ATTEMPTS", 200)
    data = blobs(cli, "normal.csv", "a")
    with SimulatedBoard(planned(inputs=3, anomaly=True, tables=4, table_bits=2)) as board:
        run = cli.json(f"train {data} --anomaly --reject 0.2 --port", board.device)
    assert (run["simulator"], run["updates"], run["floor"] > 0) == ("board", 40, True)
