"""The two C headers: a model in software, and a driver for a core on a bus.

Start reading at `header.h.jinja`.
"""

from typing import Any

from tlu.export import templates, weight_words
from tlu.export.c import integers
from tlu.export.c.inputs import Inputs
from tlu.export.design import Design
from tlu.export.module_name import require_module_name
from tlu.export.saved_bytes import SavedBytes
from tlu.golden_model.fixed_point import rate_of
from tlu.hdl.bus.registers import register_table
from tlu.model import Model
from tlu.settings import CoreSettings


def c_model(
    settings: CoreSettings, model: Model | None = None, *, name: str = "tlu", command: str = ""
) -> str:
    """A header that classifies and, unless it is frozen, learns as the core does."""
    require_module_name(name)
    integers.require_supported(settings)
    return _header(
        settings,
        model,
        name=name,
        command=command,
        bus=None,
        start_values=[weight for unit in settings.start_weights for weight in unit],
        types=integers.types_of(settings),
        bounds=integers.bounds_of(settings.spec),
        rate=rate_of(settings.spec),
        gains=integers.gains_of(settings),
    )


def c_header(design: Design) -> str:
    """A header with the core's registers and records, and the calls of `c_model`."""
    settings = design.settings
    return _header(
        settings,
        design.model,
        name=design.name,
        command=design.command,
        bus=design.bus,
        start_values=weight_words.to_words(settings, settings.start_weights),
        registers=register_table(settings, design.records),
        records=design.records,
    )


def _header(settings: CoreSettings, model: Model | None, **values: Any) -> str:
    model, targets = model or Model.of_core(settings), settings.target_format
    return templates.render(
        "c/header.h",
        s=settings,
        spec=settings.spec,
        model=model,
        inputs=Inputs(settings, model),
        saved=SavedBytes(settings, model),
        target_type=f"int{32 if targets.width <= 32 else 64}_t" if targets else "int",
        answer_type="int64_t" if targets else "int",
        **values,
    )
