"""`tlu weights`"""

from pathlib import Path

import pytest

from tlu import model_file


def test_words_in_any_spelling_become_a_model_that_predicts_and_learns(cli):
    Path("words.txt").write_text("0x00000100, 256\n4294966912\n")
    cli("weights words.txt -o and.json")
    assert model_file.load("and.json").weights.tolist() == [[1, 1, -1.5]]
    cli.csv([[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1]])
    assert cli("predict and.json data.csv --simulator golden").stdout.split() == list("0001")
    assert cli.json("train data.csv --model and.json --simulator golden")["mistakes"][0] == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_words_as_windows_saves_them(cli, encoding):
    Path("words.txt").write_text("256\n-128\n0x40\n", encoding, newline="\r\n")
    cli("weights words.txt -o model.json")
    assert model_file.load("model.json").weights.tolist() == [[1, -0.5, 0.25]]


def test_a_wide_weight_takes_several_words(cli):
    Path("words.txt").write_text("0 -1  -1 0")
    cli("weights words.txt --inputs 1 --regress --weight-format Q20.20 -o line.json")
    assert model_file.load("line.json").settings.init == ((-(1 << 32), (1 << 32) - 1),)


def test_the_words_of_tables_have_no_bias_and_keep_the_models_wiring(cli):
    cli("train iris --tables 2 --table-bits 2 --epochs 1 --simulator golden --save iris.json")
    Path("words.txt").write_text(" ".join(map(str, range(-12, 12))))
    cli("weights words.txt --model iris.json -o field.json")
    trained, field = (model_file.load(f"{name}.json").settings for name in ("iris", "field"))
    assert field.tables == trained.tables
    assert field.init == tuple(tuple(range(first, first + 8)) for first in (-12, -4, 4))


def test_without_a_model_the_options_give_the_core_that_tlu_verilog_wrote(cli):
    options = "--inputs 1 --window 2 --tables 1 --table-bits 2 --wiring-seed 3"
    cli(f"verilog --bus wishbone {options} -o core.v")
    Path("words.txt").write_text("1 -1 2 -2")
    cli(f"weights words.txt {options} -o model.json")
    fingerprint = model_file.load("model.json").settings.spec.fingerprint
    assert f"{fingerprint:08X}" in Path("core.h").read_text()
    cli.csv([["x1"], [1], [-1], [0.5]])
    assert len(cli("predict model.json data.csv --simulator golden").stdout.split()) == 3


@pytest.mark.parametrize(
    ("content", "options", "reason"),
    [
        ("", "", "there are 0 words, and this core has 3"),
        ("1 2 3 4", "", "there are 4 words"),
        ("1 65535 3", "", "word 2 is not a sign-extended weight in Q8.8"),
        ("1 0.5 3", "", "word 2, '0.5', is not a 32-bit number"),
        ("00000010 2 3", "", "word 1, '00000010'"),
        ("1 2 4294967296", "", "word 3"),
        ("\0\1\0\0" * 3, "", "--binary"),
        ("12345", "--binary", "5 bytes"),
    ],
)
def test_bad_words_are_refused(cli, content, options, reason):
    Path("words.txt").write_text(content)
    assert reason in cli.error(f"weights words.txt -o model.json {options}")
    assert not Path("model.json").exists()


def test_a_missing_file_is_named(cli):
    assert "absent.txt" in cli.error("weights absent.txt -o model.json")
