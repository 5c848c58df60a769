"""The core as a processor's peripheral: one register table, whichever bus reaches it.

Start reading at `peripheral`. `wishbone` puts it on Wishbone, and `tlu.hdl.axi` on AXI.
"""
