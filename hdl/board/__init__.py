"""A trainer that needs no host, and the serial link that puts it on a board."""

from tlu.hdl.board.top import Top
from tlu.hdl.board.trainer import Trainer

__all__ = ["Top", "Trainer"]
