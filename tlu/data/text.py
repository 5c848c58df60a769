"""Turns a file's bytes into text."""

from tlu.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def as_text(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # The tiny sample turns off the language statistics, which take some UTF-8 for Windows-1252.
    text = from_bytes(
        content, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if text is None or "\0" in str(text):
        raise InputError("it holds NUL bytes, or is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text)
