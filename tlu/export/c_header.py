"""A C header for the AXI core: its registers, its records, its model, and a small driver."""

from tlu.export import weight_words
from tlu.export.design import Design
from tlu.hdl.axi import records
from tlu.hdl.axi.registers import OFFSETS, REGISTERS


def c_header(design: Design) -> str:
    settings = design.settings
    return design.render(
        "header.h",
        registers=REGISTERS,
        offsets=OFFSETS,
        declaration=_declaration,
        start_words=weight_words.to_words(settings, settings.start_weights),
    )


def _declaration(member: records.Member) -> str:
    """Inputs and nets are arrays even when there is one, so that code can serve any core."""
    length = f"[{member.length}]" if member.length > 1 or member.name in ("x", "net") else ""
    if member.size > 8:
        return f"uint64_t {member.name}{length}[{member.size // 8}]"
    return f"{'' if member.shape.signed else 'u'}int{8 * member.size}_t {member.name}{length}"
