"""What a bitstream says about itself, so that the host needs no other record of the build."""

import zlib
from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from tlu.errors import InputError
from tlu.hdl.board import Top
from tlu.settings import CoreSettings

MOST_BYTES = 1 << 22
REBUILD = "program the board with a bitstream from this version's `tlu build`"


@dataclass(frozen=True)
class Description:
    settings: CoreSettings
    capacity: int
    """the rows that the board can hold"""

    def encode(self) -> bytes:
        """Tables keep their wiring, but not their start weights, for which there is no room."""
        told = self.settings.starting_from(None) if self.settings.tables else self.settings
        return zlib.compress(TypeAdapter(Description).dump_json(replace(self, settings=told)), 9)

    @staticmethod
    def decode(content: bytes) -> "Description":
        try:
            text = zlib.decompressobj().decompress(content, MOST_BYTES)
            return TypeAdapter(Description).validate_json(text)
        except (zlib.error, ValidationError):
            raise InputError(f"the board's description cannot be read: {REBUILD}") from None

    def top(self, divisor: int) -> Top:
        return Top(self.settings, self.capacity, description=self.encode(), divisor=divisor)
