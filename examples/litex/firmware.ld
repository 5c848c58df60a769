INCLUDE regions.ld
ENTRY(_start)

SECTIONS {
    .text : { *(.start) *(.text*) *(.rodata* .srodata*) } > rom
    .noinit (NOLOAD) : { *(.noinit) } > sram
    .unset : { *(.data* .sdata* .bss* .sbss*) } > sram
}
ASSERT(SIZEOF(.unset) == 0, "start.S gives no variable its first value")
stack_top = ORIGIN(sram) + LENGTH(sram);
