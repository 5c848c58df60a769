"""The two C headers: a model in software, and a driver for a core on a bus.

Start reading at `header.h.jinja`.
"""

from typing import Any

from tlu.export.c.constants import Inputs, Integers
from tlu.export.design import Design
from tlu.export.weights import SavedBytes, to_words
from tlu.hdl.bus.registers import register_table
from tlu.model import Model
from tlu.settings import CoreSettings


def c_model(
    settings: CoreSettings, model: Model | None = None, *, name: str = "tlu", command: str = ""
) -> str:
    """A header that classifies and, unless it is frozen, learns as the core does."""
    return c_header(Design(settings, model, name=name, command=command))


def c_header(design: Design) -> str:
    """With a bus, the core's registers and records. Without one, the model in software."""
    settings, model = design.settings, design.model or Model.of_core(design.settings)
    values: dict[str, Any]
    if design.bus:
        values = {"registers": register_table(settings, design.records)}
        start_values = to_words(settings, settings.start_weights)
    else:
        values = {"integers": Integers(settings)}
        start_values = [weight for unit in settings.start_weights for weight in unit]
    return design.render(
        "c/header.h",
        model=model,
        inputs=Inputs(settings, model),
        saved=SavedBytes(settings, model),
        start_values=start_values,
        **values,
    )
