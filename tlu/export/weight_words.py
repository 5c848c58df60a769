"""A set of weights as the 32-bit words of the `WEIGHT` register, and as a model again."""

import re
from dataclasses import replace
from pathlib import Path

from tlu.data.text import as_text
from tlu.defaults import resume
from tlu.errors import InputError
from tlu.hdl.bus.registers import words_per_weight
from tlu.model import Model
from tlu.options import CoreOptions
from tlu.settings import CoreSettings, RawWeights
from tlu.wording import quoted


def to_words(settings: CoreSettings, weights: RawWeights) -> list[int]:
    places = range(0, 32 * words_per_weight(settings), 32)
    return [w >> place & 0xFFFFFFFF for unit in weights for w in unit for place in places]


def from_words(settings: CoreSettings, words: list[int]) -> RawWeights:
    size, held = words_per_weight(settings), settings.weight_format
    per_unit = settings.spec.weights_per_unit
    if len(words) != (needed := settings.spec.units * per_unit * size):
        raise InputError(
            f"there are {len(words):,} words, and this core has {needed:,}: "
            "give the --model and core options that `tlu verilog` was given"
        )
    weights = []
    for first in range(0, len(words), size):
        whole = b"".join(word.to_bytes(4, "little") for word in words[first : first + size])
        weights.append(int.from_bytes(whole, "little", signed=True))
        if not held.lowest <= weights[-1] <= held.highest:
            raise InputError(f"word {first + size} is not a sign-extended weight in {held}")
    return tuple(tuple(weights[k : k + per_unit]) for k in range(0, len(weights), per_unit))


def read_words(path: Path, *, binary: bool) -> list[int]:
    """Little-endian words, or numbers as C prints them with `%d`, `%u` or `%#x`."""
    content = path.read_bytes()
    if binary:
        if len(content) % 4:
            raise InputError(f"{path} has {len(content):,} bytes, which is not whole 32-bit words")
        return [int.from_bytes(content[k : k + 4], "little") for k in range(0, len(content), 4)]
    try:
        text = as_text(content)
    except InputError as error:
        raise InputError(f"{path}: {error}; for raw bytes, give --binary") from None
    words = []
    for place, token in enumerate(re.findall(r"[^\s,]+", text), start=1):
        number = re.fullmatch(r"0|-?[1-9][0-9]{0,9}|0[xX][0-9a-fA-F]{1,8}", token)
        if not number or not -(1 << 31) <= int(token, 0) < 1 << 32:
            raise InputError(
                f"{path}: word {place}, {quoted(token)}, is not a 32-bit "
                "number in decimal or after 0x; for raw bytes, give --binary"
            )
        words.append(int(token, 0) & 0xFFFFFFFF)
    return words


def model_of(settings: CoreSettings, options: CoreOptions, original: Model | None) -> Model:
    """A core as a model. With no `original`, its inputs are unscaled and its classes numbered."""
    given = resume.remembered(options)
    if original:
        return replace(original, settings=settings, options=original.options | given)
    formats = {name: str(getattr(settings, name)) for name in ("input_format", "weight_format")}
    given |= {"scale": False, **formats}
    return replace(Model.of_core(settings), options=given)
