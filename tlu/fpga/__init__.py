"""From a core to an FPGA, with Yosys and nextpnr."""
