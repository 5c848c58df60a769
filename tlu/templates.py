"""The templates of `export` and `verify`, and the filters that keep users' text inert in them."""

import json
import re
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2.ext


def commented(text: str) -> str:
    """One line of ASCII, in which no comment can open or close."""
    escaped = json.dumps(text)[1:-1]
    return re.sub(r"(?<=\*)/|/(?=[*/])", r"\\u002f", escaped)


def quoted(text: str) -> str:
    """For a comment. The quotes also keep it from being read as a tool's directive."""
    return f'"{commented(text)}"'


def literal(text: str) -> str:
    """A string that C and Verilog both read as the UTF-8 of `text`."""
    encoded = text.encode(errors="surrogateescape")
    escaped = re.sub(rb"[^\w .,:=()+-]", lambda byte: b"\\%03o" % ord(byte[0]), encoded)
    return f'"{escaped.decode()}"'


def identifier(name: str) -> str:
    """As Verilog must spell it, unless it is a keyword."""
    return name if re.fullmatch(r"[A-Za-z_][\w$]*", name, re.ASCII) else escaped(name)


def escaped(name: str) -> str:
    """Any name, even a keyword such as `input`, which is a common port in VHDL."""
    return f"\\{name} "


class _Names(jinja2.ext.Extension):
    """In a C template, `tlu_` and `TLU_` stand for the header's own name, so that it reads as C."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        if not (name or "").startswith("c/"):
            return source
        return source.replace("tlu_", "{{ name }}_").replace("TLU_", "{{ name | upper }}_")


_PACKAGE = Path(__file__).parent
_TEMPLATES = jinja2.Environment(
    extensions=[_Names],
    loader=jinja2.FileSystemLoader([_PACKAGE / "export", _PACKAGE / "verify"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {"commented": commented, "quoted": quoted, "literal": literal}
_TEMPLATES.filters["escaped"] = escaped
_TEMPLATES.filters["real"] = lambda value: f"{float(value):.12g}"
_TEMPLATES.filters["braced"] = lambda values: f"{{{', '.join(map(str, values))}}}"
_TEMPLATES.filters["checksum"] = lambda text: f"{zlib.crc32(text.encode()):08X}"
_TEMPLATES.globals["version"] = version("amaranth-tlu")


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.jinja").render(**values)
