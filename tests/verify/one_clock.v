// A perceptron that closes its whole loop in one clock, written without Amaranth.
// The tests of `tlu verify` break copies of it, and the benchmarks time the core against it.
//
// Only the dot product is on the critical path. Both updated weights are saturated beside it,
// the target picks one, and the sum's sign does no more than enable the registers.
module tlu_core #(
    parameter INPUTS = 8,
    parameter X_BITS = 8, X_PLACES = 4,   // Q4.4
    parameter W_BITS = 16, W_PLACES = 8,  // Q8.8
    parameter RATE_SHIFT = 0              // the rate is 2 ** -RATE_SHIFT
) (
    input wire clk,
    input wire rst,
    input wire i_valid,
    output wire i_ready,
    input wire [INPUTS*X_BITS-1:0] i_x,
    input wire i_target,
    input wire i_learn,
    output reg o_valid,
    input wire o_ready,
    output reg o_class
);
    localparam NET_BITS = W_BITS + X_BITS - 1 + $clog2(INPUTS + 1);
    localparam GAIN = W_PLACES - X_PLACES - RATE_SHIFT;  // a step is x * 2 ** GAIN
    localparam RAISED = GAIN > 0 ? GAIN : 0, DROPPED = GAIN < 0 ? -GAIN : 0;
    localparam STEP_BITS = X_BITS + 1 + RAISED + DROPPED;
    localparam SUM_BITS = (W_BITS > STEP_BITS ? W_BITS : STEP_BITS) + 1;
    localparam signed [X_BITS:0] ONE = 1 << X_PLACES;
    localparam [W_BITS-1:0] LOWEST = 1 << (W_BITS - 1), HIGHEST = ~LOWEST;

    // Rounds to nearest, and to even on a tie.
    function signed [STEP_BITS-1:0] step_for(input signed [X_BITS:0] x);
        reg signed [STEP_BITS-1:0] exact, nudge;
        begin
            exact = x;
            exact = exact <<< RAISED;
            nudge = DROPPED == 0 ? 0 : (1 << DROPPED) / 2 - 1 + exact[DROPPED];
            step_for = (exact + nudge) >>> DROPPED;
        end
    endfunction

    function [W_BITS-1:0] saturated(input signed [SUM_BITS-1:0] sum);
        if (&sum[SUM_BITS-1:W_BITS-1] || ~|sum[SUM_BITS-1:W_BITS-1]) saturated = sum[W_BITS-1:0];
        else saturated = sum[SUM_BITS-1] ? LOWEST : HIGHEST;
    endfunction

    // The terms add up to the net less one, so the sign alone says whether the net is above 0.
    wire [(INPUTS+1)*NET_BITS-1:0] terms;
    reg signed [NET_BITS-1:0] excess;
    integer n;
    always @* begin
        excess = 0;
        for (n = 0; n <= INPUTS; n = n + 1) excess = excess + terms[n*NET_BITS +: NET_BITS];
    end

    assign i_ready = !rst && (!o_valid || o_ready);
    wire takes = i_valid && i_ready;
    wire fires = !excess[NET_BITS-1];
    wire learns = takes && i_learn && fires != i_target;

    genvar k;
    generate
        for (k = 0; k <= INPUTS; k = k + 1) begin : lane
            reg signed [W_BITS-1:0] weight;
            wire signed [NET_BITS-1:0] term;
            wire signed [STEP_BITS-1:0] step;
            if (k < INPUTS) begin : feature
                wire signed [X_BITS-1:0] x = i_x[k*X_BITS +: X_BITS];
                assign term = weight * x;
                assign step = step_for(x);
            end else begin : bias
                assign term = weight * ONE - 1;
                assign step = step_for(ONE);
            end
            assign terms[k*NET_BITS +: NET_BITS] = term;

            wire [W_BITS-1:0] up = saturated(weight + step), down = saturated(weight - step);
            always @(posedge clk)
                if (rst) weight <= 0;
                else if (learns) weight <= i_target ? up : down;
        end
    endgenerate

    always @(posedge clk) begin
        if (rst) o_valid <= 0;
        else if (i_ready) o_valid <= i_valid;
        if (i_ready) o_class <= fires;
    end
endmodule
