"""Saving a model, predicting with it, and going on from it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlu import data, model_file
from tlu.defaults import core_for
from tlu.errors import InputError
from tlu.options import CoreOptions, ShapeOptions, TrainingOptions

SAVED = Path(__file__).parents[1] / "saved/version-1.json"
GOLDEN = "--simulator golden"
ANIMALS = [
    (4, "short", "cat"),
    (30, "long", "dog"),
    ("NA", "long", "cat"),
    (22, "short", "dog"),
    (0.3, "none", "fish"),
    (0.1, "none", "fish"),
]
PETS = [("Id", "mass", "coat", "pet")] + [(k, *row) for k, row in enumerate(ANIMALS * 2, start=1)]


def holds(new, old):
    """Whether `new` has all that `old` has. It may have further keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_file_of_each_version_opens_whole(cli, version):
    """These stand for users' own. They are never made again; a new format gets a migration."""
    saved = SAVED.with_name(f"version-{version}.json")
    model_file.save(model_file.load(saved), "again.json")
    old, new = (json.loads(path.read_text()) for path in (saved, Path("again.json")))
    old["settings"]["lookahead"] = None  # which leaves the choice open, as False did
    fills = [each.pop("fill") for each in old["schema"]["features"] if not each["categories"]]
    assert old["scaling"].pop("fences", []) == new["gaps"]["placeholders"]
    assert new["gaps"]["fills"] == [*fills, 1, 0, 0]  # a missing coat is "long"
    assert {name: str(value) for name, value in new["options"].items()} == old["options"]
    assert all(holds(new[key], old[key]) for key in ("settings", "schema", "scaling"))
    rows = cli.csv([("coat", "mass"), ("short", 3.5), ("long", 28), ("none", 0.2)])
    assert cli("predict", saved, rows).stdout.split() == ["cat", "dog", "fish"]


def test_a_file_of_version_4_opens_whole(cli):
    saved = SAVED.with_name("version-4.json")
    model_file.save(model_file.load(saved), "again.json")
    old, new = (json.loads(path.read_text()) for path in (saved, Path("again.json")))
    assert all(holds(new[key], old[key]) for key in old.keys() - {"version", "checksum"})
    rows = cli.csv([("coat", "mass"), ("short", 3.5), ("long", 28), ("none", 0.2), ("long", -1)])
    assert cli("predict", saved, rows).stdout.split() == ["cat", "dog", "fish", "cat"]


def test_a_model_keeps_its_kind_of_multipliers_through_further_training(cli):
    def trained(options):
        cli(f"train and {GOLDEN} {options} --save next.json")
        return model_file.load("next.json")

    model = trained("")
    assert not model.settings.build.logic_multipliers
    # As version 1 has it: in the settings, though nobody typed it.
    in_logic = replace(model, settings=replace(model.settings, logic_multipliers=True))
    model_file.save(in_logic, "old.json")
    assert trained("--model old.json").settings.build.logic_multipliers
    assert not trained("--model old.json --no-logic-multipliers").settings.build.logic_multipliers


@pytest.mark.parametrize(
    "options",
    ["", "--textbook --epochs 5", "--multiclass ovo --degree 2", "--no-scale", "--rule delta"],
)
def test_predict_gives_what_training_measured(cli, options):
    run = cli.json(f"train iris {GOLDEN} --save model.json {options}")
    labels = np.array(cli(f"predict model.json iris {GOLDEN}").stdout.split(), int)
    assert (labels == data.load("iris")[1].y[:, 0]).mean() == run["accuracy"]


def test_predict_finds_columns_by_name_and_fills_as_training_did(cli):
    cli(f"train {cli.csv(PETS)} {GOLDEN} --save model.json")
    rows = cli.csv(
        [("coat", "owner", "mass"), ("long", "Ann", "?"), ("none", "Bo", 0.2), ("long", "Cy", 1e9)],
        "new.csv",
    )
    result = cli(f"predict model.json {rows}")
    assert result.stdout.split() == ["cat", "fish", "dog"]
    assert "1 value clipped" in result.stderr


def test_predict_prints_a_line_for_a_row_of_empty_cells(cli):
    rows = cli.csv([("mass", "coat"), (28, "long"), ("", ""), (), (0.2, "none"), ("", "")])
    assert cli(f"predict {GOLDEN}", SAVED, rows).stdout == "dog\ncat\nfish\n"


def test_a_model_keeps_the_fences_that_it_was_saved_with(cli):
    """The expected values are those that 0.3.0 gave."""
    rows = cli.csv([["t"], [9999], [-9999], [50], ["?"]])
    run = cli.json(f"predict {GOLDEN}", SAVED.with_name("version-3-fences.json"), rows)
    assert run["predictions"] == [
        9.949134826660156,
        9.949134826660156,
        150.01702797412872,
        7.514985740184784,
    ]


def test_predict_runs_the_core_that_ships(cli):
    cli(f"train and --textbook {GOLDEN} --save model.json")  # 2·x1 + x2 - 2, on inputs -4 to 3
    result = cli("predict model.json", cli.csv([(100, -4), (-100, 1000), (1, 0.4)]))
    assert result.stdout.split() == ["0", "0", "0"]
    assert "3 values clipped" in result.stderr
    assert "1 value rounded to the inputs' step of 1" in result.stderr


def test_regression_predicts_values(cli):
    line = cli.csv([(x, 2 * x + 1) for x in range(8)])
    cli(f"train {line} --regress {GOLDEN} --save model.json")
    values = cli("predict model.json", cli.csv([(2,), (50,)], "new.csv")).stdout.split()
    assert list(map(float, values)) == pytest.approx([5, 101], rel=1e-3)


def test_test_rows_are_scored_against_their_own_values(cli):
    line = cli.csv([(x, 2 * x) for x in range(8)])
    far = cli.csv([(2, 1004)], "far.csv")
    run = cli.json(f"train {line} --regress {GOLDEN} --test {far}")
    assert run["test_rmse"] == pytest.approx(1000, rel=1e-3)


def test_one_label_is_no_formula_either(cli):
    rows = cli.csv([("x", "label"), (0, "=1+1"), (5, "-2"), (5, "-2"), (0, "=1+1"), (0, "=1+1")])
    cli(f"train {rows} {GOLDEN} --save model.json")
    assert cli(f"predict model.json {rows} {GOLDEN}").stdout.split()[:2] == ["'=1+1", "-2"]
    assert cli.json(f"predict model.json {rows} {GOLDEN}")["predictions"][0] == "=1+1"


def test_a_formula_after_a_comma_stays_inside_its_label(cli):
    rows = cli.csv([("x", "label"), *[(0, '"a,=1+1"'), (5, '"b,c"')] * 2])
    cli(f"train {rows} {GOLDEN} --save model.json")
    assert cli(f"predict model.json {rows} {GOLDEN}").stdout.split()[:2] == ['"a,=1+1"', "b,c"]


def test_the_report_names_the_label(cli):
    command = f"train {cli.csv(PETS, 'long' * 20 + '.csv')} {GOLDEN}"
    assert "3 classes of 'pet'" in cli(command).stdout.splitlines()[0]
    assert cli.json(command)["target"] == "pet"


def test_several_labels_are_csv_that_no_spreadsheet_runs(cli):
    rows = cli.csv([("x", "a", "b"), (0, "=1+1", -1), (1, "@b", 1)])
    cli(f"train {rows} --target a --target b {GOLDEN} --save model.json")
    assert cli(f"predict model.json {rows}").stdout == "'=1+1,-1\n'@b,1\n"


@pytest.mark.parametrize(
    "options", ["--textbook --rate 0.1", "--no-shuffle --keep last --margin none"]
)
def test_going_on_from_a_model_equals_one_longer_run(cli, options):
    whole = cli.json(f"train iris {options} --epochs 6 {GOLDEN}")
    cli(f"train iris {options} --epochs 2 {GOLDEN} --save model.json")
    rest = cli.json(f"train iris --model model.json --epochs 4 {GOLDEN} --save model.json")
    assert (rest["weights"], rest["mistakes"]) == (whole["weights"], whole["mistakes"][2:])


@pytest.mark.parametrize(
    "options",
    [
        "--degree 2",
        "--no-scale",
        "--textbook",
        "--init random",
        "--target mass",
        "--regress",
        "--holdout 0.5",
    ],
)
def test_options_that_contradict_a_model_are_refused(cli, options):
    assert options.split()[0].removeprefix("--no-") in cli.error(
        f"train {cli.csv(PETS)} {options} --model", SAVED
    )


def test_the_command_that_made_a_model_may_be_repeated(cli):
    options = f"--target pet --ignore Id --categorical coat --degree 1 {GOLDEN}"
    assert cli.json(f"train {cli.csv(PETS)} {options} --model", SAVED)["accuracy"] == 1


@pytest.mark.filterwarnings("default")
def test_rounding_a_models_weights_is_noted(cli):
    noted = cli("verilog -o core.v --rule delta --weight-format Q8.0 --model", SAVED).stderr
    assert "of the start weights were rounded to Q8.0, by up to 0.5" in noted


def test_a_sensor_core_with_a_margin_gets_room_for_its_weights(cli):
    cli("verilog -o core.v --raw-input u12 --margin 20")
    assert "Q12.4" in Path("core.v").read_text()


def test_a_core_is_built_only_in_its_models_shape(cli):
    assert "--inputs 9 conflicts with the model" in cli.error(
        "verilog -o core.v --inputs 9 --model", SAVED
    )
    cli(f"train and --textbook {GOLDEN} --save model.json")
    assert "decimal" in cli.error("verilog -o core.v --model model.json --weight-format Q8.8")


@given(st.data())
def test_a_damaged_file_is_refused_or_reads_the_same(tmp_path, drawn):
    content = bytearray(SAVED.read_bytes())
    at = drawn.draw(st.integers(0, len(content) - 1))
    content[at : at + drawn.draw(st.sampled_from([0, 1, 1, 9, 9999]))] = drawn.draw(
        st.sampled_from([b"", b"7", b"-", b"\0", b"\xff", b" "])
    )
    (tmp_path / "model.json").write_bytes(content)
    try:
        model = model_file.load(tmp_path / "model.json")
    except InputError:
        return
    assert model == model_file.load(SAVED)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editor_may_resave_a_model(tmp_path, encoding):
    text = json.dumps(json.loads(SAVED.read_text()), indent=4, sort_keys=True)
    (tmp_path / "model.json").write_text(text, encoding, newline="\r\n")
    assert model_file.load(tmp_path / "model.json") == model_file.load(SAVED)


def test_other_files_and_versions_are_named(cli):
    assert "cannot read" in cli.error("predict missing.json iris")
    Path("list.json").write_text("[]")
    assert "not a model" in cli.error("predict list.json iris")
    Path("newer.json").write_text(SAVED.read_text().replace('"version": 1', '"version": 99'))
    assert "version 99" in cli.error("predict newer.json iris")


def test_a_whole_file_that_makes_no_sense_is_refused(cli):
    model = model_file.load(SAVED)
    object.__setattr__(model.settings, "classes", 4)
    model_file.save(model, "model.json")
    said = cli.error("predict model.json iris")
    assert "not a valid model" in said
    assert "Value error" not in said


def test_with_a_test_file_each_note_names_its_file(cli):
    for name in ("first.csv", "second.csv"):
        cli.csv([("x", "label"), (0, "a"), (1, "b"), (2, "")], name)
    notes = cli.json("train first.csv --test second.csv --simulator golden")["notes"]
    assert [note for note in notes if "without a label" in note] == [
        f"in {name}, left out 1 row without a label, from line 4"
        for name in ("first.csv", "second.csv")
    ]


@pytest.mark.parametrize("option", ["--lookahead", "--threshold 1", "--tie 1"])
@pytest.mark.parametrize("command", [f"train iris --epochs 1 {GOLDEN}", "verilog -o core.v"])
def test_a_joint_model_changes_its_rule_only_when_asked(cli, command, option):
    cli(f"train iris --epochs 2 {GOLDEN} --save model.json")
    said = cli.error(f"{command} --model model.json {option}")
    assert option.split()[0] in said
    assert "--multiclass ovr" in said
    if command.startswith("train"):
        run = cli.json(f"{command} --model model.json {option} --multiclass ovr")
        assert run["multiclass"] == "ovr"


@pytest.mark.parametrize(
    ("saved", "typed", "engine"),
    [
        ("--lanes 1", "", "folded"),
        ("--lanes 1", "--no-lookahead", "folded"),
        ("--lanes 1", "--optimize speed", "lookahead"),
        ("--lanes 1", "--lookahead", "lookahead"),
        ("--lanes 1", "--pipeline 2", "parallel"),
        ("--lookahead", "--lanes 1", "folded"),
        ("--lookahead", "--pipeline 3", "lookahead"),
        ("--pipeline 2", "--lanes 1", "folded"),
        ("--pipeline 2", "--optimize area", "folded"),
    ],
)
def test_a_build_that_is_asked_for_overrules_the_models(cli, saved, typed, engine):
    # A gate's core is so small that folding would not shrink it.
    train = "train iris --epochs 1" if "area" in typed else "train and"
    cli(f"{train} {saved} {GOLDEN} --save model.json")
    cli(f"{train} --model model.json {typed} {GOLDEN} --save next.json")
    assert model_file.load("next.json").settings.build.engine == engine
    asked = TrainingOptions(**model_file.load("next.json").options)
    if typed:
        name = typed.split()[0].removeprefix("--").removeprefix("no-")
        options = CoreOptions(model="model.json", **{name: getattr(asked, name)})
        assert core_for(options, ShapeOptions())[0].build.engine == engine


@pytest.mark.parametrize("command", [f"train and {GOLDEN}", "verilog -o core.v"])
def test_a_folded_core_refuses_a_depth(cli, command):
    assert "--lanes 1 folds" in cli.error(f"{command} --lanes 1 --pipeline 3")


def test_a_saved_depth_that_a_folded_core_had_no_use_for_is_no_obstacle(cli):
    cli(f"train and --lanes 1 {GOLDEN} --save model.json")
    model = model_file.load("model.json")
    both = replace(model.settings, pipeline=3)
    model_file.save(
        replace(model, settings=both, options=model.options | {"pipeline": 3}), "both.json"
    )
    assert cli.json(f"train and --model both.json {GOLDEN}")["accuracy"] == 1
    assert "1 multiplier" in cli("verilog --model both.json -o core.v").stdout


def test_an_older_models_missing_number_is_a_placeholder_for_arrays_and_c():
    model = model_file.load(SAVED.with_name("version-3-missing.json"))
    assert model.gaps.placeholders == ((0, -999, -999, 7),)
