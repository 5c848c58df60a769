"""A board's top level, simulated behind a pseudo-terminal."""

import ctypes
import functools
import hashlib
import os
import select
import threading
import tty
from pathlib import Path

import pytest
from amaranth.back import rtlil

from tlu.sim import compiler, translate

DIVISOR = 4
CLOCKS_PER_TURN = 2000


@functools.cache
def compile_board(description):
    if not compiler.find_compiler():
        pytest.skip(compiler.HOW_TO_INSTALL)
    netlist = rtlil.convert(description.top(DIVISOR), emit_src=False)
    header, functions = translate.fastest(netlist)
    design = translate.Sources(f"#define DIVISOR {DIVISOR}\n{header}", functions)
    driver = Path(__file__).with_name("board.cc")
    key = hashlib.sha256(repr(design).encode() + driver.read_bytes()).hexdigest()[:32]
    library = compiler.load_or_build(key, lambda: design, driver)
    library.power_on.restype = ctypes.POINTER(ctypes.c_char)
    return library


class Terminal:
    """A serial `device` whose other end is `answer`, which is called even when nothing came."""

    def __enter__(self):
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.device = os.ttyname(self._slave)
        self._unplugged = threading.Event()
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self.unplug()
        self._thread.join()
        os.close(self._slave)

    def unplug(self):
        self._unplugged.set()

    def answer(self, sent):
        return b""

    def _serve(self):
        while not self._unplugged.is_set():
            ready, _, _ = select.select([self._master], [], [], 0.001)
            os.write(self._master, self.answer(os.read(self._master, 1024) if ready else b""))
        os.close(self._master)


class SimulatedBoard(Terminal):
    """`to_board` and `to_host` are the cable: functions from bytes sent to bytes that arrive."""

    def __init__(self, description):
        self._library = compile_board(description)
        self._board = self._library.power_on()
        self.to_board = self.to_host = bytes

    def __exit__(self, *exception):
        super().__exit__(*exception)
        self._library.power_off(self._board)

    def restart(self):
        """Only from within the cable's functions, when the simulation stands still."""
        self._library.power_off(self._board)
        self._board = self._library.power_on()

    def answer(self, sent):
        sent, heard = self.to_board(sent), ctypes.create_string_buffer(4096)
        count = self._library.run(self._board, sent, len(sent), CLOCKS_PER_TURN, heard)
        return self.to_host(heard.raw[:count])
