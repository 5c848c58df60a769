"""A model as one C header that classifies and learns as the core does. See `header.h.jinja`."""

from importlib.metadata import version

from tlu.export import templates
from tlu.export.c import integers
from tlu.export.module_name import require_module_name
from tlu.golden_model.fixed_point import rate_of
from tlu.model import Model
from tlu.settings import CoreSettings


def c_model(
    settings: CoreSettings, model: Model | None = None, *, name: str = "tlu", command: str = ""
) -> str:
    """`model` gives the inputs and classes their names. `name` starts every name in the header."""
    require_module_name(name)
    integers.require_supported(settings)
    return templates.render(
        "c/header.h",
        settings=settings,
        model=model,
        name=name,
        command=command,
        version=version("amaranth-tlu"),
        types=integers.types_of(settings),
        bounds=integers.bounds_of(settings.spec),
        rate=rate_of(settings.spec),
        gains=integers.gains_of(settings),
        start_values=[weight for unit in settings.start_weights for weight in unit],
        start_form="%d",
    )
