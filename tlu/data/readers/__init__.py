"""From a file or a name to a `Table`. A file's format is told from its content, not its name."""

import gzip
import io
import os
import re
import zlib

from tlu.data.readers import arrays, builtin
from tlu.data.table import Hints, Table
from tlu.errors import InputError

MAX_BYTES = 1 << 30

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_JSON = re.compile(rb'[\s\[]*+\{\s*"')
# `(?>(…)*)` means `(…)*+`, which Python matches wrongly before 3.11.5.
_ARFF = re.compile(rb"(?i)(?>(\s|%[^\r\n]*+)*)@(relation|attribute)\s")
_LABEL = rb"[-+]?[.\d]++(?:[eE][-+]?\d++)?"
_PAIR = rb"(?:[ \t]++(?:\d+|qid):[-+.\w]++)"
_LIBSVM = re.compile(
    rb"(?>(\s|#[^\r\n]*+|%b *[\r\n])*)" % _LABEL  # comments, and rows with all features zero
    # Words and lists are no valid labels, but the LIBSVM reader is the one to say so.
    + rb"(%b|[-+.,\w]++%b)(?>%b+)[ \t]*+([\r\n#]|\Z)" % (_LABEL, _PAIR, _PAIR)
)


def is_builtin(source: str) -> bool:
    return source in builtin.NAMES and not os.path.isfile(source)


def read(source: str, hints: Hints) -> Table:
    """A reader is imported only when it is needed, since its library may be slow to start."""
    if is_builtin(source):
        return builtin.read(source)
    content = _content(source)
    if content.startswith(b"\x93NUMPY"):
        return arrays.read_npy(content)
    if content.startswith(b"PAR1\x15"):
        return arrays.read_parquet(content)
    if content.startswith((b"RIFF", b"RF64")) and content[8:12] == b"WAVE":
        return arrays.read_wav(content)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from tlu.data.readers import workbook

        return workbook.read(content, hints)

    from tlu.data.readers import arff, delimited, records

    content = as_utf8(content)
    if _LIBSVM.match(content):
        from tlu.data.readers import libsvm

        return libsvm.read(content, hints)
    if _ARFF.match(content):
        return arff.read(content, hints)
    if _JSON.match(content):
        return records.read_json_lines(content, hints)
    content = records.without_timestamps(content)
    return records.read_serial_log(content, hints) or delimited.read(content, hints)


def as_utf8(content: bytes) -> bytes:
    if content.isascii() and b"\0" not in content:  # spares two copies of a large file
        return content
    from charset_normalizer import from_bytes

    # The tiny sample turns off the language statistics, which take some UTF-8 for Windows-1252.
    text = from_bytes(
        content, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if text is None or "\0" in str(text):
        raise InputError("it holds NUL bytes, or is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text).encode()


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
        raise InputError(f"no such file, nor one of {', '.join(builtin.NAMES)}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
