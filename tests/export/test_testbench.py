"""The emitted bench passes a good core, and fails every way that it should."""

from pathlib import Path

import pytest

from tests.emitted import icarus, needs, run, slow_after

pytestmark = needs("iverilog")


def failure():
    done = icarus("core.v", "core_tb.v")
    assert done.returncode != 0
    assert "PASS" not in done.stdout
    return done.stdout


@pytest.mark.parametrize(
    ("options", "ports"),
    [("", ("o_class", "o_net")), ("--bus axi", ("m_axis_tdata", "m_axis_tlast"))],
)
def test_one_changed_value_fails_and_names_its_row(cli, options, ports):
    cli(f"verilog --testbench -o core.v {options}")
    assert icarus("core.v", "core_tb.v").returncode == 0
    lines = [line.split() for line in Path("core_vectors.hex").read_text().splitlines()]
    # A flipped bit, in the first, a middle and the last row; and a bit past the port's width.
    for row, column, flip in [(1, -1, 1), (100, -2, 1), (256, -1, 1), (7, -1, 2), (9, -2, 2)]:
        changed = [line.copy() for line in lines]
        changed[row - 1][column] = f"{int(lines[row - 1][column], 16) ^ flip:x}"
        Path("core_vectors.hex").write_text("".join(" ".join(line) + "\n" for line in changed))
        assert f"FAIL: row {row}: {ports[column]} is" in failure()


@pytest.mark.parametrize(
    "options",
    slow_after(
        1,
        [
            "--tables 6 --table-bits 3 --window 2 --classes 3 --multiclass joint",
            "--window 3 --lanes 2 --raw-input u10",
            "--bus axi --stream-bits 8 --batch 3",
            "--bus wishbone --inputs 5 --classes 3 --lanes 2",
        ],
    ),
)
def test_other_cores_pass(cli, options):
    cli(f"verilog --testbench -o core.v {options}")
    assert "PASS: 256 rows" in icarus("core.v", "core_tb.v").stdout


def test_a_wishbone_core_with_other_weights_fails(cli):
    cli("verilog --bus wishbone --testbench -o core.v")
    cli("verilog --bus wishbone --init 0,0,1 -o core.v")
    assert "FAIL: row 1: o_result is" in failure()


def test_missing_vectors_fail(cli):
    cli("verilog --testbench -o core.v")
    moved = Path("core_vectors.hex").rename("elsewhere.hex")
    assert "FAIL: cannot open core_vectors.hex" in failure()
    assert "PASS" in run("vvp", "bench.vvp", "+vectors=elsewhere.hex")
    Path("core_vectors.hex").write_text("".join(moved.read_text().splitlines(keepends=True)[:200]))
    assert "FAIL: row 201 is missing" in failure()


def test_broken_cores_fail(cli):
    cli("verilog --testbench -o core.v")
    bench = Path("core_tb.v").read_text()
    for moment, fault, message in [
        ("received == 20", "o_valid = 0", "row 21: the core hangs"),
        ("received == 20", "o_valid = 1'bx", "row 21: o_valid is X"),
        ("received == 20", "o_class = 1'bx", "row 21: o_class has X"),
        ("stalled", "o_valid = 0", "its result was withdrawn"),
        ("received == ROWS", "o_valid = 1", "row 257: a result for a row that was not sent"),
    ]:
        injected = f"initial begin wait ({moment}); #1 force dut.{fault}; end\nendmodule"
        Path("core_tb.v").write_text(bench.replace("endmodule", injected))
        assert message in failure()


def test_an_odd_file_name_stays_text(cli):
    cli("verilog --testbench -o", 'a "%d\\ `b.v')
    for written, plain in [('a "%d\\ `b.v', "core.v"), ('a "%d\\ `b_tb.v', "core_tb.v")]:
        Path(written).rename(plain)
    assert "PASS" in icarus("core.v", "core_tb.v").stdout
