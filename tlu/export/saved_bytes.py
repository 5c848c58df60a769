"""The bytes of `tlu_save`, which `c/saving.h.jinja` writes and `docs/field.md` describes.

Devices keep these bytes through upgrades. So a model's identity must never change, and a new
layout needs a new version.
"""

import struct
import zlib
from dataclasses import replace
from fractions import Fraction

import numpy as np

from tlu.data.schema import spare
from tlu.errors import InputError, spelled
from tlu.model import Model
from tlu.settings import CoreSettings
from tlu.spec.bits import from_bytes, slot_size
from tlu.spec.core import checksum

MAGIC, VERSION = b"TLU", 1
OPENING = struct.Struct("<3sBI?I")
"""the magic, the version, the identity, whether there is a floor, and the floor"""
CRC_BYTES = 4


class SavedBytes:
    """The saved form of one core's weights. `model` says what its inputs and classes are."""

    mark = int.from_bytes(MAGIC + bytes([VERSION]), "little")

    def __init__(self, settings: CoreSettings, model: Model | None) -> None:
        self._settings, self._model = settings, model or Model.of_core(settings)
        spec = settings.spec
        self._bits = spec.units * spec.weights_per_unit * spec.weight_format.width
        self.size = OPENING.size + (self._bits + 7) // 8 + CRC_BYTES

    @property
    def identities(self) -> list[int]:
        """Checksums of what the weights mean: now, and while the last classes were still spare."""
        spec, schema, gaps = self._settings.spec, self._model.schema, self._model.gaps
        scaling, outputs = self._model.scaling, spec.outputs
        numbers = (gaps.fills, *gaps.placeholders)
        numbers += (scaling.means, scaling.deviations) if scaling else ()
        meaning = (
            (schema.feature_names, schema.target_names),
            tuple(tuple(map(float, each)) for each in numbers),
            (tuple(spec.inputs), spec.stages, spec.weight_format),
            (outputs.target_format, outputs.threshold, bool(outputs.pairs), spec.rule.is_hebb),
        )
        classes, of_meaning = [schema.classes], checksum(meaning)
        for named in reversed(range(1, outputs.classes if spec.rule.is_hebb else 0)):
            classes.append(((*schema.classes[0][:named], *map(spare, range(named, spec.units))),))
        return [checksum((of_meaning, each)) for each in classes]

    def read(self, content: bytes) -> CoreSettings:
        """The core, starting from what was saved. `content` begins with `MAGIC`."""
        crc = int.from_bytes(content[-CRC_BYTES:], "little")
        if len(content) < OPENING.size or zlib.crc32(content[:-CRC_BYTES]) != crc:
            raise InputError(
                f"the saved bytes are damaged: their CRC does not match. There are "
                f"{len(content):,}, and this core saves {self.size:,}"
            )
        _, version, identity, has_floor, floor = OPENING.unpack_from(content)
        if version != VERSION:
            raise InputError(f"the saved bytes have version {version}, and need a later tlu")
        if identity not in self.identities or len(content) != self.size:
            raise InputError(
                "the bytes were saved by a model with other columns, scaling, classes, stages or "
                f"formats: give the {spelled('model')} and core options of the header that saved"
            )
        spec, width = self._settings.spec, self._settings.weight_format.width
        packed = np.frombuffer(content, np.uint8, offset=OPENING.size)
        bits = np.unpackbits(packed, count=self._bits, bitorder="little").reshape(-1, width)
        size = slot_size(width)
        sign_extended = np.pad(bits, ((0, 0), (0, 8 * size - width)), mode="edge")
        lines = np.packbits(sign_extended, bitorder="little").reshape(spec.units, -1)
        weights = tuple(map(tuple, from_bytes(lines, size).tolist()))
        floor = Fraction(floor, spec.net_one) if has_floor else self._settings.floor
        return replace(self._settings, init=weights, floor=floor)
