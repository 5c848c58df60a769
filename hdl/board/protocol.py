"""What the host and the board agree on. `docs/fpga.md` describes it for users."""

import enum
from typing import NamedTuple

from amaranth.lib import data

from tlu.hdl import ports
from tlu.settings import CoreSettings

BAUD = 115_200
MAGIC = b"TLU1"
"""The first word of the description. Its digit is the protocol's version."""

WORD = 32
WORD_BYTES = WORD // 8
MOST_WORDS = 64
"""in one request or reply, between the header and the checksum"""

# SLIP, from RFC 1055.
END, ESCAPE = 0xC0, 0xDB
ESCAPED = {ESCAPE: 0xDD, END: 0xDC}

HEADER = data.StructLayout({"tag": 16, "write": 8, "count": 8, "offset": 24, "region": 8})


class Region(enum.IntEnum):
    DESCRIPTION = 0
    ORDER = 1
    RUN = 2
    OUTCOME = 3
    ROWS = 4
    WEIGHTS = 5


class State(enum.IntEnum):
    IDLE = 0
    TRAINING = 1
    CONVERGED = 2
    AT_LIMIT = 3


class Order(NamedTuple):
    """What to do. Each field is an input of the `Trainer`, and a word on the link."""

    rows: int
    epoch_limit: int
    stops_early: int
    """whether an epoch with no update ends training"""
    keeps_best: int


class Outcome(NamedTuple):
    """What happened. Each field is an output of the `Trainer`, and a word on the link."""

    state: int
    epochs: int
    kept_epoch: int
    kept_wrong: int
    """rows that the kept weights get wrong"""
    mistakes: int
    """rows with a wrong output when they were presented, over all epochs"""
    updates: int
    saturations: int
    cycles: int
    """clocks spent on learning, without scoring and copying"""


def stored_row(settings: CoreSettings) -> data.StructLayout:
    members = ports.row_layout(settings.spec).members
    return data.StructLayout({name: members[name] for name in ("x", "target")})


def words_per_row(settings: CoreSettings) -> int:
    return int(-(-stored_row(settings).size // WORD))
