"""The register table. The decoder, the C header and the manual's page are all made from it."""

from typing import Literal, NamedTuple

from tlu import limits
from tlu.hdl.bus.records import Records
from tlu.settings import CoreSettings

ADDRESS_BITS = 8
MAGIC = int.from_bytes(b"TLU1")


class Register(NamedTuple):
    name: str
    access: Literal["r", "rw", "w"]
    meaning: str
    constant: int | None = None
    """What it always reads, if it describes the core."""
    highest: int | None = None
    """The most that may be written, if it holds what was written."""
    start: int = 0
    """What it then holds after a reset."""


def words_per_weight(settings: CoreSettings) -> int:
    """On a bus and on a board's link alike, a weight is sign-extended to the fewest words."""
    return -(-settings.weight_format.width // 32)


def register_table(settings: CoreSettings, records: Records) -> dict[int, Register]:
    """The registers by their byte offsets. A new one goes last, so that no offset changes."""
    spec, tables, raw = settings.spec, settings.spec.tables, settings.raw_input
    inputs, weights = settings.input_format, settings.weight_format
    words, classes = words_per_weight(settings), 0 if spec.regression else settings.classes
    row, result = records

    def fact(name: str, meaning: str, constant: int) -> Register:
        return Register(name, "r", meaning, constant=constant)

    def setting(name: str, meaning: str, highest: int, start: int = 0) -> Register:
        return Register(name, "rw", meaning, highest=highest, start=start)

    floors = (1 << limits.FLOOR_BITS) - 1 if spec.outputs.rejects else 0, settings.start_floor

    registers = (
        fact("ID", f"0x{MAGIC:08X}, which spells TLU1: this register map.", MAGIC),
        fact("FINGERPRINT", "A checksum of the shape, formats, stages and rule.", spec.fingerprint),
        setting("HOLD", "1 stops rows from coming in.", 1),
        Register("HELD", "r", "1 once HOLD is set and every result has been taken."),
        setting("UNIT", "The unit of WEIGHT, from 0.", spec.units - 1),
        setting("INDEX", "Its place in the unit, from 0.", spec.weights_per_unit - 1),
        setting("WORD", "Which 32 bits of it, from the lowest.", words - 1),
        Register("WEIGHT", "rw", "That weight, sign-extended. Refused unless HELD is 1."),
        setting("SHIFT", "Halves the rate so many times, for later rows.", settings.max_shift),
        Register("CLEAR", "w", "Any value zeroes the three counters below, and SHORT_ROWS."),
        Register("UPDATES", "r", "Rows that taught some unit."),
        Register("SATURATIONS", "r", "Weights, and errors of the delta rule, that saturated."),
        Register("CLIPPED", "r", "Raw inputs that were clipped."),
        fact("INPUTS", "Inputs in a row.", settings.inputs),
        fact("CLASSES", "Classes, or 0 for regression.", classes),
        fact("NODES", "Output nodes.", settings.nodes),
        fact("UNITS", "Units, and so nets in a result.", spec.units),
        fact("DEGREE", "The most inputs in one product.", settings.degree),
        fact("WEIGHTS_PER_UNIT", "Weights of one unit, with any bias.", spec.weights_per_unit),
        fact("WORDS_PER_WEIGHT", "32-bit words in a weight.", words),
        fact("BASE", "2 or 10: the base of the weights' places.", weights.base),
        fact("INPUT_BITS", "The input format's width.", inputs.width),
        fact("INPUT_PLACES", "Its places after the point.", inputs.places),
        fact("WEIGHT_BITS", "The weight format's width.", weights.width),
        fact("WEIGHT_PLACES", "Its places after the point.", weights.places),
        fact("RAW_BITS", "The width of a raw input's code, or 0.", raw.code.width if raw else 0),
        fact("MAX_SHIFT", "The highest SHIFT.", settings.max_shift),
        fact("ROW_BYTES", "The size of a row.", row.size),
        fact("RESULT_BYTES", "The size of a result.", result.size),
        fact("WINDOW", "Rows that the core sees at once.", settings.window),
        fact("TABLES", "Tables, or 0.", tables.count if tables else 0),
        fact("TABLE_BITS", "Bits in a table's address, or 0.", tables.bits if tables else 0),
        setting("ROW_WORD", "Which 32 bits of the row ROW writes next.", row.words - 1),
        Register("ROW", "w", "Stores them, and moves ROW_WORD on. Refused while BUSY is 1."),
        Register("START", "w", "Any value sends the row. Refused while BUSY is 1."),
        Register("BUSY", "r", "1 from START until that row's result is in RESULT, if it has one."),
        setting("RESULT_WORD", "Which 32 bits of the result RESULT reads next.", result.words - 1),
        Register("RESULT", "r", "Reads them, and moves RESULT_WORD on."),
        Register("DONE", "r", "1 from when a result arrives until ACKNOWLEDGE or START."),
        Register("ACKNOWLEDGE", "w", "Any value clears DONE."),
        setting("IRQ_ENABLE", "1 lets DONE raise the port irq.", 1),
        Register("SHORT_ROWS", "r", "Rows that tlast cut short, which were dropped."),
        fact("FRAME", "Rows that give one result.", spec.rows_per_result),
        fact("KERNELS", "Kernels that look along a frame, or 0.", settings.shape.kernels or 0),
        Register("IN_FRAME", "r", "Rows that the present frame has so far."),
        setting("FLOOR", "In a core with a floor, a lower score is unknown.", *floors),
    )
    return {4 * place: register for place, register in enumerate(registers)}
