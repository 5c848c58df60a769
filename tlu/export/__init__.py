"""The files that a user takes away: Verilog, its testbench and a C header. See `design`."""
