"""Weights as a device gives them back: the words of the `WEIGHT` register, or saved bytes.

`c/saving.h.jinja` writes the bytes, and `docs/field.md` describes them. Devices keep them through
upgrades. So a model's identity must never change, and a new layout needs a new version.
"""

import re
import struct
import zlib
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from tlu.data.readers import as_utf8
from tlu.data.schema import spare
from tlu.errors import InputError, spelled
from tlu.hdl.bus.registers import words_per_weight
from tlu.model import Model
from tlu.options import CoreOptions, TrainingOptions
from tlu.settings import CoreSettings, RawWeights
from tlu.spec.bits import from_bytes, slot_size, to_bytes
from tlu.spec.core import checksum
from tlu.wording import quoted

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
        if not content[self.size :].strip(b"\x00\xff"):  # the rest of a page of flash
            content = content[: self.size]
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


def to_words(settings: CoreSettings, weights: RawWeights) -> list[int]:
    size = 4 * words_per_weight(settings)
    return to_bytes(np.array(weights, object), size).view("<u4").ravel().tolist()


def from_words(settings: CoreSettings, words: list[int]) -> RawWeights:
    spec, size, weight_format = settings.spec, words_per_weight(settings), settings.weight_format
    if len(words) != (needed := spec.units * spec.weights_per_unit * size):
        raise InputError(
            f"there are {len(words):,} words, and this core has {needed:,}: "
            f"give the {spelled('model')} and core options that `tlu verilog` was given"
        )
    weights = from_bytes(np.array(words, "<u4").reshape(spec.units, -1), 4 * size)
    for k in np.flatnonzero((weights < weight_format.lowest) | (weights > weight_format.highest)):
        raise InputError(f"word {(k + 1) * size} is not a sign-extended weight in {weight_format}")
    return tuple(map(tuple, weights.tolist()))


def read_words(content: bytes, path: Path, *, binary: bool) -> list[int]:
    """Little-endian words, or numbers as C prints them with `%d`, `%u` or `%#x`."""
    hint = f"Nor does it begin as saved bytes do. For raw words, give {spelled('binary', True)}"
    if binary:
        if len(content) % 4:
            raise InputError(f"{path} has {len(content):,} bytes, which is not whole 32-bit words")
        return np.frombuffer(content, "<u4").tolist()
    try:
        text = as_utf8(content).decode()
    except InputError as error:
        raise InputError(f"{path}: {error}. {hint}") from None
    words = []
    for place, token in enumerate(re.findall(r"[^\s,]+", text), start=1):
        number = re.fullmatch(r"0|-?[1-9][0-9]{0,9}|0[xX][0-9a-fA-F]{1,8}", token)
        if not number or not -(1 << 31) <= int(token, 0) < 1 << 32:
            raise InputError(
                f"{path}: word {place}, {quoted(token)}, is not a 32-bit "
                f"number in decimal or after 0x. {hint}"
            )
        words.append(int(token, 0) & 0xFFFFFFFF)
    return words


def model_of(settings: CoreSettings, options: CoreOptions, original: Model | None) -> Model:
    """A core as a model. With no `original`, its inputs are unscaled and its classes numbered."""
    given = TrainingOptions(**options.given()).to_remember()
    if original:
        return replace(original, settings=settings, options=original.options | given)
    formats = {name: getattr(settings, name) for name in ("input_format", "weight_format")}
    given |= {"scale": False, **formats}
    return replace(Model.of_core(settings), options=given)
