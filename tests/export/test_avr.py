"""The headers on an Arduino Uno, in simavr: a 16-bit int, a 32-bit double, and 2 KB of RAM."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits

from tests import strategies
from tests.emitted import needs, run
from tests.export.test_c import KINDS, STRICT
from tests.export.test_saving import Firmware, with_random_weights
from tests.late_labels import LateLabels
from tlu import model_file
from tlu.export.c import c_header, c_model
from tlu.export.design import Design
from tlu.golden_model import GoldenModel
from tlu.machine import in_order
from tlu.model import Model
from tlu.model.encoding import Gaps, Scaling, quantize
from tlu.settings import CoreSettings
from tlu.spec.formats import Format

pytestmark = needs("avr-gcc", "avr-g++", "avr-size", "simavr")
UNO = ("-mmcu=atmega328p", "-Os", *STRICT)
PROGRAM = """
    #include <avr/sleep.h>
    #include <stdlib.h>
    #include "model.h"
    static void print(long value) {
        char text[12];
        for (const char *letter = ltoa(value, text, 10);; letter++) {
            loop_until_bit_is_set(UCSR0A, UDRE0);
            UDR0 = *letter ? (uint8_t)*letter : '\\n';
            if (!*letter) break;
        }
    }
    int main(void) {
        UCSR0B = 1 << TXEN0;
        %s
        sleep_mode();  // with no interrupt to wake it, which ends the simulation
    }
"""
IN_EEPROM = """
    #include <avr/eeprom.h>
    static int store(void *first, uint32_t at, uint8_t *byte) {
        eeprom_update_byte((uint8_t *)first + at, *byte);
        return 1;
    }
    static int fetch(void *first, uint32_t at, uint8_t *byte) {
        *byte = eeprom_read_byte((uint8_t *)first + at);
        return 1;
    }
"""


def on_an_uno(header, body):
    """The numbers that `body` prints, and the bytes of constants that went to RAM."""
    Path("model.h").write_text(header)
    Path("main.c").write_text(PROGRAM % body)
    assert run("avr-g++", "-std=gnu++11", *UNO, "-c", "-x", "c++", "main.c") == ""
    assert run("avr-gcc", "-std=c99", *UNO, "-o", "main.elf", "main.c") == ""
    flash, constants, zeroed = map(int, run("avr-size", "main.elf").split()[6:9])
    assert flash + constants <= 32_256  # what the boot loader leaves
    assert zeroed < 2048 - 256  # and the stack needs
    printed = re.sub(r"\x1b\[\d*m", "", run("simavr", "-m", "atmega328p", "main.elf"))
    return list(map(int, re.findall(r"(?m)^(-?\d+)\.+$", printed))), constants


def each_row(rows, kind, body):
    """C that runs `body` with each of these rows in `row`."""
    lines = ", ".join(f"{{{', '.join(map(repr, row))}}}" for row in rows.tolist())
    return f"""
        static const {kind} rows[][{rows.shape[1]}] PROGMEM = {{{lines}}};
        for (int n = 0; n < {len(rows)}; n++) {{
            {kind} row[{rows.shape[1]}];
            memcpy_P(row, rows[n], sizeof row);
            {body}
        }}
    """


@pytest.mark.slow
def test_frozen_digits_give_the_classes_that_predict_does(cli):
    cli("train digits --epochs 2 --simulator golden --save digits.json")
    cli("c --model digits.json --frozen -o digits.h")
    classify = """
        int32_t x[TLU_INPUTS];
        for (int k = 0; k < TLU_INPUTS; k++) x[k] = (int32_t)tlu_scale(k, row[k]);
        print(tlu_classify(&state, x));
    """
    x = load_digits().data[:100].astype(int)
    body = "static tlu_state state; tlu_init(&state);" + each_row(x, "uint8_t", classify)
    classes, in_ram = on_an_uno(Path("digits.h").read_text(), body)
    model = model_file.load("digits.json")
    golden = GoldenModel(model.settings, compiled=False)
    inputs, _ = quantize(x.astype(float), model.settings.input_format, model.scaling)
    assert classes == [golden.step(row).classes[0] for row in inputs.tolist()]
    assert (len(set(classes)), in_ram) == (10, 0)


@pytest.mark.parametrize("kind", ["joint-margin", "ovo", "delta", "raw-window", "tables"])
def test_it_learns_as_the_golden_model_does(cli, kind):
    blank = KINDS[kind]
    start = np.random.default_rng(0).integers(-99, 99, np.shape(blank.start_weights))
    settings = blank.starting_from(tuple(map(tuple, start.tolist())))
    rows, _ = strategies.stimulus(settings, 40)
    learn = """
        print(tlu_learn(&state, row + 1, (int)row[0]));
        for (int unit = 0; unit < TLU_UNITS; unit++) print((long)state.nets[unit]);
    """
    table = np.hstack([rows.target, rows.x])
    body = "static tlu_state state; tlu_init(&state);" + each_row(table, "int32_t", learn)
    nets, classes = GoldenModel(settings, compiled=False).run(rows, in_order(40, learn=True))
    assert on_an_uno(c_model(settings), body) == (np.hstack([classes, nets]).ravel().tolist(), 0)


@pytest.mark.parametrize("into", [Format(8, 4), Format(4, 0), Format(20, 12)], ids=str)
def test_every_float_is_scaled_as_training_would_scale_it(cli, into):
    """The values lie at and beside the ties, where arithmetic in floats goes wrong."""
    ranges = np.array([6, 16, 510]) / (into.highest - into.lowest)  # whole numbers give ties
    means = np.array([101325.0123, 1e-9, -0.3, *(-into.lowest * ranges)])
    steps = np.array([0.031, 1e-3 / 3, 1e9 / 7, *ranges])
    scaling = Scaling.of(means, steps * into.one)
    ties = np.random.default_rng(0).integers(into.lowest - 2, into.highest + 2, (60, 1)) + 0.5
    x = (means + ties * steps).astype(np.float32)
    whole = np.arange(0, 40, dtype=np.float32)[:, None].repeat(6, axis=1)
    far = np.array([[3e38] * 6, [-3e38] * 6], np.float32)
    x = np.vstack([x, np.nextafter(x, np.inf), np.nextafter(x, -np.inf), whole, far]).astype(float)

    settings, fills = CoreSettings(inputs=6, input_format=into), means + 3 * steps
    model = replace(Model.of_core(settings), scaling=scaling, gaps=Gaps(tuple(fills.tolist())))
    body = each_row(x, "double", "for (int k = 0; k < 6; k++) print((long)tlu_scale(k, row[k]));")
    body += 'print((long)tlu_scale(0, __builtin_nan("")));'
    expected, _ = quantize(x, into, scaling)
    assert on_an_uno(c_model(settings, model), body) == ([*expected.ravel().tolist(), 3], 0)


def test_the_driver_counts_more_words_than_an_int_holds(cli):
    tables = strategies.tables(2, Format(8, 4), count=64, bits=8)
    design = Design(CoreSettings(inputs=2, classes=3, tables=tables), bus="wishbone", name="tlu")
    body = "print(TLU_SET_WORDS); (void)tlu_exchange_weights; (void)tlu_learn;"
    body += "print(TLU_SAVED_BYTES); (void)tlu_save; (void)tlu_restore; (void)tlu_learn_past;"
    assert on_an_uno(c_header(design), body) == ([3 * 64 * 256, 3 * 64 * 256 * 2 + 17], 0)


@pytest.mark.parametrize("width", [7, 19, 41])
def test_it_saves_in_eeprom_the_bytes_that_a_desktop_does(cli, width):
    blank = replace(KINDS["tables"], weight_format=Format(width, 0), floor=1)
    saved = Firmware(c_model(replace(with_random_weights(blank), floor=2**31 + 5))).save()
    body = f"""
        static tlu_state state;
        static uint8_t bytes[TLU_SAVED_BYTES] = {{{", ".join(map(str, saved))}}};
        print(tlu_restore_from(&state, fetch, 0));  // while the EEPROM is erased
        print(tlu_restore(&state, bytes) && tlu_save_to(&state, store, 0));
        tlu_init(&state);
        for (unsigned k = 0; k < sizeof bytes; k++) bytes[k] = 0;
        print(tlu_restore_from(&state, fetch, 0) && tlu_save(&state, bytes));
        for (unsigned k = 0; k < sizeof bytes; k++) print(bytes[k]);
    """
    assert on_an_uno(c_model(blank) + IN_EEPROM, body)[0] == [0, 1, 1, *saved]


def test_it_learns_late_labels(cli):
    stream = LateLabels(KINDS["raw-window"], 30)
    nothing = np.full(7, -1)
    lessons = {k: [lesson.target, *lesson.past.flat] for k, lesson in stream.lessons.items()}
    table = np.array([[*x, *lessons.get(k, nothing)] for k, x in enumerate(stream.samples)])
    step = "print(tlu_classify(&state, row)); tlu_learn_past(&state, row + 3, (int)row[2]);"
    body = "static tlu_state state; tlu_init(&state);" + each_row(table, "int32_t", step)
    body += "for (int j = 0; j < TLU_WEIGHTS_PER_UNIT; j++) print(state.weights[0][j]);"
    printed, _ = on_an_uno(c_model(KINDS["raw-window"]), body)
    assert printed == stream.classes + stream.weights[0]
