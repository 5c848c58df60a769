"""Frames as the host makes and reads them: content, then its CRC-32, between SLIP's marks."""

import struct
import zlib

from tlu.hdl.board.protocol import END, ESCAPE, ESCAPED

_MARK = bytes([END])
_ESCAPES = [(bytes([byte]), bytes([ESCAPE, stand_in])) for byte, stand_in in ESCAPED.items()]


def encode(content: bytes) -> bytes:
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
