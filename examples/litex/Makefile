# From a log file to a RISC-V system whose firmware goes on teaching the core: see docs/bus.md.
PYTHON ?= python3
CROSS ?= riscv64-unknown-elf-
TLU := $(PYTHON) -m tlu
CFLAGS := -march=rv32im -mabi=ilp32 -Os -std=c99 -Wall -Wextra -Werror -ffreestanding -nostdlib
# GCC 12 takes a register at a fixed address for an empty array.
CFLAGS += -Wno-array-bounds

.PHONY: check tools
.DELETE_ON_ERROR:

check: tools build/console.txt
	$(PYTHON) check.py build

tools:
	@command -v verilator >/dev/null || \
		{ echo "This needs Verilator 5: apt install verilator"; exit 2; }
	@command -v $(CROSS)gcc >/dev/null || \
		{ echo "This needs a RISC-V compiler: apt install gcc-riscv64-unknown-elf, or set CROSS"; exit 2; }
	@$(PYTHON) -c "import tlu, litex.soc, pythondata_cpu_picorv32" 2>/dev/null || \
		{ echo 'This needs tlu and LiteX: pip install ".[litex]" in the top folder'; exit 2; }

build/log.csv: motor.py | tools
	$(PYTHON) motor.py build

build/motor.json: build/log.csv
	$(TLU) train $< --raw-input u12 --simulator golden --save $@

build/motor.v: build/motor.json
	$(TLU) verilog --model $< --bus wishbone --name motor -o $@

build/csr.h: soc.py | build/log.csv
	$(PYTHON) soc.py build

build/firmware.bin: start.S firmware.c firmware.ld build/motor.v build/csr.h
	$(CROSS)gcc $(CFLAGS) -Ibuild -Lbuild -T firmware.ld -o build/firmware.elf start.S firmware.c
	$(CROSS)objcopy -O binary build/firmware.elf $@

build/soc.v: build/firmware.bin
	$(PYTHON) soc.py build $<

build/verilated/Vbench: bench.v build/soc.v
	verilator --binary -Wno-fatal -Wno-lint -Wno-style -Wno-COMBDLY -Wno-INITIALDLY --timescale 1ns/1ps --Mdir $(@D) \
		--top-module bench bench.v build/soc.v build/motor.v build/picorv32.v >build/verilator.log

build/console.txt: build/verilated/Vbench
	cd build && verilated/Vbench >console.txt
	@cat $@
