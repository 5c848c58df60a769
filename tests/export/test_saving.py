"""`tlu_save` and `tlu_restore`: the same bytes from both headers, for `tlu weights` too."""

import ctypes
import zlib
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

from tests.emitted import KINDS, needs
from tests.export.test_c_header import drive, library, written
from tests.strategies import frame, stimulus, tables
from tlu import model_file
from tlu.data import Schema
from tlu.errors import InputError
from tlu.export.c import c_model
from tlu.export.weights import SavedBytes
from tlu.golden_model import GoldenModel
from tlu.model import Model
from tlu.model.encoding import Gaps, Placeholder, Scaling
from tlu.settings import CoreSettings, RawInput
from tlu.spec.formats import Code, Format
from tlu.spec.stages import Comparison, Frame, Kernel, Tables

pytestmark = [needs("cc"), pytest.mark.usefixtures("cli")]
SAMPLES = Path(__file__).parents[1] / "saved"
MOVE_BYTE = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_void_p, ctypes.c_uint32, ctypes.POINTER(ctypes.c_uint8)
)
USER = """
    #include "model.h"
    tlu_state state;
    const uint32_t state_size = sizeof state, saved_size = TLU_SAVED_BYTES;
    void init(void) { tlu_init(&state); }
    int save(uint8_t *bytes) { return tlu_save(&state, bytes); }
    int restore(uint8_t *bytes) { return tlu_restore(&state, bytes); }
    int save_to(tlu_move_byte *store) { return tlu_save_to(&state, store, 0); }
    int restore_from(tlu_move_byte *fetch) { return tlu_restore_from(&state, fetch, 0); }
"""


class Firmware:
    """A compiled header, just after `tlu_init`."""

    def __init__(self, header):
        Path("model.h").write_text(header)
        # A library is loaded once for each name.
        self.c = ctypes.CDLL(
            Path(library(USER)).rename(f"{zlib.crc32(header.encode())}.so").absolute()
        )
        self.c.init()
        self.size = ctypes.c_uint32.in_dll(self.c, "saved_size").value

    @property
    def state(self):
        size = ctypes.c_uint32.in_dll(self.c, "state_size").value
        return bytes((ctypes.c_uint8 * size).in_dll(self.c, "state"))

    def save(self):
        saved = ctypes.create_string_buffer(self.size + 1)
        saved[-1] = b"!"
        assert self.c.save(saved) == 1
        assert saved[-1] == b"!"
        return saved.raw[:-1]


def written_by(cli, options):
    cli(f"c {options} -o written.h")
    return Firmware(Path("written.h").read_text())


def with_random_weights(settings):
    """The first two are the ends of the format."""
    ends, random = (settings.weight_format.lowest, settings.weight_format.highest), Random(0)
    weights = [[random.randint(*ends) for _ in unit] for unit in settings.start_weights]
    weights[0][:2] = ends
    return settings.starting_from(tuple(map(tuple, weights)))


def sealed(content):
    return content + zlib.crc32(content).to_bytes(4, "little")


def as_the_manual_says(settings, identity):
    width, weights = settings.weight_format.width, sum(settings.start_weights, ())
    packed = sum(weight % 2**width << k * width for k, weight in enumerate(weights))
    packed = packed.to_bytes((len(weights) * width + 7) // 8, "little")
    floor = bytes([settings.floor is not None]) + settings.start_floor.to_bytes(4, "little")
    return sealed(b"TLU\1" + identity + floor + packed)


@pytest.mark.parametrize("width", [2, 8, 13, 32, 33, 50])
def test_weights_are_saved_at_their_own_width_and_come_back(width):
    blank = CoreSettings(inputs=2, classes=3, weight_format=Format(width, 0))
    settings = with_random_weights(blank)
    taught, fresh = Firmware(c_model(settings)), Firmware(c_model(blank))
    saved = taught.save()
    assert saved == as_the_manual_says(settings, identity=saved[4:8])
    assert fresh.c.restore(saved) == 1
    assert fresh.state == taught.state
    assert SavedBytes(blank, None).read(saved) == settings


@pytest.mark.parametrize(
    ("saved_floor", "own_floor", "restored_floor"),
    [(2**31 + 5, 6, 2**31 + 5), (0, 6, 0), (None, 6, 6), (6, None, None)],
)
def test_the_floor_is_restored_if_both_sides_have_one(saved_floor, own_floor, restored_floor):
    settings = with_random_weights(replace(KINDS["hebb"], floor=saved_floor))
    blank = replace(KINDS["hebb"], floor=own_floor)
    saved, fresh = Firmware(c_model(settings)).save(), Firmware(c_model(blank))
    assert saved == as_the_manual_says(settings, identity=saved[4:8])
    assert fresh.c.restore(saved) == 1
    restored = replace(settings, floor=restored_floor)
    assert fresh.save() == as_the_manual_says(restored, identity=saved[4:8])
    if own_floor:
        assert SavedBytes(blank, None).read(saved) == restored


def test_any_flipped_bit_and_erased_flash_are_refused_and_change_nothing():
    blank = replace(KINDS["parallel"], weight_format=Format(13, 4), floor=1)  # which needs padding
    saved = Firmware(c_model(replace(with_random_weights(blank), floor=2))).save()
    fresh = Firmware(c_model(blank))
    number, size, before = int.from_bytes(saved, "little"), len(saved), fresh.state
    flipped = [(number ^ 1 << bit).to_bytes(size, "little") for bit in range(8 * size)]
    half_written = [saved[:end].ljust(size, b"\xff") for end in range(size)]
    for damaged in [*flipped, *half_written, bytes(size)]:
        assert (fresh.c.restore(damaged), fresh.state) == (0, before)
        with pytest.raises(InputError, match="damaged"):
            SavedBytes(blank, None).read(damaged)
    assert fresh.c.restore(saved) == 1


@pytest.mark.parametrize("fails_at", [None, 0, 15, 22])
def test_bytes_move_one_at_a_time_until_the_storage_fails(fails_at):
    blank = CoreSettings(inputs=2)
    taught, fresh = Firmware(c_model(with_random_weights(blank))), Firmware(c_model(blank))
    saved, stored, before = taught.save(), [], fresh.state

    def store(_, at, byte):
        stored.append((at, byte[0]))
        return at != fails_at

    def fetch(_, at, byte):
        byte[0] = saved[at]
        return at != fails_at

    works = fails_at is None
    assert taught.c.save_to(MOVE_BYTE(store)) == fresh.c.restore_from(MOVE_BYTE(fetch)) == works
    assert stored == list(enumerate(saved if works else saved[: fails_at + 1]))
    assert fresh.state == (taught.state if works else before)


@pytest.mark.slow
@needs("iverilog")
@pytest.mark.parametrize(
    ("blank", "bus"),
    [
        (KINDS["hebb"], "wishbone"),
        (replace(KINDS["folded"], weight_format=Format(41, 8)), "axi"),
    ],
    ids=["floor", "wide"],
)
def test_bytes_go_from_the_c_to_a_bus_core_and_on_to_a_model(cli, tmp_path, blank, bus):
    settings = replace(with_random_weights(blank), floor=blank.floor and 9)
    golden = GoldenModel(settings, compiled=False)
    given = {"saved": Firmware(c_model(settings)).save(), "weights": golden.read_weights().tolist()}
    drive(written(blank, bus), "restores_and_saves_through_the_c_driver", tmp_path, **given)

    rows, schedule = stimulus(blank, 10)
    schedule["shift"] = 0
    golden.run(rows, schedule)
    model_file.save(Model.of_core(blank), "model.json")
    cli("weights words.bin --model model.json -o field.json")
    field = model_file.load("field.json").settings
    assert list(map(list, field.init)) == golden.read_weights().tolist() != given["weights"]
    assert field.floor == settings.floor


def test_two_models_of_one_shape_refuse_each_others_bytes(cli):
    rows = [[1, 50, "dry"], [2, 52, "dry"], [7, 55, "damp"], [8, 90, "wet"], [9, 95, "wet"]]
    cli.csv([["rain", "humidity", "soil"], *rows], "a.csv")
    cli.csv([["humidity", "rain", "soil"], *([b, a, label] for a, b, label in rows)], "b.csv")
    for name in "ab":
        cli(f"train {name}.csv --weight-format Q12.4 --simulator golden --save {name}.json")
    firmware = {name: written_by(cli, f"--model {name}.json") for name in "ab"}
    for own, other in ("ab", "ba"):
        Path("saved.bin").write_bytes(saved := firmware[own].save())
        assert (firmware[other].size, firmware[other].c.restore(saved)) == (len(saved), 0)
        assert "other columns" in cli.error(f"weights saved.bin --model {other}.json -o field.json")


@pytest.mark.parametrize("options", ["", "--tables 4", "--raw-input u8 --window 2"])
def test_an_upgrade_made_from_the_model_restores_its_bytes(cli, options):
    cli.csv([["a", "b", "y"], *([k * 7 % 50, k * 11 % 30, "xyz"[k % 3]] for k in range(60))])
    cli(f"train data.csv {options} --epochs 2 --simulator golden --save first.json")
    Path("saved.bin").write_bytes(saved := written_by(cli, "--model first.json").save())
    cli("weights saved.bin --model first.json --lanes 1 -o home.json")
    cli("train data.csv --model home.json --epochs 3 --simulator golden --save second.json")
    for upgrade in ("home.json", "second.json", "first.json --rate 2"):
        firmware = written_by(cli, f"--model {upgrade}")
        assert firmware.c.restore(saved) == 1
        assert firmware.save() == saved


def test_bytes_are_restored_after_a_spare_class_gets_its_name(cli):
    for file, labels in {"old": "ab", "new": "abc", "other": "abd"}.items():
        rows = [[k * 7 % 50, k % len(labels), labels[k % len(labels)]] for k in range(30)]
        cli.csv([["u", "v", "y"], *rows], f"{file}.csv")
    cli("train old.csv --rule hebb --tables 4 --spare-classes 2 --simulator golden --save old.json")
    for file in ("new", "other"):
        cli(f"train {file}.csv --model old.json --simulator golden --save {file}.json")
    old, new, other = (written_by(cli, f"--model {file}.json") for file in ("old", "new", "other"))
    assert (old.c.restore(new.save()), other.c.restore(new.save())) == (0, 0)
    assert new.c.restore(old.save()) == 1
    assert new.state == old.state

    Path("saved.bin").write_bytes(old.save())
    cli("weights saved.bin --model new.json -o home.json")
    home = model_file.load("home.json")
    assert home.schema.classes == (("a", "b", "c", "(spare 3)"),)
    assert home.settings.init == model_file.load("old.json").settings.init


def test_a_floor_from_the_field_goes_into_the_next_header(cli):
    cli("train iris --reject 0.1 --epochs 2 --simulator golden --save lab.json")
    Path("saved.bin").write_bytes(saved := written_by(cli, "--model lab.json --floor 0.75").save())
    cli("weights saved.bin --model lab.json -o home.json")
    assert model_file.load("home.json").settings.floor == 0.75
    assert written_by(cli, "--model home.json").save() == saved


def cores_of_the_samples():
    """Between them they have every part of an identity. Their bytes must never be made again."""
    scaled = model_file.load(SAMPLES / "version-3-fences.json")
    kernels = Kernel(0, (1, 2), 5, 2), Kernel(1, (), -3, 1)
    stages = {
        "raw_input": RawInput(Code(12, False), (2000, 700), (Fraction(3, 512), Fraction(1, 64))),
        "frame": Frame(4, kernels, scale=1),
        "tables": Tables(2, (Comparison(0, -1, 1, 0), Comparison(1, 0, 0, 1))),
    }
    counts = {"weight_format": "Q3.0", "init": ((0, 1, 2, 3), (3, 0, 0, 1), (1, 1, 0, 2))}
    hebb = CoreSettings(inputs=2, classes=3, rule="hebb", floor=2, **stages, **counts)
    return {"scaled": scaled, "hebb": Model.of_core(hebb)}


@pytest.mark.parametrize("sample", ["scaled", "hebb"])
def test_bytes_of_version_1_still_open(sample):
    model = cores_of_the_samples()[sample]
    saved, settings = (SAMPLES / f"bytes-1-{sample}.bin").read_bytes(), model.settings
    blank = replace(settings, init=None, floor=settings.floor and 0)
    assert SavedBytes(blank, model).read(saved) == settings
    fresh = Firmware(c_model(blank, model))
    assert fresh.c.restore(saved) == 1
    assert fresh.state == Firmware(c_model(settings, model)).state


def test_the_identity_covers_what_weights_mean_and_nothing_else():
    settings = CoreSettings(inputs=2, classes=3)
    model = Model.of_core(settings)

    def identity(of_model=None, **changes):
        changed = replace(settings, **changes)
        return SavedBytes(changed, replace(model, **of_model or {})).identities[0]

    def named(columns=("x1", "x2"), target="y1", classes="012"):
        return {"schema": Schema.numeric(columns, [target], [classes], named=True)}

    same = [identity(named()), identity(rate=Fraction(2)), identity(margin=Fraction(3))]
    same += [
        identity(lanes=1),
        identity(max_shift=2),
        identity(multiclass="joint"),
        identity(floor=1),
    ]
    assert set(same) == {identity()}
    others = [
        identity(),
        identity(named(columns=("x2", "x1"))),
        identity(named(target="other")),
        identity(named(classes="021")),
        identity({"scaling": Scaling((0, 0), (1, 2))}),
        identity({"scaling": Scaling((0, 1), (1, 2))}),
        identity({"gaps": Gaps((0, 1))}),
        identity({"gaps": Gaps((0, 0), (Placeholder(0, -999, -999, 0),))}),
        identity(input_format=Format(8, 5)),
        identity(weight_format=Format(16, 9)),
        identity(multiclass="ovo"),
        identity(threshold=Fraction(1)),
        identity(window=2),
        identity(degree=2),
        identity(frame=frame(2, Format(8, 4), length=4, count=2, seed=0)),
        identity(frame=frame(2, Format(8, 4), length=4, count=2, seed=1)),
        identity(raw_input=KINDS["raw-degree"].raw_input),
        identity(tables=tables(2, Format(8, 4), count=2, bits=2)),
        identity(tables=tables(2, Format(8, 4), count=2, bits=2), rule="hebb"),
        identity(tables=tables(2, Format(8, 4), count=1, bits=3)),
    ]
    assert len(set(others)) == len(others)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda saved: saved[:3], "damaged"),
        (lambda saved: saved[:-1], "There are 22, and this core saves 23"),
        (lambda saved: saved + b"\x55" * 9, "There are 32, and this core saves 23"),
        (lambda saved: sealed(b"TLU\2" + saved[4:-4]), "version 2"),
        (lambda saved: b"\xff" * len(saved), "begin as saved bytes do"),
        (lambda saved: bytes(len(saved)), "begin as saved bytes do"),
    ],
)
def test_tlu_weights_says_what_is_wrong(cli, spoil, reason):
    firmware = written_by(cli, "")
    Path("saved.bin").write_bytes(spoil(firmware.save()))
    assert reason in cli.error("weights saved.bin -o model.json")
    assert not Path("model.json").exists()


@pytest.mark.parametrize("padding", [b"\xff", b"\x00"])
def test_tlu_weights_reads_a_whole_page_of_flash(cli, padding):
    saved = written_by(cli, "--init 1,-2,3").save()
    Path("page.bin").write_bytes(saved.ljust(256, padding))
    cli("weights page.bin -o model.json")
    assert model_file.load("model.json").weights.tolist() == [[1, -2, 3]]


def test_bytes_of_a_later_version_are_not_restored(cli):
    firmware = written_by(cli, "")
    assert firmware.c.restore(sealed(b"TLU\2" + firmware.save()[4:-4])) == 0
