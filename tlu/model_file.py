"""A model as JSON. `docs/reference.md` describes the format."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tlu.errors import InputError
from tlu.files import write_atomically
from tlu.model import Model
from tlu.model.migrations import upgraded
from tlu.options import TrainingOptions

FORMAT_VERSION = 4
_MODEL, _OPTIONS = TypeAdapter(Model), TypeAdapter(TrainingOptions)


def save(model: Model, path: str | Path) -> None:
    content = _MODEL.dump_python(model, mode="json", exclude={"options"})
    options = TrainingOptions(**model.options)
    content["options"] = _OPTIONS.dump_python(options, mode="json", include=set(model.options))
    document = {"format": "tlu model", "version": FORMAT_VERSION, "checksum": _checksum(content)}
    # With a line for each, the many small weights of tables would be mostly spaces.
    is_long = model.settings.tables or model.settings.frame
    layout: dict[str, Any] = {"separators": (",", ":")} if is_long else {"indent": 1}
    write_atomically(Path(path), json.dumps(document | content, **layout) + "\n")


def load(path: str | Path) -> Model:
    try:
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a model file, or is damaged: {error}") from None
    if not isinstance(content, dict) or content.pop("format", None) != "tlu model":
        raise InputError(f"{path} is not a model file; `tlu train --save` writes one")
    if (version := content.pop("version", None)) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format version {version!r}, and this tlu reads up to {FORMAT_VERSION}"
        )
    if content.pop("checksum", None) != _checksum(content):
        raise InputError(f"{path} is damaged or was edited: its checksum does not match")
    try:
        content = upgraded(content, version)
        options = _OPTIONS.validate_python(content["options"])
        return _MODEL.validate_python(content | {"options": options.given()})
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a valid model: it lacks {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        problem = first["msg"].removeprefix("Value error, ")
        detail = f"{place}: {problem}" if place else problem
        raise InputError(f"{path} is not a valid model: {detail}") from None


def _checksum(content: dict[str, Any]) -> str:
    """Of the values alone, so that an editor may change spaces, line ends and the order of keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
