"""A LiteX system: a PicoRV32, its memories, a serial port, and the core on its Wishbone bus.

`soc.py FOLDER` writes the addresses that the firmware needs. `soc.py FOLDER FIRMWARE` writes the
system's Verilog, with the firmware in its ROM.
"""

import logging
import shutil
import sys
from contextlib import chdir
from pathlib import Path

from litex.build.generic_platform import Pins, Subsignal
from litex.build.sim import SimPlatform
from litex.gen import LiteXModule
from litex.soc.integration import export
from litex.soc.integration.common import get_mem_data
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import wishbone
from migen import ClockDomain, ClockSignal, Instance, ResetSignal, Signal

SERIAL = {"valid": 1, "ready": 1, "data": 8}
PINS = [
    ("clock", 0, Pins(1)),
    (
        "serial",
        0,
        *(
            Subsignal(f"{side}_{name}", Pins(width))
            for side in ("source", "sink")
            for name, width in SERIAL.items()
        ),
    ),
]


class Motor(LiteXModule):
    """The module that `tlu verilog --bus wishbone --name motor` writes."""

    def __init__(self):
        self.bus = bus = wishbone.Interface(data_width=32, addressing="word")
        self.irq = Signal()
        # PicoRV32 ignores `err`, and would wait for LiteX's timeout. So a refusal gets `ack` too.
        accepted = Signal()
        self.comb += bus.ack.eq(accepted | bus.err)
        self.specials += Instance(
            "motor",
            i_clk=ClockSignal(),
            i_rst=ResetSignal(),
            i_wb_cyc=bus.cyc,
            i_wb_stb=bus.stb,
            i_wb_we=bus.we,
            i_wb_adr=bus.adr[:6],
            i_wb_sel=bus.sel,
            i_wb_dat_w=bus.dat_w,
            o_wb_dat_r=bus.dat_r,
            o_wb_ack=accepted,
            o_wb_err=bus.err,
            o_irq=self.irq,
        )


class Clocking(LiteXModule):
    """Resets the system at power-up, and whenever the firmware asks LiteX to raise `rst`."""

    def __init__(self, clock):
        self.rst = Signal()
        self.cd_sys = ClockDomain()
        self.cd_power = ClockDomain(reset_less=True)
        resetting = Signal(reset=1)
        self.sync.power += resetting.eq(self.rst & ~resetting)
        self.comb += [self.cd_sys.clk.eq(clock), self.cd_power.clk.eq(clock)]
        self.comb += self.cd_sys.rst.eq(resetting)


class System(SoCCore):
    def __init__(self, firmware):
        platform = SimPlatform("SIM", PINS)
        self.crg = Clocking(platform.request("clock"))
        super().__init__(
            platform,
            clk_freq=50_000_000,
            cpu_type="picorv32",
            integrated_rom_size=0x4000,
            integrated_rom_init=firmware,
            integrated_sram_size=0x1000,
            uart_name="sim",
            with_timer=False,
        )
        self.motor = Motor()
        # As "motor", its address would be MOTOR_BASE, which motor.h has for the register BASE.
        self.bus.add_slave("learner", self.motor.bus, SoCRegion(0x9000_0000, 256, cached=False))


def write_addresses(system):
    Path("mem.h").write_text(export.get_mem_header(system.mem_regions))
    Path("regions.ld").write_text(export.get_linker_regions(system.mem_regions))
    registers, base = system.csr_regions, system.mem_regions["csr"].origin
    header = export.get_csr_header(
        registers, system.constants, csr_base=base, with_access_functions=False
    )
    Path("csr.h").write_text(header)


def write_verilog(system):
    system.platform.get_verilog(system.get_fragment(), name="soc").write("soc.v")
    for source, *_ in system.platform.sources:
        shutil.copy(source, ".")


if __name__ == "__main__":
    logging.disable(logging.INFO)
    folder, *firmware = sys.argv[1:]
    system = System(get_mem_data(firmware[0], endianness="little") if firmware else [])
    system.finalize()
    with chdir(folder):
        if firmware:
            write_verilog(system)
        else:
            write_addresses(system)
