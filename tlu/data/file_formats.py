"""Opens a file and hands it to the reader of its format, which is told by content, not name."""

import gzip
import io
import re
import zlib
from importlib import import_module

from tlu.data.builtin import NAMES
from tlu.data.table import Hints, Table, require_size
from tlu.data.text import as_text
from tlu.errors import InputError

MAX_BYTES = 1 << 30

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# `(?>(…)*)` means `(…)*+`, which Python matches wrongly before 3.11.5.
_ARFF = re.compile(rb"(?i)(?>(\s|%[^\r\n]*+)*)@(relation|attribute)\s")
_LABEL = rb"[-+]?[.\d]++(?:[eE][-+]?\d++)?"
_PAIR = rb"(?:[ \t]++(?:\d+|qid):[-+.\w]++)"
_LIBSVM = re.compile(
    rb"(?>(\s|#[^\r\n]*+|%b *[\r\n])*)" % _LABEL  # comments, and rows with all features zero
    # Words and lists are no valid labels, but the LIBSVM reader is the one to say so.
    + rb"(%b|[-+.,\w]++%b)(?>%b+)[ \t]*+([\r\n#]|\Z)" % (_LABEL, _PAIR, _PAIR)
)


def read_file(path: str, hints: Hints) -> Table:
    content = _content(path)
    if content.startswith(_WORKBOOK_MAGIC):
        reader = "workbook"
    else:
        content = as_text(content).encode()
        require_size(content.count(b"\n") - 1, 1)
        reader = (
            "weka" if _ARFF.match(content) else "libsvm" if _LIBSVM.match(content) else "delimited"
        )
    # Only the reader in use is imported, since some of their libraries are slow to start.
    table: Table = import_module(f"tlu.data.{reader}").read(content, hints)
    return table


def _content(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            stream = gzip.open(file) if file.peek(2).startswith(b"\x1f\x8b") else file  # noqa: SIM115
            content = io.BytesIO()
            while content.write(stream.read(1 << 20)):
                if content.tell() > MAX_BYTES:
                    raise InputError(f"the file is past the limit of {MAX_BYTES:,} bytes")
            return content.getvalue()
    except FileNotFoundError:
        raise InputError(f"no such file, nor one of {', '.join(NAMES)}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
