"""A board's top level, simulated behind a pseudo-terminal."""

import ctypes
import functools
import hashlib
import os
import select
import subprocess
import tempfile
import threading
import tty
from pathlib import Path

import pytest
from amaranth.back import rtlil

from tlu.hdl.verilog import run_yosys
from tlu.sim import cache, compiler, translate

DIVISOR = 4
CLOCKS_PER_TURN = 2000


@functools.cache
def compile_board(description):
    command = compiler.find_compiler() or pytest.skip("needs a C++ compiler")
    netlist = rtlil.convert(description.top(DIVISOR), emit_src=False)
    design = run_yosys(
        netlist, "proc; flatten; opt -fast -purge; opt_clean -purge; write_cxxrtl -g0"
    )
    source = (
        f"#define DIVISOR {DIVISOR}\n{design}{Path(__file__).with_name('board.cc').read_text()}"
    )
    key = f"board-{hashlib.sha256(source.encode()).hexdigest()[:32]}"
    with tempfile.TemporaryDirectory() as folder:
        if not (path := cache.find(key)):
            path = Path(folder, f"{key}.so")
            command += ["-std=c++17", "-O1", "-shared", "-fPIC", "-w", "-DNDEBUG"]
            command += [f"-I{translate.runtime_headers()}", "-xc++", "-", "-o", path]
            subprocess.run(command, input=source, text=True, check=True)
            cache.store(key, path.read_bytes())
        library = ctypes.CDLL(str(path))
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
