/* The processor starts here. The firmware has no variable that needs a first value. */
    .section .start, "ax"
    .global _start
_start:
    la sp, stack_top
    call main
halt:
    j halt
