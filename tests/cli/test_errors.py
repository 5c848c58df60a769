"""Bad input gets status 2 and one message that names the cause. Nothing is lost."""

import errno
import os
import pty
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tlu.sim.translate import run_yosys
from tlu.training import loop

TLU = [sys.executable, "-m", "tlu"]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "empty"),
        ("a,b,y\n1,2,0\n3,1\n4,5,1\n", "line 3"),
        ("a,b,y\n1,2,0\n3,oops,1\n4,5,1\n6,7,0\n", "oops"),
        ("a,b,y\n1,2,0\n3,inf,1\n4,5,1\n", "line 3"),
        ("a,b,y\n1,2,0\n3,1e999999999,1\n4,5,1\n", "line 3"),
    ],
)
@pytest.mark.parametrize("mode", ["", "--textbook"])
def test_bad_files(cli, content, named, mode):
    Path("bad.csv").write_text(content)
    assert named in cli.error(f"train bad.csv {mode}")


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("train missing.csv", "missing.csv"),
        ("train and --input-format Q0.8", "--input-format"),
        ("train and --weight-format 8", "--weight-format"),
        ("train and --weight-format Q999.999", "--weight-format"),
        ("train and --raw-input i12", "--raw-input"),
        ("train and --rate 0", "--rate"),
        ("train and --rate fast", "--rate"),
        ("train and --rate nan", "--rate"),
        ("train and --rate 1e999999999", "--rate"),
        ("train and --margin -1", "--margin"),
        ("train and --margin 1 --rule delta", "--margin"),
        ("train and --rule oja", "--rule"),
        ("train diabetes --rule perceptron", "--rule delta"),
        ("train and --target-format Q4.4", "goes with regression"),
        ("train and --epochs -1", "--epochs"),
        ("train and --epochs 1.5", "--epochs"),
        ("train and --init 1,2", "--init needs 3"),
        ("train and --init 999,0,0 --weight-format Q4.4", "start weight"),
        ("train and --noise 2", "--noise"),
        ("train and --noise bias=0.1", "--noise"),
        ("train and --decimal ;", "--decimal"),
        ("train and --holdout 1", "--holdout"),
        ("train and --holdout 0.5 --test or", "not both"),
        ("train and --pipeline 7", "--pipeline"),
        ("train and --lookahead --batch 2", "--lookahead"),
        ("train and --decay 2 --max-shift 0", "--max-shift"),
        (
            "train and --textbook --degree 8 --rate 1e-100 --decay 1 --max-shift 31 --init 1e100"
            + ",0" * 44,
            "512 bits",
        ),
        ("train digits --degree 4", "limit"),
        ("train and --simulator golden --vcd run.vcd", "--vcd"),
        ("train and --save nowhere/model.json", "no folder"),
        ("train and --save .", "folder"),
        ("train and --save a.png --plot a.png", "write over"),
        ("train diabetes --plot boundary.gif", "moving boundary"),
        ("train and --plot boundary.doc", ".png"),
        ("census 6", "0 to 5"),
        ("verilog -o core.v --inputs 99999999", "--inputs"),
        ("verilog -o core.v --classes 256 --multiclass ovo --inputs 64", "limit"),
        ("verilog -o core.v --classes 3 --nodes 2", "--nodes"),
        ("verilog -o core.v --degree 8 --input-format Q60.60", "--degree"),
        ("verilog -o core.v --target-format Q4.4", "goes with regression"),
        ("verilog -o core.v --regress --target-format Q1.30 --weight-format Q8.8", "finer"),
    ],
    ids=lambda text: text[:50],
)
def test_bad_options(cli, command, named):
    assert named in cli.error(command)
    assert not os.listdir()


def test_the_data_is_never_written_over(cli):
    data = cli.csv([(0, 0), (1, 1)])
    assert "write over" in cli.error(f"train {data} --save ./{data}")


@pytest.mark.parametrize(
    "command",
    [
        "verilog --model core.h -o core.h",
        "verilog --model core.h --bus axi -o core.v",
        "verify --verilog core.h --vcd core.h",
        "weights core.h -o core.h",
        "train and --model core.h --vcd core.h",
    ],
)
def test_no_command_writes_over_its_input(cli, command):
    cli("train and --simulator golden --save core.h")
    saved = Path("core.h").read_text()
    assert "write over" in cli.error(command)
    assert (os.listdir(), Path("core.h").read_text()) == (["core.h"], saved)


def test_a_yosys_that_fails_is_one_message():
    with pytest.raises(OSError, match=r"^Yosys failed: .*No such command[^\n]*$"):
        run_yosys("", "nonsense")


def test_a_fault_elsewhere_is_not_blamed_on_the_waveform(cli, monkeypatch):
    def fail(*arguments):
        raise OSError("Yosys failed")

    monkeypatch.setattr(loop, "wrong_rows", fail)
    assert cli.error("train and --simulator pysim --vcd run.vcd") == "Error: Yosys failed"


def test_a_few_measurements_are_not_taken_for_classes(cli):
    ages = cli.csv([("smokes", "age"), *zip("ynynyn", (23, 31, 47, 52, 38, 64), strict=True)])
    assert "--target 1" in cli.error(f"train {ages}")


def test_huge_sizes_are_refused_in_little_memory(cli):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    command = [
        *TLU,
        "verilog",
        "-o",
        "core.v",
        "--inputs",
        "4096",
        "--degree",
        "8",
        "--classes",
        "256",
    ]
    result = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, timeout=60)
    assert result.returncode == 2
    assert "limit" in result.stderr


@pytest.mark.parametrize(
    ("option", "name"), [("--save", "model.json"), ("--plot", "plot.png"), ("--vcd", "run.vcd")]
)
def test_a_full_disk_leaves_the_old_file(cli, monkeypatch, option, name):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    Path(name).write_text("precious")
    monkeypatch.setattr(os, "fsync", full)
    assert f"{name}: No space left" in cli.error(
        f"train and --textbook --simulator pysim {option} {name}"
    )
    assert (os.listdir(), Path(name).read_text()) == ([name], "precious")


def test_saving_follows_a_link_and_keeps_permissions(cli):
    Path("private.json").touch(0o600)
    Path("model.json").symlink_to("private.json")
    cli("train and --simulator golden --save model.json")
    assert "tlu model" in Path("private.json").read_text()
    assert Path("private.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("fault", "status"), [(KeyboardInterrupt, 130), (MemoryError, 2)])
def test_a_run_that_is_cut_short_leaves_the_old_files(cli, monkeypatch, fault, status):
    def cut_short(*arguments):
        raise fault

    Path("run.vcd").write_text("precious")
    monkeypatch.setattr(loop, "wrong_rows", cut_short)
    cli("train and --simulator pysim --vcd run.vcd --save model.json", status=status)
    assert (os.listdir(), Path("run.vcd").read_text()) == (["run.vcd"], "precious")


@pytest.mark.slow
def test_a_long_run_shows_progress_and_stops_at_ctrl_c(cli):
    ours, theirs = pty.openpty()
    command = [
        *TLU,
        "train",
        "xor",
        "--epochs",
        "1000000",
        "--simulator",
        "pysim",
        "--save",
        "model.json",
    ]
    run = subprocess.Popen(
        command,
        stderr=theirs,
        env=os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"},
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)
    try:
        shown = b""
        while b"rows/s" not in shown:
            shown += os.read(ours, 1024)
        run.send_signal(signal.SIGINT)
        run.wait(timeout=60)
    finally:
        run.kill()
    os.close(ours)
    assert (run.returncode, os.listdir()) == (130, [])


def test_labels_cannot_drive_the_terminal(cli):
    data = cli.csv([(0, "\x1b[31mred"), (1, "[bold]$x_$")] * 2)
    report = cli(f"train {data} --simulator golden --save model.json").stdout
    for output in (report, cli(f"predict model.json {data} --simulator golden").stdout):
        assert "\x1b" not in output
        assert "\\x1b[31mred" in output
        assert "[bold]$x_$" in output


@pytest.mark.parametrize(
    ("encoding", "printed"), [("ascii", "猫,0\n犬,1\n"), ("cp1252", "\\u732b,0\n\\u72ac,1\n")]
)
def test_labels_that_the_locale_cannot_spell(cli, encoding, printed):
    Path("pets.csv").write_text("0,猫,0\n1,犬,1\n", "utf-8")
    cli("train pets.csv --target 2,3 --simulator golden --save model.json")
    command = [*TLU, "predict", "model.json", "pets.csv", "--simulator", "golden"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert output.decode() == printed


def test_help_imports_nothing_heavy():
    script = "import sys, tlu.cli; print({'numpy', 'amaranth', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
