"""Perceptrons as a student might write them. Each keyword changes one thing in the Verilog."""

from pathlib import Path

OUT_OF_SCALE = "the bias and the weights are out of scale with each other"
LEARNER_PORTS = (
    "--connect clk=clock --connect rst=~resetn --connect i_valid=go --connect i_learn=teach "
    "--connect i_x=left,right --connect i_target=wanted --connect o_class=fired "
    "--connect o_valid=finished"
)


def saved(text):
    Path("design.v").write_text(text)
    return "design.v"


def learner(
    *,
    x="signed [7:0]",
    widened="$signed",
    net="signed [27:0]",
    bias_in_net="bias * 16",
    bias_step=256,
    compare=">",
    keep="v > 32767 ? 32767 : v < -32768 ? -32768 : v",
    finished="step[1]",
):
    """Two Q4.4 inputs and Q8.8 weights. It starts on `go`, and never latches its inputs."""
    return saved(f"""
        module neuron(input clock, resetn, go, teach, wanted, input [7:0] left, right,
                      output reg fired, output finished, output signed [27:0] total);
          reg signed [15:0] u, v, bias;
          reg [2:0] step;
          reg ever;
          wire {x} p = {widened}(left), q = {widened}(right);
          wire {net} sum = p * u + q * v + {bias_in_net};
          reg signed [27:0] seen;
          function signed [15:0] kept(input signed [31:0] v); kept = {keep}; endfunction
          assign finished = {finished}, total = seen;

          always @(posedge clock or negedge resetn)
            if (!resetn) {{u, v, bias, step, ever}} <= 0;
            else begin
              step <= {{step[1:0], go}};
              if (step[0]) {{fired, ever}} <= {{sum {compare} 0, 1'b1}};
              if (step[0]) seen <= sum;
              if (step[1] && teach && fired != wanted) begin
                u <= kept(wanted ? u + p * 16 : u - p * 16);
                v <= kept(wanted ? v + q * 16 : v - q * 16);
                bias <= kept(wanted ? bias + {bias_step} : bias - {bias_step});
              end
            end
        endmodule""")


LEARNER_MISTAKES = [
    ({"compare": ">="}, "the other tie"),
    ({"keep": "v"}, "the weights wrap"),
    ({"net": "signed [15:0]"}, "the net wraps"),
    ({"net": "signed [21:0]"}, "the net wraps"),
    ({"net": "[27:0]"}, "the net is unsigned"),
    ({"x": "[7:0]"}, "the inputs are read as unsigned"),
    ({"x": "signed [8:0]", "widened": "$unsigned"}, "the inputs are read as unsigned"),
    ({"bias_in_net": "bias"}, OUT_OF_SCALE),
    ({"bias_step": 1}, OUT_OF_SCALE),
    ({"bias_step": 16, "bias_in_net": "bias"}, OUT_OF_SCALE),
]


def gate(*, rule="a + b > 1"):
    return saved(f"module gate(input a, b, output y); assign y = {rule}; endmodule")


def pipeline(*, stages=2):
    """Classifies by 3a − 2b + 1 > 0 while `ena` is high, on pins that are all bytes."""
    return saved(f"""
        module chip(input clk, ena, input [7:0] pins_in, output [7:0] pins_out);
          wire signed [3:0] a = pins_in[3:0], b = pins_in[7:4];
          reg [{stages}:1] line;
          always @(posedge clk) if (ena) line <= {{line, 3 * a - 2 * b + 1 > 0}};
          assign pins_out = {{4'hf, line[{stages}], 3'bxxx}};
        endmodule""")


def always_learning():
    """It has no reset, no valid and no learn: each clock is a row. Inputs Q3.0, weights Q5.0."""
    return saved("""
        module eager(input clk, i_target, input signed [2:0] i_x, output o_class);
          reg signed [4:0] w = 0, b = 0;
          function signed [4:0] kept(input signed [7:0] v);
            kept = v > 15 ? 15 : v < -16 ? -16 : v;
          endfunction
          assign o_class = w * i_x + b > 0;
          always @(posedge clk) if (o_class != i_target) begin
            w <= kept(i_target ? w + i_x : w - i_x);
            b <= kept(i_target ? b + 1 : b - 1);
          end
        endmodule""")


def free_running(*, inputs=2, bias=1):
    """Sums a product a clock for ever, with weights 3, -2, 3, ... It never latches its inputs."""
    return saved(f"""
        module Mac(input CLK, RST, input [{4 * inputs - 1}:0] X, output reg Y,
                   output reg signed [11:0] NET);
          reg [7:0] k;
          reg signed [11:0] sum;
          wire signed [3:0] x = X[4*k +: 4], w = k[0] ? -2 : 3;
          always @(posedge CLK)
            if (RST) {{k, sum, Y, NET}} <= 0;
            else if (k < {inputs}) begin sum <= sum + w * x; k <= k + 1; end
            else begin NET <= sum + {bias}; Y <= sum + {bias} > 0; {{k, sum}} <= 0; end
        endmodule""")


def adder(*, carry="a & b | c & (a ^ b)"):
    return saved(f"""
        module adder(input a, b, c, output sum, carry);
          assign sum = a ^ b ^ c, carry = {carry};
        endmodule""")
