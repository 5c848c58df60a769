"""The register table. The decoder, the C header and the manual's page are all made from it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from tlu.hdl.axi import records
from tlu.settings import CoreSettings

ADDRESS_BITS = 8
MAGIC = int.from_bytes(b"TLU1")


class Register(NamedTuple):
    name: str
    access: Literal["r", "rw", "w"]
    meaning: str
    constant: Callable[[CoreSettings], int] | None = None
    """What it always reads, if it describes the core."""
    highest: Callable[[CoreSettings], int] | None = None
    """The most that may be written, if it only holds what was written."""


def words_per_weight(settings: CoreSettings) -> int:
    return -(-settings.weight_format.width // 32)


def _fact(name: str, meaning: str, constant: Callable[[CoreSettings], int]) -> Register:
    return Register(name, "r", meaning, constant=constant)


def _setting(name: str, meaning: str, highest: Callable[[CoreSettings], int]) -> Register:
    return Register(name, "rw", meaning, highest=highest)


REGISTERS = (
    _fact("ID", f"0x{MAGIC:08X}, which spells TLU1: this register map.", lambda s: MAGIC),
    _fact(
        "FINGERPRINT",
        "A checksum of the shape, formats, scaling and rule.",
        lambda s: s.spec.fingerprint,
    ),
    _setting("HOLD", "1 stops rows from coming in.", lambda s: 1),
    Register("HELD", "r", "1 once HOLD is set and every result has been taken."),
    _setting("UNIT", "The unit of WEIGHT, from 0.", lambda s: s.spec.units - 1),
    _setting(
        "INDEX", "Its place in the unit; the bias is last.", lambda s: s.spec.weights_per_unit - 1
    ),
    _setting("WORD", "Which 32 bits of it, from the lowest.", lambda s: words_per_weight(s) - 1),
    Register("WEIGHT", "rw", "That weight, sign-extended. Refused unless HELD is 1."),
    _setting("SHIFT", "Halves the rate so many times, for later rows.", lambda s: s.max_shift),
    Register("CLEAR", "w", "Any value zeroes the three counters."),
    Register("UPDATES", "r", "Rows that taught some unit."),
    Register("SATURATIONS", "r", "Weights, and errors of the delta rule, that saturated."),
    Register("CLIPPED", "r", "Raw inputs that were clipped."),
    _fact("INPUTS", "Inputs in a row.", lambda s: s.inputs),
    _fact(
        "CLASSES", "Classes, or 0 for regression.", lambda s: 0 if s.spec.regression else s.classes
    ),
    _fact("NODES", "Output nodes.", lambda s: s.nodes),
    _fact("UNITS", "Units, and so nets in a result.", lambda s: s.spec.units),
    _fact("DEGREE", "The most inputs in one product.", lambda s: s.degree),
    _fact(
        "WEIGHTS_PER_UNIT", "Weights of one unit, with its bias.", lambda s: s.spec.weights_per_unit
    ),
    _fact("WORDS_PER_WEIGHT", "32-bit words in a weight.", words_per_weight),
    _fact("BASE", "2 or 10: the base of the weights' places.", lambda s: s.weight_format.base),
    _fact("INPUT_BITS", "The input format's width.", lambda s: s.input_format.width),
    _fact("INPUT_PLACES", "Its places after the point.", lambda s: s.input_format.places),
    _fact("WEIGHT_BITS", "The weight format's width.", lambda s: s.weight_format.width),
    _fact("WEIGHT_PLACES", "Its places after the point.", lambda s: s.weight_format.places),
    _fact(
        "RAW_BITS",
        "The width of a raw input's code, or 0.",
        lambda s: s.raw_input.code.width if s.raw_input else 0,
    ),
    _fact("MAX_SHIFT", "The highest SHIFT.", lambda s: s.max_shift),
    _fact("ROW_BYTES", "The width of s_axis_tdata.", lambda s: records.row(s).size),
    _fact("RESULT_BYTES", "The width of m_axis_tdata.", lambda s: records.result(s).size),
)

OFFSETS = {register.name: 4 * place for place, register in enumerate(REGISTERS)}
