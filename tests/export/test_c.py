"""`tlu c`: the header, compiled strictly and run under the sanitizer beside the golden model."""

import subprocess
import tempfile
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import settings as examples

from tests import strategies
from tests.emitted import RAW, needs, run
from tlu import model_file
from tlu.errors import InputError
from tlu.export.c import c_model
from tlu.golden_model import GoldenModel
from tlu.golden_model.classes import rejection
from tlu.machine import Rows, in_order
from tlu.settings import CoreSettings, RawInput
from tlu.spec.formats import Code, Format

pytestmark = needs("cc", "c++")
STRICT = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror")
SANITIZED = ("-fsanitize=undefined,bounds", "-fno-sanitize-recover=all")
DRIVER = Path(__file__).with_name("c_driver.c")


def present(settings, rows, schedule):
    """The lines of integers that the driver prints."""
    target = "int"
    if settings.target_format:
        target = "int64_t" if settings.target_format.width > 32 else "int32_t"
    defined = {"TARGET": target, "MAX_SHIFT": settings.max_shift, "DECAY": settings.decay or 0}
    defined["FROZEN"] = 0
    if settings.frozen:
        defined |= {"FROZEN": 1, "MAX_SHIFT": 0, "DECAY": 0}
    controls = [schedule[name].astype(int) for name in ("learn", "last", "shift")]
    lines = np.column_stack([*controls, rows.target, rows.x])
    with tempfile.TemporaryDirectory() as folder:
        header, program = Path(folder, "model.h"), Path(folder, "driver")
        header.write_text(c_model(settings))
        flags = [f"-I{folder}", *(f"-D{name}={value}" for name, value in defined.items())]
        assert run("c++", *STRICT, *flags, "-fsyntax-only", "-x", "c++", DRIVER) == ""
        assert run("cc", "-std=c99", *STRICT, *SANITIZED, *flags, "-o", program, DRIVER) == ""
        text = " ".join(map(str, lines.flat))
        printed = subprocess.check_output([program], input=text, text=True, timeout=60)
    return [list(map(int, line.split())) for line in printed.splitlines()]


def lines_for(settings, nets, classes):
    """What the driver must print for these results."""
    if added := rejection(settings, nets):
        answers = np.where(added["unknown"], -3, classes.astype(int))
        return np.hstack([answers, nets, added["score"]]).tolist()
    return np.hstack([nets if settings.spec.regression else classes, nets]).tolist()


def check(settings):
    """Returns the counters."""
    rows, schedule = strategies.stimulus(settings, 120)
    schedule["reverse"] = False
    golden = GoldenModel(replace(settings, counter_width=32), compiled=False)
    nets, classes = golden.run(rows, schedule)
    *results, weights, counters = present(settings, rows, schedule)
    assert results == lines_for(settings, nets, classes)
    assert weights == golden.read_weights().flatten().tolist()
    expected = golden.take_counters()
    assert counters == list(expected)
    return expected


@pytest.mark.slow
@examples(max_examples=60)
@given(strategies.cores())
def test_any_model_equals_the_golden_model(settings):
    try:
        settings = replace(settings, batch=1)
        c_model(settings)
    except InputError:
        reject()
    check(settings)


NARROW = CoreSettings(inputs=2, weight_format="Q4.4", rate=Fraction(3, 2))
FITTING = replace(NARROW, rule="delta", target_format=Format(8, 2))
TABLES = strategies.tables(4, Format(8, 4), count=5, bits=3)
FRAME = replace(strategies.frame(2, Format(8, 4), length=17, count=4, seed=3), scale=5)
WIDEST_CODES = RawInput(Code(32, False), (1 << 31, 5), (Fraction(3, 1 << 28),) * 2)
KINDS = {
    "ovr": replace(NARROW, classes=3, margin=Fraction(1), fixed_bias=True),
    "ovo": replace(NARROW, classes=4, multiclass="ovo", threshold=Fraction(1, 2), tie=1),
    "joint": replace(NARROW, classes=3, multiclass="joint"),
    "joint-margin": replace(NARROW, classes=5, multiclass="joint", margin=Fraction(9)),
    "nodes": replace(NARROW, nodes=3, max_shift=2),
    "delta": replace(NARROW, classes=3, rule="delta", decay=2, max_shift=4),
    "regression": replace(FITTING, nodes=2, degree=2),
    "wide-targets": replace(FITTING, target_format=Format(40, 2)),
    "raw-window": replace(NARROW, raw_input=RAW, window=3, degree=2),
    "widest-codes": replace(NARROW, raw_input=WIDEST_CODES),
    "tables": replace(NARROW, classes=3, window=2, tables=TABLES, rate=Fraction(5)),
    "ovo-floor": replace(NARROW, classes=5, multiclass="ovo", floor=9),
    "nodes-floor": replace(NARROW, nodes=2, threshold=Fraction(1, 3), floor=9),
    "hebb": replace(NARROW, rule="hebb", rate=1, window=2, tables=TABLES, floor=20),
    "anomaly": replace(NARROW, rule="hebb", rate=1, window=2, tables=TABLES, classes=1, floor=20),
    "tables-regression": replace(FITTING, window=2, tables=TABLES),
    "frame": replace(NARROW, raw_input=RAW, frame=FRAME, classes=3, rate=Fraction(9), margin=99),
    "frame-products": replace(FITTING, frame=FRAME, degree=2),
    "frame-tables": replace(NARROW, frame=FRAME, tables=TABLES, rate=Fraction(5), margin=99),
    "64-bit-nets": replace(NARROW, input_format="Q32.0", weight_format="Q31.0", rate=Fraction(1)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_saturates_as_the_golden_model_does(kind):
    assert check(KINDS[kind]).saturations


@pytest.mark.parametrize("kind", ["ovo", "nodes", "regression", "raw-window", "tables", "hebb"])
def test_a_frozen_model_gives_the_same_nets(kind):
    learner = replace(KINDS[kind], decay=None)
    rows, schedule = strategies.stimulus(learner, 60)
    golden = GoldenModel(learner, compiled=False)
    golden.run(rows, schedule)
    trained = learner.starting_from(tuple(map(tuple, golden.read_weights().tolist())))
    nets, classes = GoldenModel(trained, compiled=False).look(rows)
    printed = present(replace(trained, frozen=True), rows, in_order(len(rows.x), learn=False))
    assert printed == lines_for(trained, nets, classes)
    assert nets.any()


def test_one_target_that_is_no_class_keeps_the_whole_row_from_teaching():
    rows = Rows(np.full((3, 2), 16), np.array([[-1, 1, 1], [1, 1, 2], [0, 1, 0]]))
    *_, weights, (updates, _, _) = present(KINDS["nodes"], rows, in_order(3, learn=True))
    assert (weights, updates) == ([0, 0, 0, 24, 24, 24, 0, 0, 0], 1)


def test_inputs_outside_their_format_are_clipped_and_targets_that_are_no_class_ignored():
    settings = replace(NARROW, init=((1, 2, 0),))
    rows = Rows(np.array([[2**31 - 1, -(2**31)]] * 2), np.array([[-1], [2]]))
    *results, weights, counters = present(settings, rows, in_order(2, learn=True))
    assert results == [[0, 127 - 2 * 128]] * 2
    assert (weights, counters) == ([1, 2, 0], [0, 0, 4])


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--batch 4", "--batch"),
        ("--input-format Q33.0", "--input-format"),
        ("--input-format Q32.0 --weight-format Q33.0", "nets need 66"),
        ("--rule delta --rate 0.001 --input-format Q16.8 --weight-format Q16.20", "errors need"),
        ("--model decimal.json", "binary formats"),
        ("--name 2fast", "--name"),
        ("--frozen", "needs weights"),
        ("--frozen --init 1,1,1 --rate 2", "--rate cannot go with --frozen"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(cli, options, named):
    cli("train worked-example --textbook --rate 0.1 --simulator golden --save decimal.json")
    assert named in cli.error(f"c -o model.h {options}")
    assert not Path("model.h").exists()


def test_it_does_not_write_over_the_model(cli):
    cli("train iris --epochs 1 --simulator golden --save model.json")
    assert "write over" in cli.error("c --model model.json -o model.json")


def test_from_real_values_it_names_the_classes_that_predict_does(cli):
    labels = ['say "??/" \\', "*/ #error %s\té", "??/"]
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(300, 2)) + [[0, 0], [3, 0], [0, 3]] * 100).round(2)
    x[::50, 1] = 9999  # which training takes for a placeholder
    quoted = ['"' + label.replace('"', '""') + '"' for label in labels]
    cli.csv([["a */", "b \\", "y"], *([*row, quoted[k % 3]] for k, row in enumerate(x))])
    cli("train data.csv --epochs 3 --simulator golden --save model.json")
    cli("c --model model.json --name left -o left.h")
    cli("c --model model.json --name right -o right.h")
    Path("user.c").write_text("""
        #include <stdio.h>
        #include "left.h"
        #include "right.h"
        int main(void) {
            const char *names[] = LEFT_CLASS_NAMES;
            left_state state;
            left_init(&state);
            for (double a, b; scanf("%lf %lf", &a, &b) == 2;) {
                const int32_t x[] = {(int32_t)left_scale(0, a), (int32_t)left_scale(1, b)};
                puts(names[left_classify(&state, x)]);
            }
        }
    """)
    assert run("cc", "-std=c99", "-O2", *STRICT, "-o", "user", "user.c") == ""
    printed = subprocess.check_output(["./user"], input=" ".join(map(str, x.flat)), text=True)

    model = model_file.load("model.json")
    assert model.gaps.placeholders
    predictions = cli.json("predict model.json data.csv --simulator golden")["predictions"]
    assert printed.splitlines() == predictions


def test_firmware_can_forget_a_class_and_move_the_floor(cli):
    cli("c --rule hebb --tables 8 --spare-classes 1 --floor 9 -o model.h")
    Path("user.c").write_text("""
        #include <assert.h>
        #include "model.h"
        int main(void) {
            static tlu_state state;
            const int32_t a[] = {-90, -70}, b[] = {80, 100};
            tlu_init(&state);
            assert(tlu_learn(&state, a, 0) == TLU_UNKNOWN);
            assert(tlu_learn(&state, b, 2) == TLU_UNKNOWN);
            assert(tlu_classify(&state, b) == TLU_UNKNOWN && tlu_score(&state) == 8);
            state.floor = 8;
            assert(!tlu_forget(&state, 3) && !tlu_forget(&state, -2));
            assert(tlu_classify(&state, a) == 0 && tlu_classify(&state, b) == 2);
            assert(tlu_forget(&state, 2));
            assert(tlu_classify(&state, a) == 0 && tlu_classify(&state, b) == TLU_UNKNOWN);
            assert(tlu_forget(&state, -1));
            assert(tlu_classify(&state, a) == TLU_UNKNOWN && !tlu_score(&state));
            assert(state.floor == 8);
        }
    """)
    assert run("cc", "-std=c99", *STRICT, *SANITIZED, "-o", "user", "user.c") == ""
    assert run("./user") == ""
