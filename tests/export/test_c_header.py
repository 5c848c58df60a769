"""The C header, compiled and run."""

import ctypes
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.cocotb_runner import run_bench
from tests.emitted import KINDS, needs, run, slow_after
from tests.strategies import frame, stimulus
from tlu import model_file
from tlu.defaults.rule import with_shift
from tlu.export.c import c_header
from tlu.export.design import Design
from tlu.golden_model import GoldenModel
from tlu.model.encoding import quantize
from tlu.spec.formats import Format

pytestmark = needs("cc")
STRICT = ("-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror")


def library(source):
    Path("user.c").write_text(source)
    assert run("cc", "-std=c99", *STRICT, "-shared", "-fPIC", "-o", "user.so", "user.c") == ""
    return str(Path("user.so").resolve())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("stream_bits", [None, 128])
def test_the_structs_are_the_records(kind, stream_bits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    design = Design(KINDS[kind], bus="axi", stream_bits=stream_bits)
    Path("core.h").write_text(c_header(design))
    facts = []
    for name, record in design.records._asdict().items():
        facts.append(f"sizeof(tlu_axi_{name}) == TLU_AXI_{name.upper()}_BYTES")
        facts += [f"offsetof(tlu_axi_{name}, {m.name}) == {m.offset}" for m in record.members]
    source = (
        f'#include <stddef.h>\n#include "core.h"\nint fits(void) {{ return {" && ".join(facts)}; }}'
    )
    assert ctypes.CDLL(library(source)).fits()


@needs("c++")
@pytest.mark.parametrize("options", ["iris", "worked-example --textbook --rate 0.1"])
def test_it_compiles_by_itself_and_beside_another(cli, options):
    cli(f"train {options} --simulator golden --save model.json")
    model = model_file.load("model.json")
    for name in ("left", "right"):
        Path(f"{name}.h").write_text(c_header(Design(model.settings, model, bus="axi", name=name)))
    for language in ("c", "c++"):
        flags = "-fsyntax-only", "-include", "right.h", "-x", language
        assert run("cc", *STRICT, *flags, "left.h") == ""


@pytest.mark.parametrize("second", ["c --rate 2", "c --name CORE", "verilog --bus wishbone"])
def test_two_headers_with_one_name_do_not_compile_but_one_twice_does(cli, second):
    cli("c --name core -o first.h")
    named = second if "--name" in second else f"{second} --name core"
    cli(f"{named} -o second.{'h' if second.startswith('c') else 'v'}")
    assert run("cc", *STRICT, "-fsyntax-only", *["-include", "first.h"] * 2, "first.h") == ""
    with pytest.raises(AssertionError, match="another header also has the name"):
        run("cc", "-fsyntax-only", "-include", "first.h", "second.h")


def test_it_scales_inputs_as_training_did(cli):
    labels = ['say "??/" \\', "*/ #error %s\té"]
    cli.csv([["a", "b", "y"], *([k % 2 * 32, k**2, labels[k % 2]] for k in range(8))])
    cli("train data.csv --simulator golden --save model.json")
    cli("verilog --bus axi --model model.json -o core.v")
    user = ctypes.CDLL(
        library("""
            #include "core.h"
            const char *names[] = TLU_AXI_CLASS_NAMES;
            int scale(int k, double value) { return (int)tlu_axi_scale(k, value); }
        """)
    )
    model = model_file.load("model.json")
    names = (ctypes.c_char_p * 2).in_dll(user, "names")
    assert tuple(name.decode() for name in names) == model.schema.classes[0]

    # Column a has mean 16 and deviation 16, so every other value is an exact tie.
    x = np.repeat(np.arange(-200, 200, 0.5)[:, None], 2, axis=1)
    expected, clipped = quantize(x, model.settings.input_format, model.scaling)
    assert clipped
    scaled = [[user.scale(k, ctypes.c_double(v)) for k, v in enumerate(row)] for row in x]
    assert scaled == expected.tolist()
    assert user.scale(0, ctypes.c_double(np.nan)) == -16  # its lower median is 0


DRIVER = """
    #include <stdint.h>
    static uint32_t (*get)(uint32_t);
    static void (*put)(uint32_t, uint32_t);
    #define CORE_READ(base, offset) ((void)base, get(offset))
    #define CORE_WRITE(base, offset, value) put(offset, value)
    #define CORE_POLLS 50
    #include "core.h"
    void attach(uint32_t (*read)(uint32_t), void (*write)(uint32_t, uint32_t)) {
        get = read;
        put = write;
    }
    int matches(void) { return core_matches(0); }
    int exchange(uint32_t *present, uint32_t *next, uint32_t polls) {
        return core_exchange_weights(0, present, next, polls);
    }
    int save(uint8_t *bytes) { return core_save(0, bytes); }
    int save_to(core_move_byte *store) { return core_save_to(0, store, 0); }
    int restore(uint8_t *bytes) { return core_restore(0, bytes); }
    int run(core_row *row, core_result *result) { return core_run(0, row, result); }
    #ifdef CORE_UNKNOWN
    int score(void) { return (int)core_score(0); }
    int forget(int target) { return core_forget(0, target); }
    #endif
    #if CORE_CLASSES && CORE_NODES > 1
    int classify(int32_t *x, int *classes) { return core_classify(0, x, classes); }
    int learn(int32_t *x, int *y, int *classes) { return core_learn(0, x, y, classes); }
    #elif CORE_CLASSES
    int classify(int32_t *x) { return core_classify(0, x); }
    int learn(int32_t *x, int target) { return core_learn(0, x, target); }
    int learn_past(int32_t *past, int target, int32_t *present) {
        return core_learn_past(0, past, target, present);
    }
    #else
    int predict(int32_t *x, int64_t *nets) { return core_predict(0, x, nets); }
    int learn(int32_t *x, int32_t *y, int64_t *nets) { return core_learn(0, x, y, nets); }
    #endif
"""


def written(settings, bus):
    """`settings`, once core.v and core.h hold that core."""
    design = Design(settings, bus=bus, name="core")
    Path("core.v").write_text(design.verilog())
    Path("core.h").write_text(c_header(design))
    return settings


def drive(settings, bench, folder, **given):
    """Run a bench in which the driver of core.h works the module of core.v."""
    given |= {"settings": settings, "library": library(DRIVER), "dump": "words.bin"}
    verilog = Path("core.v").read_text()
    run_bench(verilog, "tests.benches.registers", folder, top="core", test=bench, **given)


@pytest.mark.slow
@needs("iverilog")
@pytest.mark.parametrize(("formats", "bus"), [("", "axi"), ("--weight-format Q30.10", "wishbone")])
def test_its_driver_reads_back_weights_that_become_a_model(cli, tmp_path, formats, bus):
    cli(f"train iris {formats} --epochs 2 --simulator golden --save model.json")
    cli(f"verilog --bus {bus} --name core --model model.json -o core.v")
    model = model_file.load("model.json")
    drive(with_shift(model.settings), "serves_the_c_driver", tmp_path)
    cli("weights words.bin --binary --model model.json -o field.json")

    golden = GoldenModel(model.settings, compiled=False)
    golden.run(*stimulus(model.settings, 20))
    assert model_file.load("field.json") == model.with_weights(golden.read_weights()) != model


@pytest.mark.parametrize("answer", ["0xFFFFFFFF", "offset == CORE_REG_HELD"])
def test_weights_that_the_bus_loses_are_not_called_written(cli, answer):
    """A bus with nothing on it, and one on which every write is refused without a word."""
    cli("verilog --bus wishbone --name core -o core.v")
    source = f"""
        #include <stdint.h>
        static uint32_t get(uint32_t offset);
        #define CORE_READ(base, offset) ((void)base, get(offset))
        #define CORE_WRITE(base, offset, value) ((void)(value))
        #include "core.h"
        static uint32_t get(uint32_t offset) {{ (void)offset; return {answer}; }}
        int exchange(void) {{
            const uint32_t words[CORE_SET_WORDS] = {{1, 2, 3}};
            uint8_t bytes[CORE_SAVED_BYTES];
            return core_exchange_weights(0, 0, words, 9) || core_save(0, bytes);
        }}
    """
    assert ctypes.CDLL(library(source)).exchange() == 0


FRAMES = replace(KINDS["raw-degree"], classes=3, frame=frame(2, Format(8, 4), 3, 3, seed=1))
REGRESSION = replace(KINDS["folded-regression"], weight_format=Format(24, 12), batch=1)


@needs("iverilog")
@pytest.mark.parametrize(
    ("settings", "bus"),
    slow_after(
        1,
        [
            (KINDS["tables"], "wishbone"),
            (KINDS["hebb"], "wishbone"),
            (KINDS["raw-degree"], "axi"),
            (REGRESSION, "wishbone"),
            (KINDS["one-clock"], "wishbone"),
            (FRAMES, "wishbone"),
            (FRAMES, "axi"),
        ],
    ),
    ids=["tables", "hebb", "raw", "regression", "nodes", "frame", "frame on AXI"],
)
def test_its_calls_classify_and_learn(settings, bus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drive(written(settings, bus), "classifies_and_learns_through_the_c_driver", tmp_path)
