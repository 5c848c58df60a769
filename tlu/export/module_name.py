"""Which names a module may have."""

import re

from tlu.errors import OptionError
from tlu.hdl.verilog.names import KEYWORDS


def require_module_name(name: str) -> None:
    """The name also starts every name in the C header, so it must suit both languages."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
        allowed = "up to 100 ASCII letters, digits and underscores, with no digit first"
        raise OptionError("name", f": {name!r} is not an identifier: use {allowed}")
    if name in KEYWORDS:
        raise OptionError("name", f": {name!r} is a Verilog keyword; try {name}_core")
