"""Boards as `tlu build` would plan them."""

from types import SimpleNamespace

from tlu.build.parts import BOARDS
from tlu.defaults.without_data import core_for_board
from tlu.fpga import bitstream
from tlu.options import CoreOptions, ShapeOptions


def planned(board="icebreaker", rows=None, **given):
    typed = SimpleNamespace(**given)
    settings = core_for_board(CoreOptions.of(typed), ShapeOptions.of(typed), rows or 4096)
    return bitstream.plan(settings, BOARDS[board].part, rows)
