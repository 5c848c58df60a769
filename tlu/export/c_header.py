"""A C header for a core on a bus: its registers, its records, its model, and a small driver."""

from tlu.export import weight_words
from tlu.export.design import Design
from tlu.hdl.bus.records import Member
from tlu.hdl.bus.registers import register_table


def c_header(design: Design) -> str:
    settings = design.settings
    return design.render(
        "header.h",
        registers=register_table(settings, design.records),
        declaration=_declaration,
        c_type=_c_type,
        start_words=weight_words.to_words(settings, settings.start_weights),
    )


def _declaration(member: Member) -> str:
    """Inputs and nets are arrays even when there is one, so that code can serve any core."""
    length = f"[{member.length}]" if member.length > 1 or member.name in ("x", "net") else ""
    if member.size > 8:
        return f"uint64_t {member.name}{length}[{member.size // 8}]"
    return f"{_c_type(member)} {member.name}{length}"


def _c_type(member: Member) -> str:
    return f"{'' if member.shape.signed else 'u'}int{8 * member.size}_t"
