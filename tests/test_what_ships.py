"""A raw row gives one result in the report, `tlu predict`, the estimators and the compiled C."""

import shutil
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pandas
import pytest

import tlu

GOLDEN = "--simulator golden"
PROGRAM = """
#include <stdio.h>
#include "model.h"
static tlu_state state;
int main(void)
{
    const char *names[] = TLU_CLASS_NAMES;
    int32_t x[TLU_INPUTS];
    double value;
    tlu_init(&state);
    for (int k = 0; scanf("%lf", &value) == 1; k = (k + 1) % TLU_INPUTS) {
        x[k] = (int32_t)tlu_scale(k, value);
        if (k == TLU_INPUTS - 1) puts(names[tlu_classify(&state, x)]);
    }
    return 0;
}
"""


def raw_rows(random, count, placeholder, colours):
    """Skewed readings, so that a wrong fill changes the class, with all that goes wrong in logs."""
    x = random.lognormal(3, 0.7, (count, 3)).round(1)
    frame = pandas.DataFrame(x, columns=["load", "heat", "flow"])
    level = np.log(x) @ [2, -1, 1] + random.normal(0, 0.3, count)
    frame["load"] = frame["load"].mask(random.random(count) < 0.2)
    frame["heat"] = frame["heat"].mask(random.random(count) < 0.1, placeholder)
    frame["flow"] = frame["flow"].mask(random.random(count) < 0.02, random.choice([-7e4, 3e5]))
    if colours:
        frame["colour"] = random.choice([*colours, None], count)
        level += frame["colour"] == colours[0]
    frame["state"] = np.array(["low", "middle", "high"])[np.digitize(level, [5.5, 7])]
    return frame


def as_the_header_says(frame, names):
    """A value for each of the header's inputs. NaN stands for any missing value."""
    columns = []
    for name in names:
        column, _, word = name.partition("=")
        cells = frame[column]
        columns.append((cells == word).astype(float).mask(cells.isna()) if word else cells)
    return np.column_stack(columns)


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
@pytest.mark.parametrize("seed", range(8))
def test_every_way_gives_the_same_answers(cli, seed):
    random = np.random.default_rng(seed)
    placeholder, missing = [(-9999, ""), (-1, "--missing -1")][seed % 2]
    colours = [[], [], ["red", "blue"], ["red", "blue", "green"]][seed // 2]
    options = random.choice(
        ["", "--tables 16", "--degree 2", "--input-format Q3.3", "--multiclass ovo"]
    )
    raw_rows(random, 300, placeholder, colours).to_csv("train.csv", index=False)
    test = raw_rows(random, 200, placeholder, colours)
    test.to_csv("test.csv", index=False)

    run = cli.json(f"train train.csv --test test.csv {missing} {options} {GOLDEN} --save m.json")
    predicted = cli(f"predict m.json test.csv {GOLDEN}").stdout.split()
    assert np.mean(test["state"] == predicted) == run["test_accuracy"]
    assert len(set(predicted)) > 1

    loaded = tlu.load("m.json", simulator="golden")
    assert loaded.feature_names_in_.tolist() == test.columns[:-1].tolist()
    with warnings.catch_warnings(action="ignore"):
        assert loaded.predict(test).tolist() == predicted
        if not colours:
            assert loaded.predict(test.iloc[:, :-1].to_numpy()).tolist() == predicted

    cli("c --model m.json -o model.h")
    Path("main.c").write_text(PROGRAM)
    subprocess.run(["cc", "-std=c99", "main.c", "-o", "main"], check=True)
    values = " ".join(map(str, as_the_header_says(test, run["feature_names"]).flat))
    assert subprocess.check_output(["./main"], input=values, text=True).split() == predicted
