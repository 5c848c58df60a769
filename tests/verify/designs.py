"""Copies of the one-clock core, each changed in one way."""

from pathlib import Path

ONE_CLOCK = Path(__file__).with_name("one_clock.v")


def edited(*edits, into=Path("design.v")):
    """`edits` alternate between a piece of the source and what replaces it."""
    text = ONE_CLOCK.read_text()
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    into.write_text(text)
    return into


def adding(statements):
    return "endmodule", f"{statements}\nendmodule"


SLOW_RATE = ("RATE_SHIFT = 0 ", "RATE_SHIFT = 6 ")
"""At rate 1 nothing is ever rounded. This is `--rate 0.015625`."""

_SATURATES = "sum[SUM_BITS-1] ? LOWEST : HIGHEST"
_LEARNS = "takes && i_learn && fires != i_target"
_NUDGE = "(1 << DROPPED) / 2 - 1 + exact[DROPPED]"
_VALID = "else if (i_ready) o_valid <= i_valid;"
_READY = "!rst && (!o_valid || o_ready)"
_RESULT = "if (i_ready) o_class <= fires;"

WRONG_ROUNDING = {
    "truncates": (_NUDGE, "0"),
    "half up": (_NUDGE, "(1 << DROPPED) / 2"),
    "half away from zero": (_NUDGE, "(1 << DROPPED) / 2 - (x < 0)"),
}

WRONG_CLASS = {
    "wraps": (_SATURATES, "sum[W_BITS-1:0]"),
    "wraps downward": (_SATURATES, "sum[SUM_BITS-1] ? sum[W_BITS-1:0] : HIGHEST"),
    "saturates a step short": (_SATURATES, "sum[SUM_BITS-1] ? LOWEST : HIGHEST - 1"),
    "saturates symmetrically": (_SATURATES, "sum[SUM_BITS-1] ? LOWEST + 1 : HIGHEST"),
    "only the bias wraps": (
        "saturated(weight + step)",
        "k == INPUTS ? weight + step : saturated(weight + step)",
    ),
    "tie the wrong way": ("weight * ONE - 1", "weight * ONE"),
    "stale weights": (
        "term = weight * x;",
        "term = stale * x; reg signed [W_BITS-1:0] stale;"
        "always @(posedge clk) stale <= rst ? 0 : weight;",
    ),
    "learns with i_learn low": (_LEARNS, "takes && fires != i_target"),
    "learns with i_valid low": (_LEARNS, "i_ready && i_learn && fires != i_target"),
    "learns again in a stall": (_LEARNS, "i_valid && i_learn && fires != i_target"),
    "reset keeps the weights": (
        *("if (rst) weight <= 0;", "if (0) weight <= 0;"),
        *("[W_BITS-1:0] weight;", "[W_BITS-1:0] weight = 0;"),
    ),
    "unsigned multiply": ("wire signed [X_BITS-1:0] x", "wire [X_BITS-1:0] x"),
    "net a bit short": ("X_BITS - 1 + $clog2", "X_BITS - 2 + $clog2"),
    "product a bit short": (
        "term = weight * x;",
        "term = product; wire signed [W_BITS+X_BITS-2:0] product = weight * x;",
    ),
    "-x overflows": (
        "saturated(weight - step)",
        "saturated(weight - (step == -2048 ? -step : step))",
    ),
    "bias never learns": ("step_for(ONE)", "0"),
}

BROKEN_STREAM = {
    "loses a row in a stall": ((_READY, "!rst"), "before it was taken|wrong class"),
    "loses a rare row": ((_VALID, _VALID[:-1] + " && i_x[3:0] != 5;"), "wrong class|lost a row"),
    "repeats a row": ((_VALID, "else if (takes) o_valid <= 1;"), "was not sent|wrong class"),
    "drops o_valid": ((_VALID, "else o_valid <= takes;"), "was withdrawn"),
    "changes a result": ((_RESULT, "o_class <= fires;"), "result changed"),
    "keeps a result through reset": (
        ("if (rst) o_valid <= 0;", "if (rst) o_valid <= o_valid === 1;"),
        "was not sent|wrong class",
    ),
    "never ready": ((_READY, "0"), "no i_ready for"),
    "never answers": ((_VALID, ""), "no result for"),
    "o_valid is not reset": (("if (rst) o_valid <= 0;", "if (0);"), "is X"),
    "i_ready floats": ((f"assign i_ready = {_READY};", ""), "i_ready is X or Z"),
    "weights are not reset": (("if (rst) weight <= 0;", "if (0);"), "X or Z bits"),
    "finishes": (adding("initial #5000 $finish;"), "ended the simulation"),
    "stops": (adding("initial $stop;"), "ended the simulation"),
}

READY_IN_RESET = (_READY, "!o_valid || o_ready")

NO_LATENCY = (
    *(_READY, "!rst && o_ready"),
    *("if (rst) o_valid <= 0;", "", _VALID, "", _RESULT, ""),
    *adding("always @* {o_valid, o_class} = {i_valid, fires};"),
)

SLOW_AND_DEEP = (
    *("module tlu_core", "module inner"),
    "endmodule",
    """endmodule
    // Takes rows into a long delay line, and gives X whenever o_valid is low.
    module tlu_core(
        input clk, rst, i_valid, i_target, i_learn, o_ready, input [63:0] i_x, input [2:0] \\a+b ,
        output i_ready, o_valid, o_class, spare
    );
        wire valid, fired;
        wire moves = !o_valid || o_ready;
        reg [199:0] valids, classes;
        wire reset = rst || \\a+b ;
        inner core(clk, reset, i_valid, i_ready, i_x, i_target, i_learn, valid, moves, fired);
        always @(posedge clk)
            if (rst) valids <= 0;
            else if (moves) {valids, classes} <= #1 {valids[198:0], valid, classes[198:0], fired};
        always @(posedge clk) $display("end");
        assign o_valid = valids[199], o_class = o_valid ? classes[199] : 1'bx;
    endmodule""",
)
