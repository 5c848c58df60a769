// Clocks the system, and prints what its serial port sends. The byte 4 (end of transmission) stops it.
module bench;
  reg clock = 0;
  always #10 clock = !clock;

  wire valid;
  wire [7:0] data;
  soc soc (
    .clock(clock),
    .serial_source_valid(valid), .serial_source_ready(1'b1), .serial_source_data(data),
    .serial_sink_valid(1'b0), .serial_sink_ready(), .serial_sink_data(8'd0)
  );

  always @(posedge clock) if (valid) begin
    if (data == 4) $finish;
    else $write("%c", data);
  end

  initial begin
    repeat (3_000_000) @(posedge clock);
    $fatal(1, "the firmware has not finished after three million clocks");
  end
endmodule
