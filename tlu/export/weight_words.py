"""A set of weights as the 32-bit words of the `WEIGHT` register, and as a model again."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from tlu.data.readers import as_utf8
from tlu.errors import InputError, spelled
from tlu.hdl.bus.registers import words_per_weight
from tlu.model import Model
from tlu.options import CoreOptions, TrainingOptions
from tlu.settings import CoreSettings, RawWeights
from tlu.spec.bits import from_bytes, to_bytes
from tlu.wording import quoted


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
