"""Reading and writing a board's words over a serial port that may lose or change bytes."""

import itertools
import os
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import serial

from tlu.errors import InputError, spelled
from tlu.hdl.board.protocol import (
    BAUD,
    END,
    ESCAPE,
    ESCAPED,
    HEADER,
    MOST_WORDS,
    WORD_BYTES,
    Region,
)

ATTEMPTS = 8
PATIENCE = 0.4
"""Seconds to wait for a reply. The longest request and reply take 0.05 s on the wire."""
_MARK = bytes([END])
_ESCAPES = [(bytes([byte]), bytes([ESCAPE, stand_in])) for byte, stand_in in ESCAPED.items()]


class Link:
    """Every request can be repeated harmlessly, so one that gets no sound reply is sent again."""

    def __init__(self, port: serial.Serial) -> None:
        self.port = port
        self._decoder = Decoder()
        self._tags = itertools.cycle(range(1 << HEADER["tag"].width))

    def read(self, region: Region, words: int, *, offset: int = 0) -> bytes:
        return b"".join(
            self._exchange(region, offset + start, min(MOST_WORDS, words - start))
            for start in range(0, words, MOST_WORDS)
        )

    def write(self, region: Region, content: bytes) -> None:
        for start in range(0, len(content) // WORD_BYTES, MOST_WORDS):
            part = content[WORD_BYTES * start : WORD_BYTES * (start + MOST_WORDS)]
            self._exchange(region, start, len(part) // WORD_BYTES, part)

    def _exchange(self, region: Region, offset: int, count: int, written: bytes = b"") -> bytes:
        # The tag tells the reply from a late one to an earlier request.
        fields = {"tag": next(self._tags), "write": bool(written), "count": count}
        header = HEADER.const(fields | {"offset": offset, "region": region}).as_bits()
        header = header.to_bytes(HEADER.size // 8, "little")
        length = len(header) + (0 if written else WORD_BYTES * count)
        for _ in range(ATTEMPTS):
            self.port.write(encode(header + written))
            for reply in self._replies():
                if reply.startswith(header) and len(reply) == length:
                    return reply[len(header) :]
        raise InputError(
            f"no valid reply from {self.port.name} in {ATTEMPTS} attempts: check the port and "
            "the cable, and that the board holds a bitstream from `tlu build`"
        )

    def _replies(self) -> Iterator[bytes]:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            yield from self._decoder.feed(self.port.read(self.port.in_waiting or 1))


@contextmanager
def open_link(device: str) -> Iterator[Link]:
    try:
        port = serial.Serial(
            device, BAUD, timeout=PATIENCE / 8, write_timeout=ATTEMPTS * PATIENCE, exclusive=True
        )
    except serial.SerialException as error:
        reason = os.strerror(error.errno) if error.errno else "it is not a serial port"
        if isinstance(error.__context__, BlockingIOError):
            reason = "another program is using it"
        raise InputError(f"cannot open {spelled('port', device)}: {reason}") from None
    with port:
        try:
            yield Link(port)
        except OSError as error:
            raise InputError(f"lost the link to {device}: {error}") from None


def encode(content: bytes) -> bytes:
    """A frame: the content, and then its CRC-32, between SLIP's marks."""
    body = content + struct.pack("<I", zlib.crc32(content))
    for plain, escaped in _ESCAPES:
        body = body.replace(plain, escaped)
    return _MARK + body + _MARK


class Decoder:
    """Takes bytes as they come, and gives the content of each frame that is sound."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, arrived: bytes) -> list[bytes]:
        *bodies, self._unfinished = (self._unfinished + arrived).split(_MARK)
        return [content for body in bodies if (content := _content(body))]


def _content(body: bytes) -> bytes | None:
    content = body
    for plain, escaped in reversed(_ESCAPES):
        content = content.replace(escaped, plain)
    content = content[:-4]
    return content if encode(content) == _MARK + body + _MARK else None
