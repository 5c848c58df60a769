"""The compiled simulator: the harness in CXXRTL, fed whole arrays per call."""

import errno
import os
import weakref
from ctypes import c_bool, c_char_p, c_int64, c_uint32, c_void_p
from pathlib import Path

from tlu.settings import CoreSettings
from tlu.sim import compiler
from tlu.sim.simulator import Exchange, Simulator


class CompiledSimulator(Simulator):
    name = "cxxrtl"
    clocks_per_call = 20_000_000

    def __init__(self, settings: CoreSettings, *, vcd: Path | None = None) -> None:
        super().__init__(settings, vcd=vcd)
        library = compiler.load(self.harness, waveform=vcd is not None)
        library.tlu_open.argtypes, library.tlu_open.restype = [c_char_p], c_void_p
        library.tlu_close.argtypes, library.tlu_close.restype = [c_void_p], c_bool
        self._call = library.tlu_pump
        array, count = c_void_p, c_int64
        self._call.argtypes = [c_void_p, c_uint32, *(array, count) * 4, count]
        self._call.restype = count
        self._handle = library.tlu_open(os.fsencode(vcd or ""))
        self._free = weakref.finalize(self, library.tlu_close, self._handle)

    def close(self) -> None:
        self._handle = None
        if self._free() is False:
            raise OSError(errno.EIO, "the waveform could not be written in full")

    def _pump(self, job: Exchange) -> int:
        if not self._handle:
            raise ValueError("the simulator is closed")
        return self._call(
            self._handle,
            job.mode,
            job.requests.ctypes.data,
            job.requests.strides[0] // 4,
            job.schedule.ctypes.data,
            len(job.schedule),
            job.pauses.ctypes.data,
            len(job.pauses),
            job.replies.ctypes.data,
            len(job.replies),
            job.patience,
        )
