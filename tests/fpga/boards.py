"""Boards as `tlu build` would plan them."""

from types import SimpleNamespace

from tlu.build.parts import BOARDS
from tlu.defaults import core_for
from tlu.fpga import bitstream
from tlu.options import CoreOptions, ShapeOptions


def planned(board="icebreaker", rows=None, **given):
    typed = SimpleNamespace(**given)
    settings, _ = core_for(CoreOptions.of(typed), ShapeOptions.of(typed), board_rows=rows or 4096)
    return bitstream.plan(settings, BOARDS[board].part, rows)
