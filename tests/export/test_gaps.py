"""Missing values, in both C headers and in the Verilog's comment."""

import ctypes
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.emitted import RAW, needs
from tests.export.test_c_header import library
from tlu.export.c import c_header, c_model
from tlu.export.design import Design
from tlu.model import Model
from tlu.model.encoding import Gaps, Placeholder, Scaling
from tlu.settings import CoreSettings, RawInput
from tlu.spec.formats import Code

pytestmark = needs("cc")
FAR = sys.float_info.max
both_headers = pytest.mark.parametrize("bus", [None, "wishbone"])


def compiled(model, bus, source):
    design = Design(model.settings, model, bus=bus, name="tlu")
    Path("model.h").write_text(c_header(design) if bus else c_model(model.settings, model))
    return ctypes.CDLL(library(source))


@both_headers
def test_scale_fills_a_nan_and_each_inputs_own_placeholders(cli, bus):
    everywhere = [Placeholder(k, -999, -999, fill) for k, fill in enumerate((11, 12, 13, 14))]
    zero_in_some = [Placeholder(k, 0, 0, 11 + k) for k in (0, 1, 3)]
    fences = [Placeholder(2, -FAR, -2000, 9), Placeholder(2, 50.5, FAR, 9)]
    model = replace(
        Model.of_core(CoreSettings(inputs=4)),
        gaps=Gaps((11, 12, 13, 14), (*everywhere, *zero_in_some, *fences)),
        scaling=Scaling((10.0,) * 4, (16.0,) * 4),  # so a step is 1
    )
    source = '#include "model.h"\nint scale(int k, double v) { return (int)tlu_scale(k, v); }'
    scale = compiled(model, bus, source).scale
    due = {
        np.nan: [1, 2, 3, 4],
        -999: [1, 2, 3, 4],
        -998: [-128] * 4,
        0: [1, 2, -10, 4],
        50: [40] * 4,
        51: [41, 41, -1, 41],
        -2000: [-128, -128, -1, -128],
    }
    assert {v: [scale(k, ctypes.c_double(v)) for k in range(4)] for v in due} == due

    comment = Design(model.settings, model).verilog().split("\nmodule ")[0]
    _, third = comment.split('input 2 "x3": mean 10.0, deviation 16.0, fill 13\n')
    assert third.splitlines()[:3] == [
        "//     -999 is missing",
        "//     -2000 or less is missing, and its fill is 9",
        "//     50.5 or more is missing, and its fill is 9",
    ]


SEES = {
    None: """
        #include "model.h"
        void send(const int32_t *x, int32_t *seen) {
            tlu_state state;
            tlu_init(&state);
            tlu_classify(&state, x);
            for (int k = 0; k < 2; k++) seen[k] = state.inputs[k];
        }
    """,
    "wishbone": """
        #include <stdint.h>
        static uint32_t sent[8], words;
        #define TLU_READ(base, offset) ((void)base, (uint32_t)(offset == TLU_REG_DONE))
        #define TLU_WRITE(base, at, value) (void)(at == TLU_REG_ROW && (sent[words++] = value))
        #include "model.h"
        void send(const int32_t *x, int32_t *seen) {
            words = 0;
            tlu_classify(0, x);
            for (int k = 0; k < 2; k++) seen[k] = (int32_t)sent[k];
        }
    """,
}
"""What reaches the core: its inputs in software, and the row's words on a bus."""
WIDEST = RawInput(Code(32, False), (1 << 31, 5), RAW.gains)


@both_headers
@pytest.mark.parametrize(
    ("raw", "mark", "fills"), [(RAW, -999, (2100, 650)), (WIDEST, 2**32 - 1, (2**31 + 99, 77))]
)
def test_the_calls_fill_a_placeholder_code(cli, bus, raw, mark, fills):
    marks = Placeholder(1, mark, mark, fills[1]), Placeholder(0, 0.5, 0.5, fills[0])
    model = replace(Model.of_core(CoreSettings(inputs=2, raw_input=raw)), gaps=Gaps(fills, marks))
    user = compiled(model, bus, SEES[bus] + "const int32_t fills[] = TLU_INPUT_FILLS;")

    def seen(*codes):
        row, values = (ctypes.c_uint32 * 2)(*codes), (ctypes.c_int32 * 2)()
        user.send(row, values)
        return list(values)

    assert tuple((ctypes.c_uint32 * 2).in_dll(user, "fills")) == fills
    assert seen(fills[0], mark) == seen(*fills) != seen(fills[0], mark - 1)
    assert seen(mark, fills[1]) != seen(*fills)  # in the other input it is a reading


def test_text_columns_say_what_to_give_for_a_missing_or_unseen_word(cli):
    rows = [[("red", "red", "green", "blue")[k % 4], "fm"[k % 3 == 0], k % 2] for k in range(24)]
    cli.csv([["colour", "sex", "y"], *rows])
    cli("train data.csv --epochs 1 --simulator golden --save model.json")
    cli("verilog --model model.json --bus axi -o core.v")
    cli("c --model model.json -o model.h")
    for text in map(Path.read_text, map(Path, ("core.v", "core.h", "model.h"))):
        assert '"colour", an unseen word is 0 in all its inputs; a missing word counts as' in text
        assert 'In "sex", "f" is 0, and an unseen word 0.5; a missing word' in text
