"""A folder per class, a file per take, and WAV."""

import io
import struct
import wave
from pathlib import Path

import numpy as np
import pytest

from tests.data.reading import load, load_like, values
from tlu import model_file
from tlu.errors import InputError

STILL, MOVING = "1.5,5.25\n2.5,4.75\n", "4.5,2.25\n5.5,3.5\n6.5,2\n"


def wav(samples, *, size=2, rate=8000):
    """Samples × channels of whole codes, each of `size` bytes."""
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((len(samples[0]), size, rate, 0, "NONE", ""))
        codes = (int(code) for sample in samples for code in sample)
        file.writeframes(b"".join(code.to_bytes(size, "little", signed=size > 1) for code in codes))
    return content.getvalue()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Write files into a folder, and give its name."""
    monkeypatch.chdir(tmp_path)

    def folder(files, name="takes"):
        for path, content in files.items():
            Path(name, path).parent.mkdir(parents=True, exist_ok=True)
            Path(name, path).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return folder


@pytest.mark.parametrize(
    ("moving", "still"),
    [
        ("moving.csv", "still.csv"),
        ("moving_01.csv", "still (2).txt"),
        ("moving/1.csv", "still/1.csv"),
        ("day 1/moving/a.csv", "day 2/still/a.csv"),
    ],
)
def test_a_file_or_its_folder_names_the_class(folder, moving, still):
    strays = {".DS_Store": b"\0\1", "README": "Read me.", "README.txt": "", "photo.jpg": b"\xff"}
    name = folder({moving: MOVING, still: STILL, "__MACOSX/a.csv": b"\0", **strays})
    for sources in (name, [f"{name}/{moving}", f"{name}/{still}"]):
        schema, rows, _ = load(sources)
        assert (schema.classes, rows.y[:, 0].tolist()) == ((("moving", "still"),), [0, 0, 0, 1, 1])
        assert (values(rows)[2:4], rows.starts) == ([[6.5, 2], [1.5, 5.25]], (0, 3))
    assert load(name)[1].notes[0] == "skipped 'README', 'README.txt', 'photo.jpg': not data"


def test_takes_come_in_counting_order_and_once(folder):
    name = folder({f"{'ab'[n % 2]}{n}.csv": f"{n}.5\n" for n in (1, 2, 10, 11)})
    assert values(load([name, f"{name}/a2.csv"])[1]) == [[2.5], [10.5], [1.5], [11.5]]


def test_files_may_be_written_differently(folder):
    files = {"a.csv": "x,y\n1.125,2\n", "b.csv": "Y;X\n4,5;3,5\n", "c.csv": "x,y\n?,6\n"}
    assert values(load(folder(files))[1]) == [[1.125, 2], [3.5, 4.5], [None, 6]]


def test_a_last_column_of_words_is_the_label(folder):
    name = folder({"mon.csv": "1,low\n2,high\n3,lo", "tue.csv": "4,high\n5,low\n"})
    schema, rows, _ = load(name)
    assert (schema.classes, values(rows)) == ((("high", "low"),), [[1], [2], [4], [5]])
    assert rows.starts == (0, 2)


def test_a_last_column_of_a_few_whole_numbers_could_be_either(folder):
    name = folder({"mon.csv": "1.5,0\n2.5,1\n" * 3, "tue.csv": "3.5,1\n4.5,0\n" * 3})
    with pytest.raises(InputError, match=r"column 2 has a few whole.*--target 2, or --features"):
        load(name)
    assert load(name, target=["2"])[0].classes == (("0", "1"),)
    for features in (["1"], ["1", "2"]):
        assert load(name, features=features)[0].classes == (("mon", "tue"),)
    assert load(name, regress=True)[1].y[:2].tolist() == [[0], [1]]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train/a/1.csv": STILL, "test/a/1.csv": STILL}, "takes/train --test takes/test"),
        ({"a/1.csv": STILL, "b/1.csv": STILL, "c.csv": STILL}, "'c.csv' is beside the classes'"),
        ({"take1.csv": STILL, "take2.csv": MOVING}, "only one class, 'take'"),
        ({"notes.md": "Nothing yet."}, "holds no data files"),
        ({"a.csv": STILL, "b.csv": "1,2,3\n"}, "b.csv: it has 3 columns, but takes/a.csv has 2"),
        ({"a.csv": "x,y\n1,2\n", "b.csv": "x,z\n1,2\n"}, "b.csv: its columns are 'x', 'z'"),
        ({"a.csv": STILL, "b.csv": MOVING + "x,1\n"}, "line 4 of takes/b.csv, column 1: 'x'"),
        ({"a.csv": STILL, "b.csv": ""}, "b.csv: the file is empty"),
        ({"a.wav": wav([[1]]), "b.wav": wav([[1]], rate=16000)}, "16,000 Hz, but .* 8,000 Hz"),
        ({"a.wav": wav([[1]]), "b.wav": wav([[1]], size=3)}, "24-bit at .*, but .* 16-bit"),
        ({"a.wav": wav([[1]]), "b.wav": wav([[1, 2]])}, "it has 2 channels, but takes/a.wav has 1"),
        ({"a.wav": wav([[1]]), "b.wav": wav([[1]])[:30]}, "b.wav: it is a damaged"),
        ({"a.wav": wav([[1]]), "b.wav": wav([[1]])[:-2]}, "b.wav: it has no samples"),
    ],
)
def test_refused(folder, files, message):
    with pytest.raises(InputError, match=message):
        load(folder(files))


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_wav_codes_are_read_as_they_are(folder, size):
    lowest = 0 if size == 1 else -(256**size) // 2
    samples = [[lowest, 1], [lowest + 256**size - 1, 2]]
    schema, rows, _ = load(
        folder({"a.wav": wav(samples, size=size), "b.wav": wav(samples, size=size)})
    )
    assert (schema.feature_names, values(rows)) == (("channel 1", "channel 2"), samples * 2)
    assert str(schema.sampling) == f"{8 * size}-bit at 8,000 Hz"


def test_wav_of_floats_with_tags_and_no_length(folder):
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 3, 1, 8000, 32000, 4, 32)
    unknown = b"\xff" * 4
    content = b"RIFF" + unknown + b"WAVEbext\2\0\0\0.." + form + b"data" + unknown
    content += struct.pack("<2f", 0.5, -0.25)
    assert values(load(folder({"a.wav": content, "b.wav": content}))[1]) == [[0.5], [-0.25]] * 2


def test_later_recordings_must_be_like_the_models(folder):
    schema = load(folder({"hum/1.wav": wav([[1], [2]]), "hiss/1.wav": wav([[3]])}))[0]
    later = folder({"hum/2.wav": wav([[4]]), "hum/3.wav": wav([[5]])}, "later")
    rows = load_like(schema, later, labelled=True)
    assert (values(rows), rows.y.tolist(), rows.starts) == ([[4], [5]], [[1], [1]], (0, 1))
    assert load_like(schema, "later/hum/2.wav", labelled=True).y.tolist() == [[1]]
    odd = {"fast.wav": wav([[1]], rate=9000), "stereo.wav": wav([[1, 2]]), "buzz1.wav": wav([[1]])}
    folder(odd, "odd")
    with pytest.raises(InputError, match=r"9,000 Hz, but the model's .* 8,000 Hz"):
        load_like(schema, "odd/fast.wav", labelled=False)
    with pytest.raises(InputError, match="it has 2 channels, and the model needs 1"):
        load_like(schema, "odd/stereo.wav", labelled=False)
    with pytest.raises(InputError, match="'buzz' is not one of the model's classes"):
        load_like(schema, "odd/buzz1.wav", labelled=True)


def test_a_model_of_one_file_is_tested_on_a_folder(folder):
    schema = load(folder({"all.csv": "1.5,5,still\n4.5,2,moving\n"}) + "/all.csv")[0]
    later = folder({"moving.csv": MOVING, "still.csv": STILL}, "later")
    assert load_like(schema, later, labelled=True).y[:, 0].tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("takes", "whole"), [(10, 3), (3, 1), (1, 0)])
def test_holdout_keeps_files_whole_where_there_are_enough(folder, takes, whole, seed):
    files = {f"{c}/{n}.wav": wav([[100 * c + n]] * 200) for c in range(6) for n in range(takes)}
    _, training, test = load(folder(files), holdout=0.3, window=4, seed=seed)
    assert np.bincount(test.y[:, 0]).tolist() == [200 * whole or 60] * 6
    assert set(training.x[:, 0]).isdisjoint(test.x[:, 0]) == bool(whole)
    assert test.labelled.all() == bool(whole)


def test_a_folder_with_the_name_of_a_built_in_set(folder):
    folder({"moving.csv": MOVING, "still.csv": STILL}, "xor")
    assert load("xor")[1].notes == ("took the built-in set, not the folder; xor/ gives that",)
    assert len(load("xor/")[1].x) == 5


def test_from_the_command_line(cli, folder):
    folder({"up1.wav": wav([[9], [8], [9]]), "down1.wav": wav([[-9], [-8], [-9]])})
    folder({"up2.wav": wav([[7]]), "down2.wav": wav([[-7]])}, "later")
    golden = "--simulator golden"
    run = cli.json(f"train takes/up1.wav takes/down1.wav --test later --save m.json {golden}")
    assert run["test_accuracy"] == 1
    assert model_file.load("m.json").schema.sampling.rate == 8000
    assert cli(f"predict m.json later/up2.wav takes {golden}").stdout == (
        "up\n" + "down\n" * 3 + "up\n" * 3
    )
    cli(f"train later --model m.json {golden}")
    cli("sweep takes later --input-widths 4 --weight-widths 8 --repeats 1 --jobs 1")
    assert "would write over" in cli.error("train takes --save takes/up1.wav")
    assert "lies in a training folder" in cli.error("train takes --test takes/up1.wav")
